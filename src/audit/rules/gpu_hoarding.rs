//! GPUs made unusable by taking their node's cores or memory.

use serde::Deserialize;

use super::{Definition, Evidence, Flagged, Mark, Rule, Run, Suspicion, WeekFacts, advice};
use crate::model::{Action, Bytes, Change, Firmness, Placement, Request, Totals, Unit, text};

pub const DEFINITION: Definition = Definition {
    name: "gpu-hoarding",
    summary: "blocks GPUs by taking a GPU node's cores or memory",
    explanation: "\
Each GPU comes with a share of its node's cores and memory. A job is wasteful when its cores or its \
memory are worth at least one whole GPU more than it holds. Waste is whole GPUs blocked x hours. The \
rule needs node sizes and no usage figures, so it ignores `min_runtime`.

A GPU with no cores or memory left beside it is idle, and no job can be started on it.

Left alone: what the site imposed, such as a whole-node partition; and a job with no GPU, unless \
other jobs in its partition record one that week, since some sites record none. Exclude a partition \
that is meant to fill GPU nodes with CPU work: `exclude = { partitions = [\"scavenge\"] }`.

Where the jobs really used what they held, the notice says so and offers other routes, and the case \
never goes past `notified`.",
    template: include_str!("../../../templates/rules/gpu-hoarding.hbs"),
    unit: Unit::GpuHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 24.0,
    build: super::build::<GpuHoarding>,
};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct GpuHoarding {}

/// A request on GPU nodes, per node. How it was split between them is not recorded.
struct Footprint {
    nodes: f64,
    gpus_held: f64,
    gpus_there: f64,
    cores_per_gpu: f64,
    gib_per_gpu: Option<f64>,
}

impl Footprint {
    fn new(request: &Request, placement: Option<Placement>) -> Option<Self> {
        // On a mix of nodes, the cores may all have been on those without GPUs.
        let on = placement.filter(|on| on.gpus > 0 && on.gpu_nodes == on.nodes)?;
        let (nodes, gpus) = (f64::from(on.nodes), f64::from(on.gpus));
        Some(Self {
            nodes,
            gpus_held: f64::from(request.gpus?) / nodes,
            gpus_there: gpus / nodes,
            cores_per_gpu: f64::from(on.cpus) / gpus,
            gib_per_gpu: on
                .memory
                .filter(|_| !request.memory_request.assumed)
                .map(|memory| memory.gib() / gpus),
        })
    }

    /// The whole GPUs that so many cores and GiB in all would block.
    fn blocked(&self, cores: f64, gib: f64) -> f64 {
        let worth = (cores / self.cores_per_gpu)
            .max(self.gib_per_gpu.map_or(0.0, |share| gib / share))
            / self.nodes;
        (worth.min(self.gpus_there) - self.gpus_held + 1e-9).floor().max(0.0) * self.nodes
    }
}

impl Rule for GpuHoarding {
    fn suspect(&self, run: &Run) -> Option<Suspicion> {
        let request = &run.job.request;
        let footprint = Footprint::new(request, run.placement)?;
        // Cores that the site added are not the user's, and nor is the memory that came with them.
        let by_site = run.was_widened() && run.holds_whole_nodes() != Some(true);
        let cores = f64::from(run.job.cores_asked.filter(|_| by_site).unwrap_or(request.cores));
        let gib = request.memory.map_or(0.0, Bytes::gib);
        let added = by_site && request.memory_request.per_core;
        let blocked = footprint.blocked(cores, if added { 0.0 } else { gib });
        (blocked > 0.0).then(|| Suspicion::of(blocked * run.hours, 0))
    }

    fn waste(&self, evidence: &Evidence, mark: &Mark) -> f64 {
        if evidence.given_whole_nodes() || !evidence.seen.records_gpus { 0.0 } else { mark.waste }
    }

    fn is_justified(&self, evidence: &Evidence) -> bool {
        let (family, traits) = (evidence.family, &evidence.family.traits);
        Footprint::new(&family.request, family.placement).is_some_and(|footprint| {
            let gib = if traits.out_of_memory { family.request.memory } else { traits.peak };
            let busy = traits.most_busy_cores.unwrap_or(0.0) * f64::from(family.threads_per_core);
            // Nobody can ask for exactly what they use.
            let cores = (busy * 1.15).min(family.request.cores.into());
            footprint.blocked(
                cores,
                gib.map(|gib| gib.times(1.15)).min(family.request.memory).map_or(0.0, Bytes::gib),
            ) > 0.0
        })
    }

    fn advise(&self, evidence: &Evidence, _: &[&Mark]) -> (&'static str, Change) {
        let (family, traits, request) =
            (evidence.family, &evidence.family.traits, &evidence.family.request);
        let footprint =
            Footprint::new(request, family.placement).filter(|_| request.gpu_count() > 0);
        let Some(footprint) = footprint else { return ("no-gpu", Change::default()) };
        if self.is_justified(evidence) {
            return ("justified", Change::default());
        }
        let gpus = f64::from(request.gpu_count());
        let mut change = Change::default();
        if footprint.blocked(request.cores.into(), 0.0) > 0.0 {
            let busy = traits.most_busy_cores.unwrap_or(0.0) * f64::from(family.threads_per_core);
            change.cores =
                Some((footprint.cores_per_gpu * gpus).floor().max(busy.ceil()).max(1.0) as u32);
        }
        let share = footprint
            .gib_per_gpu
            .filter(|_| footprint.blocked(0.0, request.memory.map_or(0.0, Bytes::gib)) > 0.0);
        let Some(share) = share else { return ("cores", change) };
        // Memory is cut only on evidence: half as much again as was needed, or what just fits.
        let down = |gib: f64| advice::round_memory_down(Bytes::GIB.times(gib), request);
        let most = down(share * (gpus + footprint.nodes) * 0.99);
        match evidence
            .largest_need()
            .filter(|_| traits.judged_jobs > 0 && !evidence.memory_is_address_space())
        {
            Some(need) if need.times(1.1) <= most => {
                change.memory = Some(
                    advice::round_memory(need.times(1.5), request)
                        .min(most)
                        .max(down(share * gpus)),
                );
                change.firmness = Some(Firmness::Provisional);
                (if change.cores.is_some() { "both" } else { "memory" }, change)
            }
            _ => ("memory-unproven", change),
        }
    }

    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str> {
        if facts.jobs_with_known_nodes == 0 {
            return Some(super::NEEDS_NODES);
        }
        let recorded =
            totals.gpu_hours > 0.0 || facts.partitions.values().any(|seen| seen.records_gpus);
        (facts.jobs_on_gpu_nodes > 0 && !recorded).then_some(
            "jobs ran on GPU nodes and none records a GPU. On Slurm add gres/gpu to AccountingStorageTRES; \
             elsewhere set `gpu_resource` under [[cluster]]",
        )
    }

    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.gpu_hours + flagged.waste, totals.gpu_hours + flagged.waste)
    }

    fn part_of_node(&self, evidence: &Evidence, blocked: f64) -> Option<f64> {
        text::ratio(blocked, evidence.family.placement?.gpus.into())
    }
}
