//! Time limits far beyond any run.

use serde::Deserialize;

use super::{Definition, Evidence, Fraction, Mark, Rule, Run, Suspicion, WeekFacts, advice};
use crate::model::{Action, Change, Seconds, Totals, Unit};

pub const DEFINITION: Definition = Definition {
    name: "long-time-limit",
    summary: "asks for far more time than any of its runs takes",
    explanation: "\
A family is wasteful when its longest run, divided by its time limit, is under `below` (0.2). Waste is \
cores x unused limit.

Nothing is held after a job ends, but the scheduler plans with the limit: the job cannot fill a gap, \
so it waits longer, and nodes are drained for it needlessly.

Left alone: the partition's default limit; a family with no completed run, since a crash says nothing \
of how long the work takes; and a limit at or below what we advised. The default comes from `scontrol \
show partitions` or `default_time_limits`. Without those, a partition's commonest limit is taken for \
its default if three or more people have it.

The advice is twice the longest run under the same name in eight weeks.",
    template: include_str!("../../../templates/rules/long-time-limit.hbs"),
    unit: Unit::CoreHours,
    waste_is_idle: false,
    action: Action::Mention,
    min_waste: 50_000.0,
    build: super::build::<LongTimeLimit>,
};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LongTimeLimit {
    below: Fraction,
}

impl Default for LongTimeLimit {
    fn default() -> Self {
        Self { below: Fraction(0.2) }
    }
}

impl LongTimeLimit {
    fn is_far_below(&self, elapsed: Seconds, limit: Seconds) -> bool {
        elapsed.as_f64() < limit.as_f64() * self.below.0 && shorter_limit(elapsed, limit).is_some()
    }
}

/// Twice the longest run, if that is a cut worth making.
fn shorter_limit(longest: Seconds, held: Seconds) -> Option<Seconds> {
    let limit = advice::round_time(longest.as_f64() * 2.0);
    (limit.as_f64() <= held.as_f64() * advice::LARGEST_PART_KEPT).then_some(limit)
}

impl Rule for LongTimeLimit {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let limit = run
            .job
            .request
            .time_limit
            .filter(|limit| run.is_judged() && self.is_far_below(run.job.elapsed, *limit))?;
        Some(Suspicion::of(run.cores * (limit.hours() - run.hours), 0))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let (traits, limit) = (&evidence.family.traits, evidence.family.request.time_limit);
        let default = evidence
            .listed
            .and_then(|listed| listed.default_time_limit)
            .or_else(|| evidence.seen.likely_default_limit());
        let wasteful = limit.is_some_and(|limit| self.is_far_below(traits.longest, limit))
            && limit != default
            && traits.completed
            && !evidence.followed(|advised| advised.time_limit >= limit);
        if wasteful { mark.waste } else { 0.0 }
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let longest = evidence.related().map(|peak| peak.longest).max().unwrap_or_default();
        match shorter_limit(longest, evidence.family.request.time_limit.unwrap_or_default()) {
            time_limit @ Some(_) => ("oversized", Change { time_limit, ..Change::default() }),
            None => ("longer-runs", Change::default()),
        }
    }

    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        (!facts.has_time_limits || totals.judged_jobs == 0)
            .then_some("no judged job has a time limit recorded")
    }

    fn frees_each_hour(&self, _: &Evidence, _: &Change) -> Option<f64> {
        Some(0.0)
    }
}
