//! Which running jobs are worth what it costs the scheduler to sample them.

use super::settings::Settings;
use super::track::Samples;
use crate::model::{RunningJob, Seconds};

/// Returns how many could reach the floor before their limit. Of those, the ones that are still come
/// first, so that a budget cuts none of them off, and then the largest.
pub fn put_first_those_to_sample(
    jobs: &mut [&mut RunningJob],
    earlier: &Samples,
    settings: &Settings,
) -> usize {
    let still_since = |job: &RunningJob| {
        let sample = earlier.get(&job.id).filter(|sample| sample.start == job.start)?;
        Some(sample.still_since.min(sample.gpus_unused_since)).filter(|since| *since < sample.ran)
    };
    let could_reach_the_floor = |job: &RunningJob| {
        let Some(limit) = job.time_limit else { return job.weight() > 0.0 };
        let since =
            earlier.get(&job.id).map(|sample| sample.still_since.min(sample.gpus_unused_since));
        let at_most = Seconds(limit.0.saturating_sub(since.unwrap_or(job.ran).min(job.ran).0));
        at_most >= settings.idle_for && job.weight() * at_most.hours() >= settings.min_waste
    };

    jobs.sort_by_cached_key(|job| {
        let largest_first = std::cmp::Reverse(job.weight().to_bits());
        (!could_reach_the_floor(job), still_since(job).is_none(), largest_first, job.start)
    });
    jobs.partition_point(|job| could_reach_the_floor(job))
}
