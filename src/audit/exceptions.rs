//! The rare runs that needed far more than the rest of their family, and must not shield it.

use crate::launcher::{self, Role};
use crate::model::{Exception, State};
use crate::tally::Group;

/// One run in this many may be an exception.
const RARITY: u64 = 100;
const MOST_EXCEPTIONS: u64 = 10;
/// A run that needed less of the request than this fits a cut request as well as any.
const SMALLEST_PART: f64 = 0.25;

/// The least and the most that any of a group's runs needed.
#[derive(Clone, Copy)]
struct Need {
    least: f64,
    most: f64,
}

fn memory_need(group: &Group) -> Option<Need> {
    let (held, usage) = (group.request().gib(), &group.sums.usage);
    match group.state() {
        State::OutOfMemory => Some(Need { least: held, most: held }),
        _ => group.peak().map(|peak| Need { least: usage.least_peak.gib(), most: peak.gib() }),
    }
}

fn core_need(group: &Group) -> Option<Need> {
    Some(Need {
        least: group.least_busy_cores()?.max(1.0),
        most: group.most_busy_cores()?.max(1.0),
    })
}

pub fn named(exceptions: &[Group], rest: &[Group]) -> Vec<Exception> {
    let mut all = Vec::new();
    for group in exceptions {
        let needed_memory = needed_memory(group, rest);
        let runs = group.sums.samples.longest_first();
        all.extend(runs.map(|run| Exception { id: run.id.to_string(), needed_memory }));
    }
    all
}

/// Whether it is an exception for its memory, rather than for its cores.
fn needed_memory(exception: &Group, rest: &[Group]) -> bool {
    let others = rest.iter().filter_map(memory_need).map(|need| need.most).fold(0.0, f64::max);
    memory_need(exception).is_some_and(|need| need.least > 2.0 * others)
}

/// Removes the exceptions from a family's groups.
pub fn take_from(groups: &mut Vec<Group>) -> Vec<Group> {
    let runs: u64 = groups.iter().map(Group::jobs).sum();
    let allowed = (runs / RARITY).min(MOST_EXCEPTIONS);
    let Some(first) = groups.first().filter(|_| allowed > 0) else { return Vec::new() };
    let (gib, cores) = (first.request().gib(), f64::from(first.cores()));

    // A pipeline cannot submit its largest samples apart, and stops when one is killed.
    let for_memory = if launcher::role_of(&first.key.stem) == Role::Task { 0 } else { allowed };

    let mut taken = take_largest(groups, for_memory, gib, memory_need);
    let left = allowed - taken.iter().map(Group::jobs).sum::<u64>();
    taken.extend(take_largest(groups, left, cores, core_need));
    taken
}

/// Takes as many of the neediest groups as are allowed, if each of their runs needed over twice
/// what any other did. The tally never puts such runs in one group with the others.
fn take_largest(
    groups: &mut Vec<Group>,
    allowed: u64,
    held: f64,
    need: fn(&Group) -> Option<Need>,
) -> Vec<Group> {
    let mut needs: Vec<_> =
        groups.iter().filter_map(|group| Some((need(group)?, group.jobs()))).collect();
    needs.sort_by(|a, b| b.0.most.total_cmp(&a.0.most));

    let (mut runs, mut least, mut edge) = (0, f64::MAX, None);
    for pair in needs.windows(2) {
        let [(own, jobs), (next, _)] = pair else { continue };
        runs += jobs;
        least = least.min(own.least);
        if runs > allowed || held == 0.0 || least < held * SMALLEST_PART {
            break;
        }
        if least > 2.0 * next.most {
            edge = Some(least);
        }
    }

    let is_above =
        |group: &mut Group| need(group).zip(edge).is_some_and(|(own, edge)| own.least >= edge);
    groups.extract_if(.., is_above).collect()
}
