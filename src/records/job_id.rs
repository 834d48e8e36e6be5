//! The ways in which people name a job.

use crate::model::text::whole;
use crate::model::{Dialect, Job};

/// Whether `asked` names the job, its array, a range of tasks that it is in, or one of its steps.
/// `raw_id` is the number that a task of a Slurm array has for itself.
pub fn is_named(job: &Job, raw_id: &str, asked: &str) -> bool {
    let asked = if job.request.dialect == Dialect::Slurm { without_step(asked) } else { asked };
    let full_id = job.full_id();
    let is_part_of = |whole: &str| {
        let rest = full_id.strip_prefix(whole);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.', '[', '+']))
    };
    match (split_range(asked), job.array_index) {
        (Some((array, ranges)), Some(index)) => {
            is_part_of(array) && ranges.split(',').any(|range| has(range, index.into()))
        }
        _ => is_part_of(asked) || raw_id == asked,
    }
}

/// What to ask Slurm about, so that its answer has every job that `asked` names.
pub fn to_ask_slurm(asked: &str) -> &str {
    let job = without_step(asked);
    split_range(job).map_or(job, |(array, _)| array)
}

fn without_step(id: &str) -> &str {
    id.split('.').next().unwrap_or(id)
}

/// The array and the ranges of `19_[1-3,7%2]`, `19[1-3].server` or `19.1-9:2`.
fn split_range(id: &str) -> Option<(&str, &str)> {
    if let Some((array, rest)) = id.split_once('[') {
        let ranges = rest
            .split([']', '%'])
            .next()
            .filter(|ranges| ranges.contains(['-', ',']) || array.ends_with('_'))?;
        return Some((array.trim_end_matches('_'), ranges));
    }
    let is_a_range = |rest: &str| {
        rest.contains(['-', ','])
            && rest.bytes().all(|byte| byte.is_ascii_digit() || b"-,:".contains(&byte))
    };
    id.split_once(['_', '.']).filter(|(_, rest)| is_a_range(rest))
}

/// `7`, `1-9` or `1-9:2`.
fn has(range: &str, index: u64) -> bool {
    let (span, step) = range.split_once(':').unwrap_or((range, "1"));
    let (first, last) = span.split_once('-').unwrap_or((span, span));
    let [Some(first), Some(last), Some(step)] = [first, last, step].map(whole) else {
        return false;
    };
    (first..=last).contains(&index) && (index - first).is_multiple_of(step)
}
