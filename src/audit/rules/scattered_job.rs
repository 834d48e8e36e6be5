//! Jobs spread thinly over many nodes.

use serde::Deserialize;

use super::{Definition, Evidence, Mark, Rule, Run, Suspicion, WeekFacts};
use crate::model::{Action, Bytes, Change, Placement, Request, Totals, Unit};

pub const DEFINITION: Definition = Definition {
    name: "scattered-job",
    summary: "spreads over far more nodes than it needs",
    explanation: "\
A job is wasteful when it spans at least twice the nodes that its cores, its GPUs and the memory its \
family needed would fit on. Waste is the core-hours in such jobs. The rule needs node sizes.

A scattered job talks over the network where it could use memory, and leaves pieces of many nodes that \
no whole-node job can use.

Left alone: jobs that need the memory of all their nodes, and whole nodes that the site imposed. Some \
programs are spread on purpose, for memory bandwidth, so this is only a mention.",
    template: include_str!("../../../templates/rules/scattered-job.hbs"),
    unit: Unit::CoreHours,
    waste_is_idle: false,
    action: Action::Mention,
    min_waste: 2000.0,
    build: super::build::<ScatteredJob>,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ScatteredJob {}

/// How many nodes like these the request would fit on.
fn fits_on(request: &Request, memory: Bytes, on: Placement) -> u32 {
    let part = |needed: f64, there: f64| if needed > 0.0 { needed / there } else { 0.0 };
    let by_memory = on.memory.map_or(0.0, |there| part(memory.gib(), there.gib()));
    let largest = part(request.cores.into(), on.cpus.into())
        .max(part(request.gpu_count().into(), on.gpus.into()))
        .max(by_memory);
    (largest * f64::from(on.nodes) - 1e-9).ceil().clamp(1.0, 1e6) as u32
}

fn family_fits_on(evidence: &Evidence, marks: &[&Mark]) -> u32 {
    let (family, traits) = (evidence.family, &evidence.family.traits);
    let memory =
        if traits.out_of_memory { family.request.memory } else { traits.peak }.unwrap_or_default();
    let by_peak = family.placement.map(|on| fits_on(&family.request, memory, on));
    marks.iter().map(|mark| mark.class).chain(by_peak).max().unwrap_or(1)
}

impl Rule for ScatteredJob {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let on =
            run.placement.filter(|on| on.nodes > 1 && on.memory.is_some() && run.is_judged())?;
        let fit = fits_on(&run.job.request, run.needed_memory(), on);
        (on.nodes >= 2 * fit).then(|| Suspicion::of(run.cores * run.hours, fit))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        let scattered = evidence.family.request.nodes >= 2 * family_fits_on(evidence, &[mark]);
        if scattered && !evidence.given_whole_nodes() { mark.waste } else { 0.0 }
    }

    fn advise(&self, evidence: &Evidence, marks: &[&Mark]) -> (&'static str, Change) {
        let nodes = Some(family_fits_on(evidence, marks));
        ("scattered", Change { nodes, ..evidence.memory_cut(evidence.family.physical_cores()) })
    }

    fn lacks(&self, _: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        (facts.jobs_with_known_nodes == 0).then_some(super::NEEDS_NODES)
    }

    fn frees_each_hour(&self, _: &Evidence, _: &Change) -> Option<f64> {
        Some(0.0)
    }
}
