//! Memory held and never touched.

use serde::Deserialize;

use super::{Definition, Evidence, Flagged, Fraction, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::model::{Action, Change, Totals, Unit, text};

pub const DEFINITION: Definition = Definition {
    name: "low-memory",
    summary: "holds far more memory than it ever uses",
    explanation: "\
A family of jobs with no GPU is wasteful when its largest peak, divided by the memory each job held, \
is under `below` (0.35), and it holds more than its cores' share of the node. Waste is (held - the \
larger of peak and share) x hours.

Memory beyond a job's share strands the node's other cores: they are free, and nothing can run on them.

Left alone: a family with a run that ran out of memory; a request within its share, however little of \
it is used; a request at or below what we advised; and whole nodes that the site imposed.

The advice is firm or provisional, never goes below a peak seen under the same name in eight weeks, \
and never lowers an address-space limit such as `h_vmem` on the strength of resident figures.",
    template: include_str!("../../../templates/rules/low-memory.hbs"),
    unit: Unit::GibHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 5000.0,
    build: super::build::<LowMemory>,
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

impl LowMemory {
    /// All in GiB.
    fn idle(&self, held: f64, peak: f64, share: f64) -> Option<f64> {
        (peak < held * self.below.0 && held > share).then(|| held - peak.max(share))
    }
}

impl Rule for LowMemory {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let held = run.job.request.memory.filter(|_| run.job.request.gpu_count() == 0)?;
        let idle =
            self.idle(held.gib(), run.peak?.gib(), run.share_or_assumed().gib() * run.cores)?;
        Some(Suspicion::of(idle * run.hours, 0))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let (family, traits) = (evidence.family, &evidence.family.traits);
        let (held, peak) =
            (family.request.memory.unwrap_or_default(), traits.peak.unwrap_or_default());
        let blameless = traits.out_of_memory
            || evidence.given_whole_nodes()
            || evidence.may_hold_gpus()
            // Dividing a figure among cores or nodes rounds it up a little.
            || evidence.followed(|advised| advised.memory.is_some_and(|ours| held <= ours.times(1.05)));
        let idle = self.idle(held.gib(), peak.gib(), traits.share.gib() * family.physical_cores());
        idle.filter(|_| !blameless).map_or(0.0, |idle| idle * mark.hours)
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let change = evidence.memory_cut(evidence.family.physical_cores());
        let cause = match change.memory {
            Some(_) => "oversized",
            None if evidence.memory_is_address_space() => "address-space",
            None if evidence.largest_need() > evidence.family.traits.sizing_peak => "larger-runs",
            None => "no-safe-cut",
        };
        (cause, change)
    }

    fn lacks(&self, totals: &Totals, _: &WeekFacts) -> Option<&'static str> {
        (totals.gib_held_hours == 0.0)
            .then_some("no judged job has both its memory request and its peak recorded")
    }

    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.gib_hours, totals.gib_held_hours)
    }

    fn caveat(&self, evidence: &Evidence) -> Option<&'static str> {
        let assumed = evidence.family.request.memory_request.assumed;
        evidence
            .share_caveat()
            .or(assumed.then_some("the records do not settle how much memory was reserved"))
    }

    fn frees_each_hour(&self, evidence: &Evidence, change: &Change) -> Option<f64> {
        let held = evidence.family.request.memory?;
        Some(held.gib() - change.memory.unwrap_or(held).gib())
    }

    fn part_of_node(&self, evidence: &Evidence, idle_gib: f64) -> Option<f64> {
        Some(idle_gib / evidence.family.request.memory?.gib())
    }
}
