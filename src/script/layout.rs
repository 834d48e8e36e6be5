//! What a script counts on in how its job is laid out, beyond any one figure.

use super::figure::Figure;
use super::fit::Reading;
use super::obstacle::{Line, Obstacle, amount};
use super::programs::Counts;
use crate::model::text::ratio;
use crate::scheduler::directives::syntax::Part;

const LEAST_OF_A_SHARE: f64 = 0.75;

impl<'s> Reading<'s> {
    fn word_that_reads(&self, parts: &[Part]) -> Option<&'s str> {
        self.room.names_of(parts).find_map(|name| self.found.uses.first(name))
    }

    fn known(&self, counts: Counts) -> impl Iterator<Item = &Figure<'s>> {
        self.found.figures.iter().filter(move |figure| figure.is_known() && figure.counts == counts)
    }

    /// The word by which it starts a process for each of the job's tasks, or counts them.
    pub fn counts_on_ranks(&self) -> Option<&'s str> {
        self.found.starter.or_else(|| self.word_that_reads(&[Part::Ranks, Part::RanksPerNode]))
    }

    fn counts_on_nodes(&self) -> Option<&'s str> {
        let by_node = [Counts::Nodes, Counts::RanksPerNode, Counts::GpusPerNode, Counts::Devices];
        let has_a_nodes_gpus = self.room.gpus > 0 && self.room.ranks == self.room.nodes;
        let figures = by_node.into_iter().flat_map(|counts| self.known(counts));
        let mut names = figures.map(|figure| figure.name).chain(self.found.once_a_node);
        let named = names.next().or_else(|| self.word_that_reads(&[Part::Nodes]));
        named.or(self.found.starter.filter(|_| has_a_nodes_gpus))
    }

    /// The most ranks that it starts at once.
    fn ranks_started(&self) -> Option<u64> {
        let given = self.known(Counts::Ranks).filter_map(Figure::amount).max();
        self.found.starter.map(|_| given.unwrap_or(self.room.ranks))
    }

    fn threads_started(&self) -> Option<u64> {
        let of_openmp =
            self.known(Counts::Threads).filter(|figure| figure.name == "OMP_NUM_THREADS");
        self.ranks_started()?.checked_mul(of_openmp.filter_map(Figure::amount).max()?)
    }
}

/// A loop that would end elsewhere, tasks that are counted for more than starting them, or a sum that
/// would leave nothing.
fn changed_count(before: &Reading, after: &Reading) -> Option<Obstacle> {
    let line = |word| Line::of(before.text, word);
    let mut loops = before.found.loops.iter().zip(&after.found.loops);
    let of_a_loop = loops.find_map(|((word, old), (_, new))| {
        Some((*word, [(*old)?, (*new)?])).filter(|_| old != new)
    });
    let of_tasks = before.room.names_of(&[Part::Ranks, Part::RanksPerNode]).find_map(|name| {
        let ends = [before.room.variable(name)?, after.room.variable(name)?];
        Some((before.found.uses.other(name)?, ends)).filter(|_| ends[0] != ends[1])
    });
    if let Some((word, ends)) = of_a_loop.or(of_tasks) {
        return Some(Obstacle::Count { line: line(word), ends });
    }
    let mut sums = before.found.sums.iter().zip(&after.found.sums);
    let ((word, _), _) = sums.find(|((_, old), (_, new))| *old > Some(0) && *new == Some(0))?;
    Some(Obstacle::TooLittle(line(word)))
}

/// One that is worked out from the request, and would shrink by more than the job's memory does.
fn starved_budget<'s>(before: &Reading<'s>, after: &Reading) -> Option<&'s str> {
    let share = |figure: &Figure, reading: &Reading| {
        Some(ratio(figure.amount()? as f64, reading.room.of(Part::MemoryPerNode) as f64)?.min(1.0))
    };
    let mut budgets = before.known(Counts::Memory).zip(after.known(Counts::Memory));
    let is_starved = |(old, new): &(&Figure, &Figure)| {
        let shares = share(old, before).zip(share(new, after));
        new.amount() < old.amount() && shares.is_some_and(|(old, new)| new < old * LEAST_OF_A_SHARE)
    };
    budgets.find(is_starved).map(|(old, _)| old.name)
}

/// `after` has had its figures rewritten.
pub fn obstacle(before: &Reading, after: &Reading) -> Option<Obstacle> {
    let (old, new) = (&before.room, &after.room);
    let line = |word| Line::of(before.text, word);

    let grows = |part| new.of(part) > old.of(part);
    let is_packed =
        new.nodes < old.nodes && (grows(Part::RanksPerNode) || grows(Part::GpusPerNode));
    if let Some(word) = before.counts_on_nodes().filter(|_| is_packed) {
        return Some(Obstacle::Nodes { line: line(word), nodes: new.nodes });
    }
    if let Some(name) = old
        .names()
        .find(|name| new.variable(name).is_none() && before.found.uses.first(name).is_some())
    {
        return Some(Obstacle::Variable(name));
    }

    if let Some(obstacle) = changed_count(before, after) {
        return Some(obstacle);
    }

    if let Some(word) = starved_budget(before, after) {
        return Some(Obstacle::TooLittle(line(word)));
    }

    let (word, ranks) = before.found.starter.zip(after.ranks_started())?;
    let lose_their_gpus = before.ranks_started() == Some(old.gpus) && ranks > new.gpus;
    let outgrow_the_cores =
        before.threads_started() <= Some(old.cores) && after.threads_started() > Some(new.cores);
    let lacking = [(lose_their_gpus, Part::Gpus), (outgrow_the_cores, Part::Cores)];
    let (_, part) = lacking.into_iter().find(|(lacks, _)| *lacks)?;
    Some(Obstacle::Ranks { line: line(word), ranks, has: amount(new.of(part), part, new) })
}
