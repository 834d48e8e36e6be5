//! What a group of runs shows of the work, by how they ended.

use crate::launcher;
use crate::model::State;
use crate::tally::{Busy, Group};

/// A GPU that is used this much was worked on, whatever the cores did.
pub const BUSY_GPU: f64 = 0.05;

/// Whether it ended at its limit, or was cancelled, with next to nothing going on.
pub fn is_stuck(group: &Group) -> bool {
    matches!(group.state(), State::Timeout | State::Cancelled)
        && group.busy().is_some_and(|busy| busy <= Busy::UnderHalf)
        && !has_busy_gpus(group)
}

fn was_busy(group: &Group) -> bool {
    group.busy() > Some(Busy::UnderHalf) || has_busy_gpus(group)
}

/// Whether it was stopped, as a pool's workers and a portal's sessions are meant to be.
fn was_stopped_as_usual(group: &Group) -> bool {
    matches!(group.state(), State::Timeout | State::Cancelled)
        && launcher::role_of(&group.key.stem).ends_by_being_stopped()
}

/// Whether it was an interactive session that its owner closed after working in it.
/// Its status is only that of its last command, or of the signal that closed it.
/// A script that is piped to `qsub` has the same name, so one that soon ended shows nothing.
fn was_closed(group: &Group) -> bool {
    const NAMES_OF_SESSIONS: [&str; 4] = ["STDIN", "QLOGIN", "QRLOGIN", "interactive"];
    const LEAST_HOURS: f64 = 1.0;
    matches!(group.state(), State::Cancelled | State::Failed)
        && !group.key.class.ran_out_of_memory
        && NAMES_OF_SESSIONS.iter().any(|name| name.eq_ignore_ascii_case(&group.key.stem))
        && group.hours() >= LEAST_HOURS * group.jobs() as f64
}

/// A trial that ends at once shows nothing of whether the work can complete.
pub fn has_completed(group: &Group) -> bool {
    group.state() == State::Completed && group.is_judged()
}

pub fn timed_out_busy(group: &Group) -> bool {
    group.state() == State::Timeout && was_busy(group) && !was_stopped_as_usual(group)
}

/// Whether it did the work, so that its figures show what the work needs.
pub fn vouches(group: &Group) -> bool {
    let could_have =
        || group.state() == State::Timeout || was_stopped_as_usual(group) || was_closed(group);
    group.state() == State::Completed || (was_busy(group) && could_have())
}

fn has_busy_gpus(group: &Group) -> bool {
    group.most_gpu_use().is_some_and(|used| used >= BUSY_GPU)
}

pub fn highest(figures: impl Iterator<Item = f64>) -> Option<f64> {
    figures.reduce(f64::max)
}
