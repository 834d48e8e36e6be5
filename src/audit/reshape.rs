//! Fewer cores, nodes or GPUs for a request, in the shape that it has.
//!
//! Ranks stay ranks and threads stay threads. Ranks go down only when nothing else can, or with the
//! GPUs that they have one each of.

use super::context::Context;
use super::family::Family;
use super::verdict::Needs;
use crate::model::gpu::least_gpu_memory;
use crate::model::{Bytes, Edit, LARGEST_PART_KEPT, NotJudged, Request, Seconds};
use crate::tally::{Busy, Group};

/// Cores are as the scheduler counts them.
#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub cores: u32,
    pub ranks: u32,
    pub nodes: u32,
    pub gpus: u32,
}

impl Shape {
    pub fn of(request: &Request) -> Self {
        Self {
            cores: request.cores,
            ranks: request.rank_count(),
            nodes: request.node_count(),
            gpus: request.gpu_count(),
        }
    }

    pub fn as_edit_of(self, request: &Request) -> Edit {
        let before = Self::of(request);
        let changed = |after: u32, before: u32| (after != before).then_some(after);
        Edit {
            cores: changed(self.cores, before.cores),
            ranks: changed(self.ranks, before.ranks),
            nodes: changed(self.nodes, before.nodes),
            gpus: changed(self.gpus, before.gpus),
            ..Edit::default()
        }
    }

    fn threads(self) -> u32 {
        (self.cores / self.ranks).max(1)
    }

    /// On so many nodes. Ranks that were cut rise until each node has as many.
    fn spread_over(self, nodes: u32, present: Self) -> Self {
        if self.ranks == present.ranks || self.ranks.is_multiple_of(nodes) {
            return Self { nodes, ..self };
        }
        let ranks = self.ranks.next_multiple_of(nodes).min(present.ranks);
        let gpus = if self.gpus == self.ranks && present.gpus == present.ranks {
            ranks
        } else {
            self.gpus
        };
        Self { cores: ranks * self.threads(), ranks, nodes, gpus }
    }

    /// With fewer ranks, as many to a node as before and the same on each.
    fn with_ranks(self, wanted: u32) -> Self {
        let nodes = wanted.div_ceil(self.ranks.div_ceil(self.nodes)).max(1);
        let ranks = wanted.max(1).next_multiple_of(nodes).min(self.ranks);
        Self { cores: ranks * self.threads(), ranks, nodes, ..self }
    }
}

/// Whether fewer cores cannot slow it.
pub fn is_plainly_serial(family: &Family, context: &Context) -> bool {
    let mut measured = family.vouching().filter_map(|group| group.busy()).peekable();
    (measured.peek().is_some() || (!family.did_the_work() && context.has_done_the_work(family)))
        && measured.all(|busy| busy == Busy::One)
        && context.recent.busier_runs().iter().all(|load| Busy::of(load.busy_cores) == Busy::One)
        && context.recent.busy_cores().is_some_and(|busy| Busy::of(busy) == Busy::One)
}

/// The longest run of its name, as far as its present limit allows.
fn longest(family: &Family, context: &Context) -> Seconds {
    context
        .recent
        .longest_at_work()
        .min(family.request.time_limit.unwrap_or(Seconds(u32::MAX)))
        .max(family.longest_at_work())
}

/// How long a run may take after an edit that could slow it.
pub fn longest_after(family: &Family, context: &Context, edit: &Edit) -> Option<Seconds> {
    time_after(longest(family, context), family, context, edit)
}

/// The same for runs that took no longer than `took`.
pub fn time_after(
    took: Seconds,
    family: &Family,
    context: &Context,
    edit: &Edit,
) -> Option<Seconds> {
    let usual = took.times(slowdown(family, context, edit)?);
    let cores = edit.cores.unwrap_or(family.request.cores).div_ceil(family.threads_per_core());
    let busier = context.recent.busier_runs().iter();
    busier
        .map(|load| load.longest.min(took).times(1.0 + load.busy_cores / f64::from(cores)))
        .chain([usual])
        .max()
}

