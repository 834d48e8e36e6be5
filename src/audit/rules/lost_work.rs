//! Work thrown away because the request was too small.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::followed::setback;
use crate::audit::rule::{self, Definition, Rule};
use crate::audit::runs::{has_completed, timed_out_busy};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{Action, Cause, FamilyWeek, State, Unit, text};
use crate::tally::Group;

pub const DEFINITION: Definition = Definition {
    name: "lost-work",
    summary: "loses runs to too little memory or time",
    explanation: "\
A run that is killed has held its cores for nothing, and is usually submitted again.

A family is flagged when three or more runs ran out of memory, however short they were. It is also flagged \
when some runs completed and others were still busy at their time limit. The waste is the core-hours of the \
lost runs.

The rule skips a family that always reaches its limit, since that restarts from checkpoints or has hung. It \
also skips rare exceptions, and work that has already succeeded with a larger request that week.

The advice is twice the memory or time, or more if other runs needed more, within the site's limits.",
    unit: Unit::CoreHours,
    waste_is_idle: false,
    action: Action::Mention,
    min_waste: 100.0,
    concerns: &[],
    unused: |group| if ran_out_of_memory(group) || timed_out_busy(group) { core_hours(group) } else { 0.0 },
    share: |wasteful, _, all| text::ratio(wasteful.core_hours, all.core_hours),
    build: rule::build::<LostWork>,
};

/// Fewer can be bad luck, or a first try.
const RUNS_OUT_OF_MEMORY: u64 = 3;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LostWork {}

fn ran_out_of_memory(group: &Group) -> bool {
    group.state() == State::OutOfMemory
}

fn core_hours(group: &Group) -> f64 {
    f64::from(group.request().cores) * group.hours()
}

/// Whether runs of its name did the work this week with a request that `is_larger`.
fn has_asked_for_more(context: &Context, is_larger: impl Fn(&FamilyWeek) -> bool) -> bool {
    let mut this_week = context.recent.families.iter().filter(|(week, _)| *week >= context.week);
    this_week.any(|(_, runs)| is_larger(runs) && runs.vouching_jobs > 0)
}

impl Rule for LostWork {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let request = &family.request;
        let lost = |test: &dyn Fn(&Group) -> bool| {
            Waste::of(family, |group| test(group).then(|| core_hours(group)))
        };
        // That gets an apology, and a figure of its own.
        if setback(family, context).is_some() {
            return None;
        }

        if family.jobs_that(ran_out_of_memory) >= RUNS_OUT_OF_MEMORY
            && !has_asked_for_more(context, |runs| runs.size.memory > request.memory)
        {
            let needs = Needs {
                more_memory: context.recent.more_memory_than(request.memory),
                ..Needs::default()
            };
            return Some(
                Verdict::new(lost(&ran_out_of_memory)?, Cause::OutOfMemory).needing(needs),
            );
        }

        let waste = lost(&|group| family.lacked_time(group))?;
        if !family.groups.iter().any(has_completed)
            || has_asked_for_more(context, |runs| runs.size.time_limit > request.time_limit)
        {
            return None;
        }
        let needs = Needs {
            longer_limit: context.recent.more_time_than(request.time_limit),
            ..Needs::default()
        };
        Some(Verdict::new(waste, Cause::OutOfTime).needing(needs))
    }
}
