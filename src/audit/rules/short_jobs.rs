//! Floods of jobs that are over before they were worth scheduling.

use serde::Deserialize;

use super::{Definition, Evidence, Flagged, Mark, Rule, Run, Suspicion, WeekFacts, advice};
use crate::model::{Action, Change, Seconds, State, Totals, Unit, text};

pub const DEFINITION: Definition = Definition {
    name: "short-jobs",
    summary: "floods the scheduler with tiny jobs",
    explanation: "\
A job counts when it started and ran for less than `shorter_than` (60s). Array tasks count singly. \
Waste is the number of such jobs, and `min_share` is of all the user's started jobs. The rule needs no \
usage figures, so it ignores `min_runtime`.

Starting and cleaning up after a job takes the scheduler longer than such a job runs, and thousands \
of them slow scheduling for everyone.

Left alone: jobs that never launched, and jobs ended by a node failure, preemption or a requeue.

The advice tells apart tiny tasks, which get a loop that bundles them, and a crash loop.",
    template: include_str!("../../../templates/rules/short-jobs.hbs"),
    unit: Unit::Jobs,
    waste_is_idle: false,
    action: Action::Notify,
    min_waste: 1000.0,
    build: super::build::<ShortJobs>,
};

const CRASHED: u32 = 1;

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

impl Rule for ShortJobs {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let job = run.job;
        // Some releases of PBS record no time for a job that ran for hours.
        let lost_its_time =
            job.elapsed.0 == 0 && job.end - job.start > i64::from(self.shorter_than.0) + 300;
        let class = match job.state {
            _ if job.elapsed >= self.shorter_than || lost_its_time => return None,
            State::NodeFailure | State::Preempted | State::Requeued | State::Resized => {
                return None;
            }
            State::Failed | State::OutOfMemory => CRASHED,
            _ => 0,
        };
        Some(Suspicion { waste: 1.0, class, level: job.elapsed.as_f64() })
    }

    fn advise(&self, evidence: &Evidence, marks: &[&Mark]) -> (&'static str, Change) {
        let jobs = |class| {
            marks.iter().filter(|mark| mark.class == class).map(|mark| mark.jobs).sum::<u64>()
        };
        if jobs(CRASHED) > jobs(0) {
            return ("crash-loop", Change::default());
        }
        // Enough tasks for about an hour, and time for each to take twice as long as the longest.
        let longest = marks.iter().map(|mark| mark.level).fold(1.0, f64::max);
        let fits = [1000, 500, 200, 100, 50, 20]
            .into_iter()
            .find(|n| f64::from(*n) * longest <= 3600.0 && u64::from(*n) <= jobs(0));
        let bundle = fits.unwrap_or(10);
        let limit = advice::round_time(f64::from(bundle) * (longest + 1.0) * 2.0);
        let time_limit =
            Some(limit).filter(|limit| Some(*limit) > evidence.family.request.time_limit);
        ("tiny", Change { bundle: Some(bundle), time_limit, ..Change::default() })
    }

    fn lacks(&self, _: &Totals, _: &WeekFacts) -> Option<&'static str> {
        None
    }

    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.jobs as f64, totals.jobs as f64)
    }
}
