//! The request to try next, after one run has died for lack of memory or time.

use super::advisor::LEAST_RISE;
use super::rounding::round_down;
use crate::model::{Bytes, Edit, Limits, Placement, Request, Shortage};

/// Twice as much, as far as its nodes and the site allow. Empty if that is too little to help.
pub fn edit_to_resubmit(
    shortage: Shortage,
    request: &Request,
    nodes: Option<Placement>,
    limits: &Limits,
) -> Edit {
    let edit = match shortage {
        Shortage::Memory => more_memory(request, nodes, limits),
        Shortage::Time => more_time(request, limits),
    };
    edit.unwrap_or_default()
}

fn more_time(request: &Request, limits: &Limits) -> Option<Edit> {
    let limit = request.time_limit?;
    let most = limits.longest_for(request.cores);
    let longer = most.into_iter().fold(limit.times(2.0), Ord::min);
    (longer >= limit.times(LEAST_RISE))
        .then(|| Edit { time_limit: Some(longer), ..Edit::default() })
}

fn more_memory(request: &Request, nodes: Option<Placement>, limits: &Limits) -> Option<Edit> {
    let held = request.memory.filter(|_| !request.has_unlike_parts)?;
    // Where memory is tied to cores, one process can take more of them. Ranks keep their shape.
    let most_cores = match nodes {
        Some(node) if request.rank_count() == 1 && request.node_count() == 1 => {
            let bounds = [limits.most_cores, limits.most_cores_per_node];
            bounds.into_iter().flatten().fold(node.cpus, Ord::min)
        }
        _ => request.cores,
    };
    let each_core = limits.most_memory_per_core.and_then(Bytes::nonzero);
    let bounds = [
        nodes.and_then(|nodes| nodes.memory),
        limits.most_memory_on(request.node_count()),
        each_core.map(|each| each.times(most_cores.into())),
    ];
    let more = bounds.into_iter().flatten().fold(held.times(2.0), Ord::min);

    let needed = each_core.and_then(|each| u32::try_from(more.0.div_ceil(each.0)).ok());
    let mut edit = Edit { cores: needed.filter(|it| *it > request.cores), ..Edit::default() };
    let more = round_down(more, &edit.applied_to(request));
    edit.memory = Some(more);
    (more >= held.times(LEAST_RISE)).then_some(edit)
}
