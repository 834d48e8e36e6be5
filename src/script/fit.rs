//! The figures that a smaller request would no longer hold, and what can be written in their place.

use std::ops::Range;

use super::figure::{Figure, Sureness};
use super::figures::Found;
use super::programs::Counts;
use super::room::Room;
use crate::input::fields::place;
use crate::scheduler::directives::syntax::Part;

/// A program's own budget gets at most the first of these parts of the memory, to leave room for the
/// rest of it. Advice leaves a quarter above the peak, so the second still holds that.
const MOST_FOR_A_BUDGET: f64 = 0.9;
const LEAST_FOR_A_BUDGET: f64 = 0.8;
/// So many values for one name are a study of scaling, which needs them all.
const VALUES_OF_A_STUDY: usize = 3;
/// Smaller numbers are too common for one to be taken for the cores by its value alone.
const FEWEST_TO_STAND_OUT: u64 = 8;

/// A script with a request, and what its commands then fix.
pub struct Reading<'s> {
    pub text: &'s str,
    pub room: Room,
    pub found: Found<'s>,
}

pub struct Misfit<'s> {
    /// The figure's name, in the script as it was.
    pub name: &'s str,
    pub part: Part,
    pub amount: u64,
    pub is_sure: bool,
    /// A range of the edited script, and what takes its place.
    pub rewrite: Option<(Range<usize>, String)>,
}

impl Reading<'_> {
    fn figures_through(&self, variable: &str) -> impl Iterator<Item = &Figure<'_>> {
        let all = self.found.figures.iter().filter(|figure| figure.sureness != Sureness::Bare);
        all.filter(move |figure| figure.value.through.contains(&variable))
    }

    /// A variable is what its uses make it, and nothing if it has none.
    fn counts(&self, figure: &Figure) -> bool {
        let is_known_better = |other: &Figure| {
            !other.is_a_variable
                && other.sureness == Sureness::Known
                && other.counts != figure.counts
        };
        let is_read = self.found.uses.first(figure.name).is_some();
        let is_for_programs = figure.counts != Counts::Nodes && figure.sureness != Sureness::Unseen;
        let matters = is_read || is_for_programs || figure.counts == Counts::Devices;
        !figure.is_a_variable
            || (matters && !self.figures_through(figure.name).any(is_known_better))
    }

    fn is_a_study(&self, figure: &Figure) -> bool {
        let alike = self.found.figures.iter().filter(|other| other.name == figure.name);
        let mut values = Vec::from_iter(alike.filter_map(Figure::amount));
        values.sort_unstable();
        values.dedup();
        values.len() >= VALUES_OF_A_STUDY
    }

    /// Whether another number in its place would change nothing but figures of its kind.
    fn can_rewrite(&self, figure: &Figure) -> bool {
        let place = |figure: &Figure| figure.value.written.map(|word| word.text.as_ptr());
        let allows_it = |other: &Figure| {
            let mut variables =
                other.value.through.iter().chain(other.is_a_variable.then_some(&other.name));
            other.counts == figure.counts
                && other.sureness != Sureness::Fixed
                && variables.all(|variable| self.found.uses.other(variable).is_none())
        };
        let mut from_there =
            self.found.figures.iter().filter(|other| place(other) == place(figure));
        figure.sureness == Sureness::Known && !self.is_a_study(figure) && from_there.all(allows_it)
    }

    /// The part of the request that a figure took, and how much of it.
    fn taken_by(&self, figure: &Figure) -> Option<(Part, u64)> {
        if figure.sureness == Sureness::Unseen {
            let part =
                self.room.part_for(figure.counts, 0, false).filter(|_| self.counts(figure))?;
            return Some((part, self.room.of(part)));
        }
        let amount = figure.amount().filter(|_| self.counts(figure))?;
        let is_for_each_rank = self.found.starter.is_some() || self.room.has_started_ranks;
        let part = self.room.part_for(figure.counts, amount, is_for_each_rank)?;
        let stands_out = match figure.sureness {
            Sureness::Likely => (self.room.of(part) / 2..=self.room.of(part)).contains(&amount),
            Sureness::Bare => amount == self.room.of(part) && amount >= FEWEST_TO_STAND_OUT,
            _ => true,
        };
        stands_out.then_some((part, amount))
    }
}

/// The two readings are of the same commands, so they have the same figures in the same order.
pub fn misfits<'s>(
    before: &Reading<'s>,
    after: &Reading,
    is_a_shell_script: bool,
) -> Vec<Misfit<'s>> {
    let misfit = |(old, new): (&Figure<'s>, &Figure)| {
        let (part, amount) = before.taken_by(old)?;
        let now = if old.sureness == Sureness::Unseen { amount } else { new.amount()? };
        let has_less_room = after.room.of(part) < before.room.of(part);
        (now > after.room.of(part) && (has_less_room || now > amount)).then_some(())?;

        let took_it_all = amount == before.room.of(part);
        let written = new.value.written.filter(|_| before.can_rewrite(old));
        let rewrite = written.and_then(|word| {
            let text =
                lower(new, part, &after.room, took_it_all, word.expands && is_a_shell_script)?;
            Some((place(after.text, word.text), text))
        });
        let is_sure = !matches!(old.sureness, Sureness::Likely | Sureness::Bare);
        Some(Misfit { name: old.name, part, amount: amount.max(now), is_sure, rewrite })
    };
    before.found.figures.iter().zip(&after.found.figures).filter_map(misfit).collect()
}

/// What to write for a figure that is too high, if anything will do.
fn lower(
    figure: &Figure,
    part: Part,
    room: &Room,
    took_it_all: bool,
    expands: bool,
) -> Option<String> {
    let most = room.of(part);
    let spans_nodes = matches!(part, Part::Cores | Part::Memory) && room.nodes > 1;
    match figure.counts {
        _ if spans_nodes => None,
        Counts::Threads => {
            let is_the_same = |name: &&str| expands && room.variable(name) == Some(most);
            Some(match room.names_of(&[Part::CoresPerRank, Part::Cores]).find(is_the_same) {
                Some(name) => format!("${{{name}:-{most}}}"),
                None => most.to_string(),
            })
        }
        // Ranks need not be alike, so a peak says nothing of what each needs.
        Counts::Memory if part == Part::MemoryPerRank && room.ranks > room.nodes => None,
        Counts::Memory => {
            let share = if figure.is_for_a_step { 1.0 } else { MOST_FOR_A_BUDGET };
            let number = (most as f64 * share) as u64 / figure.unit.max(1);
            ((number * figure.unit) as f64 >= most as f64 * LEAST_FOR_A_BUDGET)
                .then(|| number.to_string())
        }
        Counts::Devices => {
            let are_the_first = figure.value.list.iter().copied().eq(0..figure.amount()?);
            let list = Vec::from_iter((0..most).map(|device| device.to_string())).join(",");
            // Alone, a 0 could be taken for a count.
            let is_plain = most > 1 || figure.name.ends_with("VISIBLE_DEVICES");
            let has_commas = figure.value.written.is_some_and(|word| word.text.contains(','));
            (are_the_first && has_commas && is_plain && most > 0).then_some(list)
        }
        // Many models are cut up for a number of ranks in their input, or as they are compiled.
        Counts::Ranks | Counts::RanksPerNode if room.ranks != room.gpus => None,
        _ => (took_it_all && most > 0).then(|| most.to_string()),
    }
}