/// A run is allowed its old time, and all its work again on what is left.
fn slowdown(family: &Family, context: &Context, edit: &Edit) -> Option<f64> {
    let recent = &context.recent;
    let fewer_cores = edit
        .cores
        .filter(|cores| *cores < family.request.cores && !is_plainly_serial(family, context));
    let by_cores = fewer_cores.map(|cores| {
        let cores = f64::from(cores.div_ceil(family.threads_per_core()));
        recent.busy_cores().unwrap_or(cores) / cores
    });
    let by_gpus = edit.gpus.map(|gpus| recent.busy_gpus().unwrap_or(0.0) / f64::from(gpus));

    let more = [by_cores, by_gpus].into_iter().flatten().reduce(f64::max)?;
    Some(1.0 + more)
}

/// The fewest of something that `busy` of are kept busy, for a run to end within the site's longest
/// limit. `None` if no number will do.
fn fewest_in_time(busy: f64, longest: Seconds, context: &Context) -> Option<u32> {
    let Some(most) = context.limits.longest_time_limit else { return Some(1) };
    let longest = longest.as_f64();
    let spare = most.as_f64() - longest;
    (spare > 0.0).then(|| (busy * longest / spare).ceil() as u32)
}

/// The shape that its needs call for, before memory is taken into account.
pub fn smaller(family: &Family, context: &Context, needs: &Needs) -> Shape {
    let present = Shape::of(&family.request);
    if family.request.gpus_follow_cores {
        return present;
    }

    let mut shape = present;
    if let Some(gpus) = needs.gpus {
        shape = with_gpus(shape, gpus, family, context).unwrap_or(shape);
    }
    if let Some(cores) = needs.cores {
        shape = with_cores(shape, cores, family, context).unwrap_or(shape);
    }
    if let Some(nodes) =
        needs.nodes.filter(|nodes| *nodes < shape.nodes && family.request.ranks.is_some())
    {
        shape.nodes = nodes;
    }
    shape
}

fn with_gpus(shape: Shape, wanted: u32, family: &Family, context: &Context) -> Option<Shape> {
    let in_time = fewest_in_time(context.recent.busy_gpus()?, longest(family, context), context)?;
    let wanted = wanted.max(in_time).max(context.limits.fewest_gpus.unwrap_or(1));
    let wanted = wanted.max(gpus_for_their_memory(family, context)).max(1);
    let after = if shape.ranks == shape.gpus {
        let for_the_site = context.limits.fewest_cores.unwrap_or(1).div_ceil(shape.threads());
        let for_the_work = ranks_for_busy_cores(shape, family, context);
        let fewer = shape.with_ranks(wanted.max(for_the_work).max(for_the_site));
        Shape { gpus: fewer.ranks, ..fewer }
    } else {
        // Each node keeps a GPU, and so does each rank that had some of its own.
        let holders =
            if shape.ranks < shape.gpus { shape.ranks.max(shape.nodes) } else { shape.nodes };
        Shape { gpus: wanted.checked_next_multiple_of(holders)?, ..shape }
    };
    (after.gpus < shape.gpus).then_some(after)
}

/// The fewest that hold what its runs had in GPU memory, which may be one model spread over them all.
fn gpus_for_their_memory(family: &Family, context: &Context) -> u32 {
    let to_hold = |in_use: Bytes, worked: u32, model: &str| {
        let of_a_card = least_gpu_memory(model).0.max(in_use.0.div_ceil(worked.max(1).into()));
        in_use.0.div_ceil(of_a_card) as u32
    };
    let for_a_group = |group: &Group| {
        let worked = family.request.gpu_count().saturating_sub(group.key.class.idle_gpus.into());
        to_hold(group.sums.usage.gpu_memory_in_all, worked, &group.key.gpu_type)
    };
    let model = family.all_groups().next().map_or("", |group| &group.key.gpu_type);
    let earlier = context.recent.all();
    let earlier =
        earlier.filter_map(|it| Some(to_hold(it.gpu_memory_in_all?, it.size.gpus, model)));
    family.all_groups().map(for_a_group).chain(earlier).max().unwrap_or(0)
}

