//! Memory held and never touched.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::{Family, is_stuck};
use crate::audit::memory::memory_figure;
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{
    Action, Bytes, Cause, Caveat, Missing, Observed, SiteSetting, Totals, Unit, text,
};

pub const DEFINITION: Definition = Definition {
    name: "low-memory",
    summary: "holds far more memory than it ever uses",
    explanation: "\
A family of jobs with no GPU is wasteful when the largest peak under its name in eight weeks, divided by \
the memory each job held, is under `below` (0.35), and it holds more than its cores' share of the node. \
Waste is (held - the larger of peak and share) x hours.

Memory beyond a job's share strands the node's other cores: they are free, and nothing can run on them.

Left alone: a family that ran out of memory, unless that run is a rare exception; the least that the site takes; a request within its \
share, however little of it is used, unless the cluster is `charged_by_request`; a request at or below what we advised; and whole nodes that the site \
imposed. A default is called a default, and brings one notice.

The advice is firm or provisional, never goes below a peak seen under the same name in eight weeks but \
for the exceptions that it names, and never lowers an address-space limit such as `h_vmem` on the strength \
of resident figures.",
    template: include_str!("../../../templates/rules/low-memory.hbs"),
    unit: Unit::GibHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 5000.0,
    concerns: &[Amount::Memory],
    unused: |group| group.request().gib() * group.hours() - group.sums.usage.peak_gib_hours(),
    share: |wasteful, _, all| text::ratio(wasteful.gib_hours, all.gib_held_hours),
    build: rule::build::<LowMemory>,
};

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LowMemory {
    below: Fraction,
}

impl Default for LowMemory {
    fn default() -> Self {
        Self { below: Fraction(0.35) }
    }
}

impl Rule for LowMemory {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        let least = context.limits.least_memory;
        self.beyond(least.unwrap_or_default(), family, context).or_else(|| {
            let waste = least.and_then(|_| self.beyond(Bytes(0), family, context))?.waste;
            Some(Verdict::new(waste, Cause::Oversized).caused_by(SiteSetting::Minimum))
        })
    }

    fn lacks(&self, totals: &Totals, _: &Observed) -> Option<Missing> {
        (totals.gib_held_hours == 0.0).then_some(Missing::MemoryUse)
    }
}

impl LowMemory {
    /// The `least` that the site takes counts as needed.
    fn beyond(&self, least: Bytes, family: &Family, context: &Context) -> Option<Verdict> {
        let (request, recent) = (&family.request, &context.recent);
        let held = context.reserved_memory(family)?.gib();
        let recorded = recent.need()?.max(least).gib();
        let need = recent.possible_need()?.max(least).gib();
        // Where its steps may add up to a fair use, only a cut that holds them all is worth a word.
        let cut = || memory_figure(request, request, recent, context.site.peaks(), true);
        if recorded >= held * self.below.0
            || (need >= held * self.below.0 && cut().is_none())
            || request.is_a_gpu_job()
            || context.peaks_have_misled()
            || context.gives_whole_nodes(family)
        {
            return None;
        }

        // Cores that the site added to cover the memory bring no share with them.
        let asked = request
            .cores_asked
            .filter(|_| context.added_cores(family) && context.memory_explains_cores(family));
        let waste = Waste::of(family, |group| {
            let counts = group.is_fully_judged()
                && group.peak().is_some()
                && !context.may_hide_gpus(group.key.placement);
            let share = context.share(group.key.placement).gib()
                * f64::from(asked.unwrap_or(group.cores()));
            counts.then(|| (held - need.max(share)) * group.hours())
        })?;

        let cause =
            if waste.in_groups(family, is_stuck) * 2.0 > waste.total() && !family.did_the_work() {
                Cause::Stuck
            } else if !family.did_the_work() {
                Cause::Unfinished
            } else if family.hides_address_space() {
                Cause::AddressSpace
            } else {
                Cause::Oversized
            };
        let uncertain = context.memory_is_uncertain(family).then_some(Caveat::MemoryAssumed);
        Some(Verdict {
            caveat: context.share_caveat(family).or(uncertain),
            setting: context.default_memory(family),
            needs: Needs { less_memory: true, ..Needs::default() },
            ..Verdict::new(waste, cause)
        })
    }
}
