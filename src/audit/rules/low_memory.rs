//! Memory held and never touched.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::memory;
use crate::audit::rule::{self, Amount, Definition, Fraction, Rule};
use crate::audit::runs::is_stuck;
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{
    Action, Bytes, Cause, Caveat, Missing, Observed, SiteSetting, Totals, Unit, text,
};
use crate::tally::Group;

/// Less is not worth editing a script for.
const LEAST_GIB_OF_A_HINT: f64 = 0.5;
/// The same, where a job holds only what comes with its cores.
const LEAST_GIB_OF_A_SHARE: f64 = 16.0;

pub const DEFINITION: Definition = Definition {
    name: "low-memory",
    summary: "asks for far more memory than their jobs use",
    explanation: "\
When a job holds more than its cores' share of memory, the node's other cores may have too little left to \
run anything.

A job with no GPU is flagged when it holds more than that share, and its largest recent peak is less than \
`below` (0.35) of its memory. The waste is the memory above both the peak and the share, times the hours.

A family that ran out of that memory is not flagged, unless the run was a rare exception. Nobody is blamed \
for the site's minimum, or for whole nodes that the site imposed. Waste that comes from a default brings \
only one notice.

The advice stays above the largest recent peak. It never lowers a limit on address space, such as `h_vmem`, \
if only resident memory was recorded.",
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
        if family.request.is_a_gpu_job()
            || context.peaks_have_misled()
            || context.gives_whole_nodes(family)
        {
            return None;
        }
        let least = context.limits.least_memory;
        if let Some(waste) = self.waste(least.unwrap_or_default(), family, context) {
            return Some(verdict(waste, family, context));
        }
        match least.and_then(|_| self.waste(Bytes(0), family, context)) {
            Some(waste) => {
                Some(Verdict::new(waste, Cause::Oversized).caused_by(SiteSetting::Minimum))
            }
            None => hint(family, context),
        }
    }

    fn lacks(&self, totals: &Totals, _: &Observed) -> Option<Missing> {
        (totals.gib_held_hours == 0.0).then_some(Missing::MemoryUse)
    }
}

impl LowMemory {
    /// The `least` that the site takes counts as needed.
    fn waste(&self, least: Bytes, family: &Family, context: &Context) -> Option<Waste> {
        let held = context.reserved_memory(family)?.gib();
        let recorded = context.recent.need()?.max(least).gib();
        let need = context.recent.possible_need()?.max(least).gib();
        // Where its steps may add up to a fair use, only a cut that holds them all is worth a word.
        let may_be_fair = need >= held * self.below.0;
        if recorded >= held * self.below.0 || (may_be_fair && !memory::can_be_cut(family, context))
        {
            return None;
        }

        // Cores that the site added to cover the memory bring no share with them.
        let were_added = context.added_cores(family) && context.memory_explains_cores(family);
        let asked = if were_added { family.request.cores_asked } else { None };
        Waste::of(family, |group| {
            let share = context.share(group.key.placement).gib()
                * f64::from(asked.unwrap_or(group.cores()));
            (group.is_fully_judged() && is_measured(group, context))
                .then(|| (held - need.max(share)) * group.hours())
        })
    }
}

fn is_measured(group: &Group, context: &Context) -> bool {
    group.peak().is_some() && !context.may_hide_gpus(group.key.placement)
}

/// Less would do, though what it holds is no waste to write to anyone about.
fn hint(family: &Family, context: &Context) -> Option<Verdict> {
    let held = context.reserved_memory(family)?;
    let cut = memory::cut(family, context, &Needs::default(), &family.request)?;
    // With all of a node's cores taken, no other job could use the memory.
    let frees_nothing = family.holds_whole_nodes() == Some(true)
        && context.known_share(family.placement) != Some(Bytes(0));
    let is_its_share = context.is_within_the_share_of(family.cores(), family);
    let least =
        if is_its_share && !cut.is_tight { LEAST_GIB_OF_A_SHARE } else { LEAST_GIB_OF_A_HINT };
    if frees_nothing || held.gib() - cut.amount.gib() < least {
        return None;
    }

    let unused = held.gib() - context.recent.possible_need()?.gib();
    let waste =
        Waste::of(family, |group| is_measured(group, context).then(|| unused * group.hours()))?;
    let verdict = Verdict { is_a_hint: true, ..verdict(waste, family, context) };
    verdict.needs.less_memory.then_some(verdict)
}

/// The first of these that fits.
fn diagnose(waste: &Waste, family: &Family, context: &Context) -> Cause {
    if waste.in_groups(family, is_stuck) * 2.0 > waste.total() && !family.did_the_work() {
        Cause::Stuck
    } else if !context.has_done_the_work(family) {
        Cause::Unfinished
    } else if family.hides_address_space() {
        Cause::AddressSpace
    } else {
        Cause::Oversized
    }
}

fn verdict(waste: Waste, family: &Family, context: &Context) -> Verdict {
    let cause = diagnose(&waste, family, context);
    let less_memory =
        cause == Cause::Oversized || (cause == Cause::Stuck && context.mostly_works(family));
    let uncertain = context.memory_is_uncertain(family).then_some(Caveat::MemoryAssumed);
    Verdict {
        caveat: uncertain.or(context.share_caveat(family)),
        setting: context.default_memory(family),
        needs: Needs { less_memory, ..Needs::default() },
        ..Verdict::new(waste, cause)
    }
}