/// Each rank takes its cores with it, and those that were busy must stay. One busy core a rank shows
/// nothing, as a rank that waits for its GPU spins.
fn ranks_for_busy_cores(shape: Shape, family: &Family, context: &Context) -> u32 {
    let busy = context.recent.busy_cores().unwrap_or(0.0);
    let cores_a_rank = shape.threads().div_ceil(family.threads_per_core());
    match Busy::of(busy / f64::from(shape.ranks)) {
        Busy::One => 1,
        _ => (busy / f64::from(cores_a_rank)).ceil() as u32,
    }
}

/// `wanted` is in physical cores.
fn with_cores(shape: Shape, wanted: u32, family: &Family, context: &Context) -> Option<Shape> {
    // What one host shows is only the least that was busy.
    if family
        .groups
        .iter()
        .any(|group| group.key.class.not_judged == Some(NotJudged::PossiblyUnmeasured))
    {
        return None;
    }
    let is_serial = is_plainly_serial(family, context);
    let busy = context.recent.busy_cores().unwrap_or(0.0);
    let mut wanted = wanted;
    if !is_serial {
        wanted = wanted.max(fewest_in_time(busy, longest(family, context), context)?);
        for load in context.recent.busier_runs() {
            wanted = wanted.max(fewest_in_time(load.busy_cores, load.longest, context)?);
        }
    }
    let (per_core, fewest) = (family.threads_per_core(), context.limits.fewest_cores.unwrap_or(1));
    let wanted = wanted.max(fewest.div_ceil(per_core));
    // One CPU brings its whole core, and a program told of two would start two threads.
    let cpus = |cores: u32| {
        if cores > 1 || fewest > shape.ranks { cores.saturating_mul(per_core) } else { 1 }
    };

    let after = if family.request.ranks.is_none() {
        // With no step on record, nothing shows how work on several nodes was laid out.
        (shape.nodes == 1 || (is_serial && shape.gpus == 0)).then_some(())?;
        Shape { cores: cpus(wanted), nodes: 1, ..shape }
    } else if shape.threads() > per_core {
        Shape { cores: cpus(wanted.div_ceil(shape.ranks)).saturating_mul(shape.ranks), ..shape }
    } else if shape.ranks <= shape.gpus {
        return None;
    } else {
        let fewer = shape.with_ranks(cpus(wanted).max(fewest).div_ceil(shape.threads()));
        // Fewer nodes would take GPUs away.
        (shape.gpus == 0 || fewer.nodes == shape.nodes).then_some(fewer)?
    };
    is_a_real_cut(after.cores, shape.cores).then_some(after)
}

fn is_a_real_cut(after: u32, before: u32) -> bool {
    f64::from(after) <= f64::from(before) * LARGEST_PART_KEPT
}

