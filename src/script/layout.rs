//! What a script counts on in how its job is laid out, beyond any one figure.

use super::figures::{Figure, Sureness};
use super::fit::Reading;
use super::obstacle::{Line, Obstacle, amount};
use super::programs::Counts;
use crate::scheduler::directives::syntax::Part;

impl<'s> Reading<'s> {
    fn word_that_reads(&self, parts: &[Part]) -> Option<&'s str> {
        let name = self.room.names_of(parts).find(|name| self.reads(name))?;
        self.found.words.iter().find(|word| word.contains(name)).copied()
    }

    fn known(&self, counts: Counts) -> impl Iterator<Item = &Figure<'s>> {
        let is_known =
            |figure: &&Figure| matches!(figure.sureness, Sureness::Known | Sureness::Fixed);
        self.found.figures.iter().filter(is_known).filter(move |figure| figure.counts == counts)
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
    if let Some(name) = old.names().find(|name| new.variable(name).is_none() && before.reads(name))
    {
        return Some(Obstacle::Variable(name));
    }

    let (word, ranks) = before.found.starter.zip(after.ranks_started())?;
    let lose_their_gpus = before.ranks_started() == Some(old.gpus) && ranks > new.gpus;
    let outgrow_the_cores =
        before.threads_started() <= Some(old.cores) && after.threads_started() > Some(new.cores);
    let lacking = [(lose_their_gpus, Part::Gpus), (outgrow_the_cores, Part::Cores)];
    let (_, part) = lacking.into_iter().find(|(lacks, _)| *lacks)?;
    Some(Obstacle::Ranks { line: line(word), ranks, has: amount(new.of(part), part, new) })
}
