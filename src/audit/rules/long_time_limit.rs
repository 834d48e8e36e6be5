//! Time limits far beyond any run.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::{Family, InPipeline};
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{
    Action, Cause, LARGEST_PART_KEPT, Missing, Observed, SiteSetting, State, Totals, Unit,
};
use crate::tally::Group;

pub const DEFINITION: Definition = Definition {
    name: "long-time-limit",
    summary: "asks for far more time than their jobs take",
    explanation: "\
The scheduler plans with the time limit. A job with too long a limit cannot fill a gap, so it waits longer, \
and nodes are drained for it needlessly.

A family is flagged when its longest recent run took less than `below` (0.2) of its limit. The waste is its \
cores times the unused hours. The advice is twice that longest run.

The rule skips a family with no completed run, since a crash does not show how long the work takes. It also \
skips unfinished arrays, the job that runs a pipeline, limits that the scheduler fitted to a gap, and the \
partition's default limit. That default comes from the scheduler's listing or `default_time_limits`. Without \
those, it is the limit that most people in the partition use, if at least three do.",
    unit: Unit::CoreHours,
    waste_is_idle: false,
    action: Action::Mention,
    min_waste: 50_000.0,
    concerns: &[Amount::Time],
    unused: unused_limit,
    share: rule::share_of_cores,
    build: rule::build::<LongTimeLimit>,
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

fn unused_limit(group: &Group) -> f64 {
    let asked = group.request().time_limit.unwrap_or_default().hours() * group.jobs() as f64;
    f64::from(group.cores()) * (asked - group.hours()).max(0.0)
}

impl Rule for LongTimeLimit {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let limit = family.request.time_limit?;
        let longest = context.recent.longest();
        let shortest = context.limits.shortest_time_limit.unwrap_or_default();
        let shorter = longest.times(2.0).max(shortest).rounded_up();
        let is_far_too_long =
            longest < limit.times(self.below.0) && shorter <= limit.times(LARGEST_PART_KEPT);
        // A run that was stopped shows only that the work takes longer than it had.
        let completed = family.groups.iter().filter(|group| group.state() == State::Completed);
        let shows_the_time =
            completed.map(Group::longest).max() >= Some(family.longest().times(0.5));
        // A pipeline that is resumed ends early, and its head job must outlast a whole one.
        let may_take_longer = family.is_an_unfinished_array() || family.is(InPipeline::Head);
        if !is_far_too_long
            || !shows_the_time
            || may_take_longer
            || family.request.time_limit_is_fitted
        {
            return None;
        }

        let waste = Waste::of(family, |group| {
            let is_too_long = longest < group.request().time_limit?.times(self.below.0);
            (is_too_long && group.is_fully_judged()).then(|| unused_limit(group))
        })?;
        let verdict = Verdict::new(waste, Cause::Oversized);
        let listed_default = context.limits.default_time_limit;
        if listed_default == Some(limit) {
            return Some(verdict.caused_by(SiteSetting::DefaultTimeLimit));
        }
        let may_be_default =
            listed_default.is_none() && context.partition()?.likely_default_limit() == Some(limit);
        (!may_be_default)
            .then(|| verdict.needing(Needs { shorter_limit: Some(shorter), ..Needs::default() }))
    }

    fn lacks(&self, totals: &Totals, seen: &Observed) -> Option<Missing> {
        (!seen.has_time_limit || totals.judged_jobs == 0).then_some(Missing::TimeLimits)
    }
}
