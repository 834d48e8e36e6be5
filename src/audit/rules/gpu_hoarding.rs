//! GPUs made unusable by taking their node's cores or memory.

use serde::Deserialize;

use crate::audit::context::Context;
use crate::audit::family::Family;
use crate::audit::rule::{self, Amount, Definition, Rule};
use crate::audit::verdict::{Needs, Verdict, Waste};
use crate::model::{
    Action, Bytes, Cause, Caveat, Missing, Observed, SiteSetting, Totals, Unit, text,
};
use crate::tally::Group;

pub const DEFINITION: Definition = Definition {
    name: "gpu-hoarding",
    summary: "blocks GPUs by taking a GPU node's cores or memory",
    explanation: "\
No job can start on a GPU that has no cores or memory left beside it.

Each GPU comes with a share of its node's cores and memory. A job is flagged when it takes the share of at \
least one whole GPU more than it holds. A shard, an MPS share or a MIG slice counts as its part of a card. \
The waste is the blocked GPUs times the hours. The rule needs node sizes, and ignores `min_runtime`.

Nobody is blamed for what the site imposed, such as whole nodes. Some sites record no GPUs, so a job without \
one is flagged only if others in its partition recorded one that week. If a partition is meant to fill GPU \
nodes with CPU work, `exclude` it.

If the jobs really used what they held, their owner gets one notice that suggests other options, and no \
reminder.",
    unit: Unit::GpuHours,
    waste_is_idle: true,
    action: Action::Notify,
    min_waste: 24.0,
    concerns: &[Amount::Cores, Amount::Memory],
    unused: |group| blocked_hours(group, group.request().cores.into(), group.request().gib()).unwrap_or(0.0),
    share: |wasteful, waste, all| text::ratio(wasteful.gpu_hours + waste, all.gpu_hours + waste),
    build: rule::build::<GpuHoarding>,
};

/// Nobody can ask for exactly what they use.
const ROOM: f64 = 1.15;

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
    fn of(group: &Group) -> Option<Self> {
        group.request().gpus?;
        // On a mix of nodes, the cores may all have been on those without GPUs.
        let on = group.key.placement.filter(|on| on.gpus > 0 && on.gpu_nodes == on.nodes)?;
        let (nodes, gpus) = (f64::from(on.nodes), f64::from(on.gpus));
        // Each part of unknown size may be a whole card.
        let at_most = || f64::from(group.request().gpu_parts.shards).max(nodes);
        Some(Self {
            nodes,
            gpus_held: group.cards().unwrap_or_else(at_most) / nodes,
            gpus_there: gpus / nodes,
            cores_per_gpu: f64::from(on.cpus) / gpus,
            gib_per_gpu: on.memory.map(|memory| memory.gib() / gpus),
        })
    }

    /// The whole GPUs that so many cores and GiB in all would block.
    fn blocked(&self, cores: f64, gib: f64) -> f64 {
        let by_memory = self.gib_per_gpu.map_or(0.0, |share| gib / share);
        let worth = (cores / self.cores_per_gpu).max(by_memory) / self.nodes;
        (worth.min(self.gpus_there) - self.gpus_held + 1e-9).floor().max(0.0) * self.nodes
    }
}

fn blocked_hours(group: &Group, cores: f64, gib: f64) -> Option<f64> {
    Some(Footprint::of(group)?.blocked(cores, gib) * group.hours())
}

/// The cores and GiB that the user answers for.
fn held_by_choice(family: &Family, context: &Context) -> (f64, f64) {
    let request = &family.request;
    let is_certain = !context.memory_is_uncertain(family);
    let gib = context.reserved_memory(family).filter(|_| is_certain).map_or(0.0, Bytes::gib);
    match request.cores_asked.filter(|_| context.added_cores(family)) {
        // Memory by the core grew with the cores that the site added.
        Some(asked) if request.memory_parts() == request.cores => (asked.into(), 0.0),
        Some(asked) => (asked.into(), gib),
        None => (request.cores.into(), gib),
    }
}

/// A family whose request blocks GPUs.
struct Evidence<'a> {
    family: &'a Family,
    context: &'a Context<'a>,
    footprint: Footprint,
}

