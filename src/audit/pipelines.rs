//! What a pipeline does by design: it tries failed tasks again with more, and has a job that waits.

use super::family::{Family, InPipeline};
use crate::launcher::{self, Role};
use crate::model::{Seconds, State};
use crate::tally::{Busy, Group};

/// `families` are one user's, in order of stem.
pub fn mark(families: &mut [Family]) {
    let mut longest_task = None;
    for unit in families.chunk_by_mut(|a, b| a.id.stem == b.id.stem) {
        if unit[0].role() == Role::Task {
            mark_retries(unit);
            longest_task = longest_task.max(unit.iter().map(Family::longest).max());
        }
    }
    for family in families.iter_mut().filter(|family| may_be_a_head(family, longest_task)) {
        family.in_pipeline = Some(InPipeline::Head);
    }
}

fn mark_retries(unit: &mut [Family]) {
    for later in 0..unit.len() {
        let Some(first) = unit.iter().position(|first| could_retry(first, &unit[later])) else {
            continue;
        };
        unit[later].in_pipeline = Some(InPipeline::Retry);
        unit[first].in_pipeline.get_or_insert(InPipeline::Retried);
    }
}

/// Whether `later` has a larger request, and no more runs than failed in `first`.
fn could_retry(first: &Family, later: &Family) -> bool {
    let (before, after) = (first.id.size, later.id.size);
    let is_larger = (after.memory > before.memory || after.time_limit > before.time_limit)
        && after.memory >= before.memory
        && after.time_limit >= before.time_limit;
    let failed = |group: &Group| {
        matches!(group.state(), State::Failed | State::OutOfMemory | State::Timeout)
    };
    is_larger && later.jobs_that(|_| true) <= first.jobs_that(failed)
}

/// A script of the user's own that mostly waits, and is named after a pipeline or outlasts its tasks. One
/// that always runs into its limit more likely hangs.
fn may_be_a_head(family: &Family, longest_task: Option<Seconds>) -> bool {
    let request = &family.request;
    let only_waits = |group: &Group| {
        group.busy().is_none_or(|busy| busy <= Busy::UnderHalf) && group.sums.indices.is_empty()
    };
    let goes_with_a_pipeline = || {
        let ever_ends = family.groups.iter().any(|group| group.state() != State::Timeout);
        (ever_ends && longest_task.is_some_and(|task| family.longest() > task))
            || launcher::names_a_pipeline(&family.id.stem)
    };
    family.groups.iter().all(only_waits)
        && (request.node_count(), request.rank_count()) == (1, 1)
        && !request.is_a_gpu_job()
        && family.role() == Role::Plain
        && goes_with_a_pipeline()
}
