//! GPUs held and left idle.

use serde::Deserialize;

use super::{Definition, Evidence, Flagged, Fraction, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::model::{Action, Change, Totals, Unit, text};

pub const DEFINITION: Definition = Definition {
    name: "low-gpu",
    summary: "holds GPUs that it hardly uses",
    explanation: "\
A job is wasteful when its measured GPU use is under `below` (0.2). Waste is GPUs x idle part x hours. \
Use comes from a Jobstats summary (`JS1:`), from Slurm's `gres/gpuutil`, or from the site resource that \
`gpu_use` names under `[[cluster]]`.

GPUs are the scarcest thing on most clusters, and an idle one is usually a program that never found \
it or that waits for its data.

Left alone: jobs with no reading; a reading of exactly 0, unless other jobs on that GPU model read \
above 0 that week; and `gres/gpuutil` from Slurm before 23.02.6. Before 24.05.1 Slurm counts only the \
last GPU of each task, so unless `slurm_version` is later a reading stands for one GPU a task.",
    template: include_str!("../../../templates/rules/low-gpu.hbs"),
    unit: Unit::GpuHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 48.0,
    build: super::build::<LowGpu>,
};

const READS_ZERO: u32 = 1;

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LowGpu {
    below: Fraction,
}

impl Default for LowGpu {
    fn default() -> Self {
        Self { below: Fraction(0.2) }
    }
}

impl Rule for LowGpu {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let used = run.gpu_use.filter(|used| *used < self.below.0)?;
        let idle = f64::from(run.job.request.gpu_count()) * (1.0 - used) * run.hours;
        Some(Suspicion::of(idle, if used == 0.0 { READS_ZERO } else { 0 }))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let family = evidence.family;
        let sensor_works = evidence.facts.busy_gpu_types.contains(&family.gpu_type);
        // A whole-node partition hands out GPUs that nobody asked for.
        let imposed = evidence.given_whole_nodes()
            && family.request.gpu_count() > family.request.nodes
            && mark.class != READS_ZERO;
        if imposed || (mark.class == READS_ZERO && !sensor_works) { 0.0 } else { mark.waste }
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let (family, traits) = (evidence.family, &evidence.family.traits);
        let (held, used) = (family.request.gpu_count(), traits.most_gpu_use.unwrap_or(0.0));
        let enough =
            (f64::from(held) * used * 1.5).ceil().max(family.request.nodes.max(1).into()) as u32;
        match used {
            0.0 => ("unused", Change::default()),
            _ if enough < held && !traits.timed_out => {
                ("too-many", Change { gpus: Some(enough), ..Change::default() })
            }
            _ => ("starved", Change::default()),
        }
    }

    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        (totals.gpu_hours > 0.0
            && (totals.gpu_held_hours == 0.0 || facts.busy_gpu_types.is_empty()))
        .then_some(
            "no judged job has its GPU use recorded. On Slurm 23.02.6 or later add gres/gpuutil to \
             AccountingStorageTRES, or use Jobstats; elsewhere set `gpu_use` under [[cluster]]",
        )
    }

    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.gpu_hours, totals.gpu_held_hours)
    }

    fn frees_each_hour(&self, evidence: &Evidence, change: &Change) -> Option<f64> {
        Some(f64::from(evidence.family.request.gpu_count().saturating_sub(change.gpus?)))
    }

    fn part_of_node(&self, evidence: &Evidence, idle_gpus: f64) -> Option<f64> {
        text::ratio(idle_gpus, evidence.family.request.gpu_count().into())
    }
}
