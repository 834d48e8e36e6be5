//! What one group shows of its cluster.

use super::class::GpuReading;
use super::key::JobKey;
use crate::model::{GpuKind, Observed, State};

/// No site's default is less round than this.
const ROUND_LIMIT: u32 = 600;

/// Everything here follows from a group's key, so each group need be noted only once.
pub fn note(seen: &mut Observed, user: &str, key: &JobKey) {
    let (request, nodes) = (key.request, key.placement);
    seen.dialect = seen.dialect.max(request.dialect);
    let knows_memory = nodes.is_some_and(|on| on.memory_per_core().is_some());
    seen.on_known_nodes |= nodes.is_some();
    seen.on_known_memory |= knows_memory;
    seen.on_unknown_memory |= !knows_memory;
    seen.has_time_limit |= request.time_limit.is_some();
    seen.has_resource_use |= key.resources.iter().any(Option::is_some);

    note_memory(seen, user, key);
    note_gpus(seen, key);
    note_partition(seen, user, key);
}

fn note_memory(seen: &mut Observed, user: &str, key: &JobKey) {
    seen.has_full_peak |= key.class.is_full_of_cache && key.class.state == State::Completed;
    match key.request.memory {
        None => {}
        Some(_) if key.request.memory_request.stands_in => seen.asked_for_a_stand_in.add(user),
        Some(_) => seen.asked_for_memory.add(user),
    }
}

fn note_gpus(seen: &mut Observed, key: &JobKey) {
    let (request, nodes) = (key.request, key.placement);
    if key.class.gpu == GpuReading::AboveZero {
        seen.reporting_gpus.insert(GpuKind::of(key.gpu_type, nodes));
    }
    if let Some(on) = nodes
        && on.nodes == 1
        && request.is_a_gpu_job()
    {
        seen.nodes_recording_gpus.insert(on);
    }
    seen.on_gpu_nodes |= nodes.is_some_and(|on| on.gpus > 0);
    seen.has_gpu_parts |= !request.gpu_parts.is_empty();
    seen.has_gpu_memory |= key.class.has_gpu_memory;
    seen.has_disputed_gpu_use |= key.class.gpu == GpuReading::Disputed;
    let should_have_use = request.gpu_count() > 0 && key.class.not_judged.is_none();
    seen.has_unread_gpus |= should_have_use && key.class.gpu == GpuReading::None;
}

fn note_partition(seen: &mut Observed, user: &str, key: &JobKey) {
    let request = key.request;
    let partition = seen.partitions.entry(key.partition.into()).or_default();
    partition.records_gpus |= request.is_a_gpu_job();
    partition.shares_nodes |= key.placement.is_some_and(|on| request.cores < on.cpus);
    partition.accepted.entry(key.qos.into()).or_default().add(request.size());
    if let Some(limit) = request.time_limit.filter(|limit| limit.0 % ROUND_LIMIT == 0) {
        partition.time_limits.entry(limit).or_default().add(user);
    }
}
