//! A job's memory, from the peaks of its steps.

use super::step::{Step, most_at_once};
use crate::model::{Bytes, Job, Peaks, Per, fills};

/// What rounding may do to an amount of memory.
const NEARLY: f64 = 0.01;

fn of_step(step: &Step, job: &Job) -> f64 {
    let largest = step.largest_task.map_or(0.0, |size| size.0 as f64);
    step.all_tasks.map_or(largest * step.task_count(job), |all| largest.max(all.0 as f64))
}

/// The most that a step can have used on one of its nodes.
fn on_one_host(step: &Step, job: &Job) -> f64 {
    let nodes = f64::from(step.nodes.unwrap_or(job.request.nodes).max(1));
    let tasks = (step.task_count(job) / nodes).ceil();
    of_step(step, job).min(step.largest_task.map_or(f64::MAX, |size| size.0 as f64 * tasks))
}

pub fn add_peaks(job: &mut Job, steps: &[Step], site: Peaks) {
    let at_once = Bytes::checked(most_at_once(steps, |step| of_step(step, job)));
    job.memory_peak = at_once.map(|peak| within_its_request(peak, job, steps, site));
    if job.request.nodes > 1 {
        let on_one = Bytes::checked(most_at_once(steps, |step| on_one_host(step, job)));
        job.host_peak = on_one.min(job.memory_peak);
    }
    job.memory_with_files = with_files(job, steps, site).filter(|sum| Some(*sum) > job.memory_peak);
}

/// Tasks and steps peak at different times, and each can fill the same request with file cache. So
/// their sum is only a bound, and so is what the job was given.
fn within_its_request(sum: Bytes, job: &Job, steps: &[Step], site: Peaks) -> Bytes {
    let Some(held) = job.request.memory.filter(|held| sum > *held) else { return sum };
    let largest_task = steps.iter().filter_map(|step| step.largest_task).max().unwrap_or_default();
    let is_estimated =
        steps.iter().any(|step| step.all_tasks.is_none() && step.task_count(job) > 1.0);
    if site.limit_is_enforced != Some(false) {
        held.max(largest_task)
    } else if is_estimated {
        let certain = steps.iter().filter_map(|step| step.all_tasks).max().unwrap_or_default();
        held.max(largest_task).max(certain)
    } else {
        sum
    }
}

/// What it needed if its steps left files in `/dev/shm`, which outlive them. If that is more than
/// it held, they cannot have.
fn with_files(job: &Job, steps: &[Step], site: Peaks) -> Option<Bytes> {
    let could_be = |sum: f64| Bytes::checked(sum).filter(|sum| Some(*sum) <= job.request.memory);
    let peak = job.memory_peak?.0 as f64;
    let in_turn = steps.iter().filter(|step| step.is_numbered()).count() > 1;
    let added_up =
        if in_turn { could_be(steps.iter().map(|step| of_step(step, job)).sum()) } else { None };
    if !site.miss_files() {
        return added_up;
    }
    let written: f64 = steps.iter().filter_map(|step| step.written).map(|size| size.0 as f64).sum();
    added_up.max(could_be(peak + written))
}

/// Whether a step that was killed for memory had a lower limit than its job, as `srun --mem` gives it.
pub fn died_at_its_own_limit(step: &Step, job: &Job) -> bool {
    let Some((own, held)) = step.memory_limit.zip(job.request.memory) else { return false };
    let part = own.gib() / held.gib();
    let is_its_part_of = |step: Option<u32>, job: u32| {
        step.is_some_and(|step| {
            part >= f64::from(step) / f64::from(job.max(1)) - NEARLY
                && part <= f64::from(step) / f64::from(job.max(1)) + NEARLY
        })
    };
    // A step on some of the job's cores or nodes gets their memory, which follows the job's request.
    let is_by_the_node = job.request.memory_request.per == Some(Per::Node);
    let has_its_share = (!is_by_the_node && is_its_part_of(step.cores, job.request.cores))
        || is_its_part_of(step.nodes, job.request.nodes);
    let follows_the_job = part >= 1.0 - NEARLY || (has_its_share && !step.names_its_memory);
    let job_was_full =
        job.memory_with_files.max(job.memory_peak).is_some_and(|all| fills(all, held));
    let step_was_full = Bytes::checked(of_step(step, job)).is_some_and(|peak| fills(peak, own));
    step.is_numbered() && !follows_the_job && (step_was_full || !job_was_full)
}