impl Evidence<'_> {
    /// As the scheduler counts them.
    fn busy_cores(&self) -> f64 {
        self.context.recent.busy_cores().unwrap_or(0.0) * f64::from(self.family.threads_per_core())
    }

    /// The first of these that fits, if the work was done.
    fn diagnose(&self) -> Cause {
        let Self { family, context, footprint } = self;
        let (cores, gib) = held_by_choice(family, context);
        let need = context.proven_need(family).map_or(0.0, Bytes::gib);
        let in_use = ((self.busy_cores() * ROOM).min(cores), (need * ROOM).min(gib));
        match (footprint.blocked(cores, 0.0) > 0.0, footprint.blocked(0.0, gib) > 0.0) {
            _ if !family.request.is_a_gpu_job() => Cause::NoGpu,
            _ if footprint.blocked(in_use.0, in_use.1) > 0.0 => Cause::Justified,
            (true, true) => Cause::Both,
            (true, false) => Cause::Cores,
            (false, _) => Cause::Memory,
        }
    }

    /// No more than comes with its GPUs.
    fn prescribe(&self, cause: Cause) -> Needs {
        let footprint = &self.footprint;
        let gpus = footprint.gpus_held * footprint.nodes;
        let mut needs = Needs::default();
        if matches!(cause, Cause::Cores | Cause::Both) {
            let share = (footprint.cores_per_gpu * gpus).floor();
            let cores = share.max(self.busy_cores().ceil()).max(1.0) as u32;
            needs.cores = Some(cores.div_ceil(self.family.threads_per_core()));
        }
        if matches!(cause, Cause::Memory | Cause::Both) {
            let share_of = |gpus: f64| Some(Bytes::GIB.times(footprint.gib_per_gpu? * gpus));
            needs.less_memory = true;
            needs.least_memory = share_of(gpus);
            needs.most_memory = share_of((gpus + footprint.nodes) * 0.99);
        }
        needs
    }

    /// The default that all of the blocking comes of.
    fn default_behind(&self, cause: Cause) -> Option<SiteSetting> {
        let Self { family, context, .. } = self;
        let (request, each) = (&family.request, context.limits.default_cores_per_gpu);
        let is_default =
            each.is_some_and(|it| it.saturating_mul(request.gpu_count()) == request.cores);
        let of_cores = is_default.then_some(SiteSetting::DefaultCoresPerGpu);
        match cause {
            Cause::Both => of_cores.and(context.default_memory(family)),
            Cause::Cores => of_cores.or(context.default_whole_nodes(family)),
            Cause::Memory => context.default_memory(family),
            _ => None,
        }
    }

    fn verdict(&self, waste: Waste) -> Verdict {
        let cause = self.diagnose();
        let (needs, setting) = (self.prescribe(cause), self.default_behind(cause));
        if needs != Needs::default() && !self.family.did_the_work() {
            return Verdict { setting, ..Verdict::new(waste, Cause::Unfinished) };
        }
        Verdict { setting, needs, ..Verdict::new(waste, cause) }
    }
}

/// Memory whose amount rests on a guess is shown to administrators only.
fn by_uncertain_memory(family: &Family, context: &Context) -> Option<Verdict> {
    let held = context.reserved_memory(family).filter(|_| context.memory_is_uncertain(family))?;
    let waste = Waste::of(family, |group| blocked_hours(group, 0.0, held.gib()))?;
    let cause = if family.request.is_a_gpu_job() { Cause::MemoryUnproven } else { Cause::NoGpu };
    Some(Verdict { caveat: Some(Caveat::MemoryAssumed), ..Verdict::new(waste, cause) })
}

fn may_hide_parts(family: &Family, context: &Context) -> bool {
    !family.request.is_a_gpu_job()
        && family.placement.is_some_and(|on| context.may_hide_parts_of(on))
}

impl Rule for GpuHoarding {
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict> {
        if !context.records_gpus() || may_hide_parts(family, context) {
            return None;
        }
        let (cores, gib) = held_by_choice(family, context);
        let Some(waste) = Waste::of(family, |group| blocked_hours(group, cores, gib)) else {
            return by_uncertain_memory(family, context);
        };
        if context.gives_whole_nodes(family) {
            let verdict = Verdict::new(waste, Cause::Both).caused_by(SiteSetting::WholeNodes);
            return context.limits.whole_nodes.then_some(verdict);
        }

        let fewest_cores = cores.min(context.limits.fewest_cores.unwrap_or(0).into());
        let least_gib = gib.min(context.limits.least_memory.map_or(0.0, Bytes::gib));
        let at_the_least = Waste::of(family, |group| blocked_hours(group, fewest_cores, least_gib));
        if at_the_least.is_some_and(|forced| forced.total() >= waste.total()) {
            return Some(Verdict::new(waste, Cause::Both).caused_by(SiteSetting::Minimum));
        }

        let (worst, _) = waste.groups(family).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let footprint = Footprint::of(worst)?;
        Some(Evidence { family, context, footprint }.verdict(waste))
    }

    fn lacks(&self, totals: &Totals, seen: &Observed) -> Option<Missing> {
        if !seen.on_known_nodes {
            return Some(Missing::NodeSizes);
        }
        let recorded =
            totals.gpu_hours > 0.0 || seen.partitions.values().any(|seen| seen.records_gpus);
        (seen.on_gpu_nodes && !recorded).then_some(Missing::GpuCounts)
    }
}