/// The shape with the nodes and cores that so much memory takes. `None` if that undoes its cuts.
pub fn to_hold(
    family: &Family,
    context: &Context,
    wanted: Shape,
    memory: Option<Bytes>,
) -> Option<Shape> {
    let present = Shape::of(&family.request);
    let mut shape = wanted;

    // The site adds cores until they cover the memory, so the lines name those that it will give.
    if let Some(cover) = context
        .cores_to_cover(memory)
        .filter(|_| shape != present || memory != family.request.memory)
    {
        if context.added_cores(family) && shape.cores == present.cores {
            shape.cores = family.request.cores_asked?;
        }
        shape.cores =
            shape.cores.max(cover.checked_next_multiple_of(shape.ranks.max(shape.nodes))?);
    }
    if shape.nodes < present.nodes {
        let fewest = shape.nodes.max(context.limits.fewest_nodes.unwrap_or(1));
        let mut spread = (fewest..=present.nodes).map(|nodes| shape.spread_over(nodes, present));
        shape = spread.find(|shape| fits(*shape, memory, family, context))?;
    }
    if wanted.cores < present.cores
        && wanted.gpus == present.gpus
        && !is_a_real_cut(shape.cores, present.cores)
    {
        return None;
    }

    let has_room = family
        .placement
        .is_none_or(|on| shape.cores <= on.resized(shape.nodes).cpus.max(present.cores));
    // Where the site gives whole nodes, only fewer nodes free anything.
    let frees_nothing =
        context.gives_whole_nodes(family) && shape.nodes == present.nodes && shape != present;
    (has_room && !frees_nothing).then_some(shape)
}

/// Whether the site takes it. What is no nearer a limit than it was has been taken already.
pub fn is_allowed(shape: Shape, memory: Option<Bytes>, family: &Family, context: &Context) -> bool {
    let (present, limits) = (Shape::of(&family.request), &context.limits);
    let is_enough = |amount: fn(Shape) -> u32, fewest: Option<u32>| {
        amount(shape) >= amount(present) || fewest.is_none_or(|fewest| amount(shape) >= fewest)
    };
    let is_within = |amount: fn(Shape) -> u32, most: Option<u32>| {
        amount(shape) <= amount(present) || most.is_none_or(|most| amount(shape) <= most)
    };
    // PBS's least is of chunks, which can share a node. New lines would make them one.
    let has_chunks_to_keep = limits.fewest_nodes > Some(present.nodes);
    let keeps_them =
        (shape.ranks, shape.gpus, shape.nodes) == (present.ranks, present.gpus, present.nodes);
    (keeps_them || !has_chunks_to_keep)
        && is_enough(|shape| shape.cores, limits.fewest_cores)
        && is_enough(|shape| shape.gpus, limits.fewest_gpus)
        && is_within(|shape| shape.cores, limits.most_cores)
        && is_within(|shape| shape.cores.div_ceil(shape.nodes), limits.most_cores_per_node)
        && (memory >= family.request.memory || memory >= limits.least_memory)
}

/// Whether it spreads evenly over its nodes, and each holds its part.
fn fits(shape: Shape, memory: Option<Bytes>, family: &Family, context: &Context) -> bool {
    let (nodes, present) = (shape.nodes, Shape::of(&family.request));
    let keeps_ranks = shape.ranks == present.ranks && shape.ranks > 1;
    // Whole nodes' worth of ranks are joined, so that none gets more than its part of the memory.
    let is_even = shape.ranks.is_multiple_of(nodes)
        && shape.gpus.is_multiple_of(nodes)
        && (!keeps_ranks || present.nodes.is_multiple_of(nodes));

    let on = family.placement.map(|on| on.resized(nodes));
    let had = |total: u64| (total / u64::from(present.nodes)).saturating_mul(nodes.into());
    let most_memory =
        on.and_then(|on| on.memory).or(family.request.memory.map(|held| Bytes(had(held.0))));
    let most_cores = on.map_or(had(present.cores.into()), |on| on.cpus.into());
    let limits = &context.limits;
    let allowed = limits.most_memory_per_node.map(|each| each.times(nodes.into()));
    let is_within =
        |all: u32, each: Option<u32>| each.is_none_or(|each| all.div_ceil(nodes) <= each);
    let has_room = memory <= most_memory
        && is_within(shape.cores, limits.most_cores_per_node)
        && is_within(shape.gpus, limits.most_gpus_per_node)
        && allowed.is_none_or(|most| memory <= Some(most))
        && u64::from(shape.cores) <= most_cores
        && on.is_none_or(|on| shape.gpus <= on.gpus);
    (is_even && has_room) || (nodes == present.nodes && shape.ranks >= nodes)
}
