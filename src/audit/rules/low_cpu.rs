//! Cores held and left idle.

use serde::Deserialize;

use super::{Definition, Evidence, Fraction, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::audit::run::IDLE;
use crate::model::{Action, Bytes, Change, Totals, Unit};

pub const DEFINITION: Definition = Definition {
    name: "low-cpu",
    summary: "holds far more cores than it keeps busy",
    explanation: "\
A job with no GPU is wasteful when the cores it needed, divided by the cores it held, is under \
`below` (0.5). It needed the larger of its busy cores and the cores whose share of memory holds its \
family's largest peak, rounded up. Two hyperthreads are one core. Waste is (held - needed) x hours.

Idle cores are closed to everyone else, and a wide job waits longer to start. A program that is not \
parallel runs no faster on 32 cores than on one.

Left alone: jobs that need their cores' memory; cores that the site added, as in a whole-node \
partition; jobs on GPU nodes at a site that records no GPUs; and one-core jobs, whose idle hours are \
shown to administrators only.

The advice tells apart a serial program, a job that did nothing, and poor scaling. Fewer cores for a \
parallel job is offered as something to try, and not after a time-out.",
    template: include_str!("../../../templates/rules/low-cpu.hbs"),
    unit: Unit::CoreHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 500.0,
    build: super::build::<LowCpu>,
};

/// A serial program's helper threads can take it a little past one core.
const SERIAL: f64 = 1.1;
/// Busy cores are an average, and a parallel phase needs more than that.
const HEADROOM: f64 = 1.25;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LowCpu {
    below: Fraction,
}

impl Default for LowCpu {
    fn default() -> Self {
        Self { below: Fraction(0.5) }
    }
}

/// Rounds up, forgiving the noise of floating point.
fn whole_cores(cores: f64) -> f64 {
    f64::from((cores - 1e-6) as u32) + 1.0
}

/// The cores that a family needs for its memory, or at least `busy`.
fn needed(evidence: &Evidence, busy: f64) -> f64 {
    let family = evidence.family;
    let peak = if family.traits.out_of_memory { family.request.memory } else { family.traits.peak };
    let cores = whole_cores(busy.max(peak.map_or(0.0, Bytes::gib) / family.traits.share.gib()));
    let on_one_node = family.physical_cores() / f64::from(family.request.nodes.max(1));
    if evidence.given_whole_nodes() {
        whole_cores(cores / on_one_node) * on_one_node
    } else {
        cores
    }
}

impl Rule for LowCpu {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let busy = run
            .busy_cores
            .filter(|busy| *busy < run.cores * self.below.0 && run.job.request.gpu_count() == 0)?;
        let needed =
            whole_cores(busy.max(run.needed_memory().gib() / run.share_or_assumed().gib()));
        (needed < run.cores * self.below.0)
            .then(|| Suspicion::of((run.cores - needed) * run.hours, needed as u32))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let (family, needed) = (evidence.family, needed(evidence, mark.class.into()));
        let blameless = needed >= family.physical_cores() * self.below.0
            || family.traits.widened_by_site
            || evidence.may_hold_gpus()
            || evidence.followed(|advised| advised.cores >= Some(family.request.cores));
        if blameless { 0.0 } else { (family.physical_cores() - needed) * mark.hours }
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let (family, traits) = (evidence.family, &evidence.family.traits);
        let busy = traits.most_busy_cores.unwrap_or(0.0);
        let (cause, wanted) = match busy {
            ..IDLE => ("idle", 1.0),
            ..=SERIAL if !traits.many_tasks => ("serial", 1.0),
            _ if traits.timed_out => return ("timed-out", Change::default()),
            _ => ("scaling", busy * HEADROOM),
        };
        let cores = needed(evidence, wanted);
        if cores >= family.physical_cores() {
            return ("mixed", Change::default());
        }
        let threads = if cores > 1.0 { family.threads_per_core } else { 1 };
        let cause =
            if traits.widened && !evidence.given_whole_nodes() { "exclusive" } else { cause };
        (cause, Change { cores: Some(cores as u32 * threads), ..evidence.memory_cut(cores) })
    }

    fn lacks(&self, totals: &Totals, _: &WeekFacts) -> Option<&'static str> {
        (totals.cpu_held_hours <= totals.judged_core_hours * 0.1)
            .then_some("no judged job has its CPU time recorded")
    }

    fn caveat(&self, evidence: &Evidence) -> Option<&'static str> {
        evidence.share_caveat()
    }

    fn frees_each_hour(&self, evidence: &Evidence, change: &Change) -> Option<f64> {
        let family = evidence.family;
        let kept = change.cores.unwrap_or(family.request.cores).div_ceil(family.threads_per_core);
        Some(family.physical_cores() - f64::from(kept))
    }

    fn part_of_node(&self, evidence: &Evidence, idle_cores: f64) -> Option<f64> {
        Some(idle_cores / evidence.family.physical_cores())
    }
}
