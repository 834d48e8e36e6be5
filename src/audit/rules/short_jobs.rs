//! Floods of jobs that are over before they were worth scheduling.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Definition, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Bundle, Cause, Indices, Seconds, State, Unit, text};
use crate::tally::{Group, Scheme};

pub const DEFINITION: Definition = Definition {
    name: "short-jobs",
    summary: "floods the scheduler with tiny jobs",
    explanation: "\
The scheduler takes longer to start and clean up a tiny job than the job runs, and thousands of them slow \
scheduling for everyone.

A job or array task counts if it completed or failed in less than `shorter_than` (60s). It does not count if \
it never launched, or was cancelled, preempted, requeued or lost with its node. The waste is the number of \
jobs, and `min_share` is a part of all the user's jobs. The rule ignores `min_runtime`.

The advice is a smaller array, with a shell loop that runs up to an hour of tasks in each job. If most of \
the jobs crashed, or their indices are too irregular for a short loop, the message only asks a question.",
    unit: Unit::Jobs,
    waste_is_idle: false,
    action: Action::Notify,
    min_waste: 1000.0,
    concerns: &[],
    unused: |group| group.jobs() as f64,
    share: |wasteful, _, all| text::ratio(wasteful.jobs as f64, all.jobs as f64),
    build: rule::build::<ShortJobs>,
};

/// The numbers of tasks to a job that are offered, of which the largest that fits an hour is taken.
const BUNDLES: [u32; 7] = [1000, 500, 200, 100, 50, 20, 10];
/// A loop over more runs of indices than this is no longer one to paste.
const MOST_RUNS_OF_INDICES: usize = 12;
/// What a bundle may ask for where the site's limit is unknown.
const LONGEST_BUNDLE: Seconds = Seconds(24 * 3600);

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ShortJobs {
    #[serde(deserialize_with = "Seconds::setting")]
    shorter_than: Seconds,
}

impl Default for ShortJobs {
    fn default() -> Self {
        Self { shorter_than: Seconds::MINUTE }
    }
}

fn crashed(group: &Group) -> bool {
    matches!(group.state(), State::Failed | State::OutOfMemory)
}

/// The indices of all its tasks, ended or not. Jobs that were no array are numbered.
fn indices(family: &Family) -> (Vec<Indices>, bool) {
    let all = family.all_groups().chain(&family.running);
    let mut indices: Vec<u32> = all.flat_map(|group| &group.sums.indices).copied().collect();
    indices.sort_unstable();
    indices.dedup();

    // A few arrays among many single jobs are not what is to be bundled.
    let in_arrays = family.jobs_that(|group| !group.sums.indices.is_empty());
    let jobs = family.jobs_that(|_| true);
    if in_arrays * 2 > jobs {
        return (Indices::covering(&indices), true);
    }
    (vec![Indices { first: 1, last: jobs.min(u32::MAX.into()) as u32, step: 1 }], false)
}

impl ShortJobs {
    fn is_short(&self, group: &Group) -> bool {
        group.longest() < self.shorter_than && !group.key.class.lost_its_length
    }

    /// Enough tasks for about an hour, with time for each to take twice as long as it has.
    fn bundle(&self, family: &Family, context: &Context) -> Option<Needs> {
        let (indices, was_an_array) = indices(family);
        let mut bundle = Bundle { tasks_a_job: 1, indices, was_an_array };
        let (short, long): (Vec<_>, Vec<_>) =
            family.all_groups().chain(&family.running).partition(|group| self.is_short(group));
        let each = short.iter().map(|group| group.longest()).max()?.as_f64().max(1.0);

        let sizes = BUNDLES.into_iter().filter(|tasks| tasks * 2 <= bundle.tasks());
        // All the long tasks might fall to one job.
        let long_seconds: f64 = long.iter().map(|group| group.sums.usage.seconds as f64).sum();
        let longest = long.iter().map(|group| group.longest().as_f64()).fold(0.0, f64::max);
        let time_for = |tasks: u32| {
            let tasks = f64::from(tasks);
            2.0 * (tasks * (each + 1.0) + long_seconds.min(tasks * longest))
        };
        let most = context.limits.longest_time_limit.unwrap_or(LONGEST_BUNDLE);
        let fitting = sizes.clone().find(|tasks| {
            f64::from(*tasks) * each <= Seconds::HOUR.as_f64() && time_for(*tasks) <= most.as_f64()
        });
        bundle.tasks_a_job = fitting.or(sizes.min())?;

        let limit = Seconds::checked(time_for(bundle.tasks_a_job))?;
        let can_be_pasted = bundle.indices.len() <= MOST_RUNS_OF_INDICES && limit <= most;
        can_be_pasted.then(|| Needs {
            bundle: Some(bundle),
            longer_limit: Some(limit),
            ..Needs::default()
        })
    }
}

impl Rule for ShortJobs {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let waste = Waste::of(family, |group| {
            let ended_by_itself = group.state() == State::Completed || crashed(group);
            (ended_by_itself && self.is_short(group)).then(|| group.jobs() as f64)
        })?;

        if waste.in_groups(family, crashed) * 2.0 > waste.total() {
            return Some(Verdict::new(waste, Cause::CrashLoop).only_of(crashed));
        }
        // A few short runs are no reason to rewrite a family.
        if waste.total() * 2.0 < family.jobs_that(|_| true) as f64 {
            return Some(Verdict::new(waste, Cause::Mixed));
        }
        let needs = self.bundle(family, context).unwrap_or_default();
        Some(Verdict::new(waste, Cause::Tiny).only_of(|group| !crashed(group)).needing(needs))
    }

    fn prepare(&self, scheme: &mut Scheme) {
        if !scheme.length_edges.contains(&self.shorter_than) {
            scheme.length_edges.push(self.shorter_than);
        }
    }
}
