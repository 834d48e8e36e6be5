//! A request and an edit of it, as findings, setbacks and advice hold them.

use serde::{Deserialize, Serialize};

use crate::model::gpu::GpuParts;
use crate::model::{self, Bundle, Bytes, Dialect, Firmness, Indices, Per, ResourceAmount, Seconds};

/// What a job held.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    scheduler: Dialect,
    cores: u32,
    nodes: u32,
    gpus: Option<u32>,
    memory: Option<Bytes>,
    memory_request: MemoryRequest,
    time_limit: Option<Seconds>,
    parallel_env: String,
    cores_asked: Option<u32>,
    ranks: Option<u32>,
    gpu_model: String,
    typed: String,
    gpu_shards: u32,
    gpu_mps: u32,
}

impl From<&model::Request> for Request {
    fn from(request: &model::Request) -> Self {
        Self {
            scheduler: request.dialect,
            cores: request.cores,
            nodes: request.nodes,
            gpus: request.gpus,
            memory: request.memory,
            memory_request: (&request.memory_request).into(),
            time_limit: request.time_limit,
            parallel_env: request.parallel_env.to_string(),
            cores_asked: request.cores_asked,
            ranks: request.ranks,
            gpu_model: request.gpu_model.to_string(),
            typed: request.typed.to_string(),
            gpu_shards: request.gpu_parts.shards,
            gpu_mps: request.gpu_parts.mps,
        }
    }
}

impl Request {
    /// Format 1 says only whether there were `many_tasks`, and takes each core for one.
    pub fn read(self, many_tasks: bool) -> model::Request {
        model::Request {
            dialect: self.scheduler,
            cores: self.cores,
            cores_asked: self.cores_asked,
            nodes: self.nodes,
            ranks: self.ranks.or(many_tasks.then_some(self.cores.max(2))),
            gpus: self.gpus,
            gpu_parts: GpuParts { shards: self.gpu_shards, mps: self.gpu_mps },
            gpu_model: self.gpu_model.into(),
            memory: self.memory,
            memory_request: self.memory_request.into(),
            time_limit: self.time_limit,
            parallel_env: self.parallel_env.into(),
            typed: self.typed.into(),
            ..model::Request::default()
        }
    }
}

/// How memory was asked for.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct MemoryRequest {
    name: String,
    per_core: bool,
    per_host: bool,
    /// Where it is neither of those.
    per: Option<Per>,
    unit: Option<Bytes>,
    limits_address_space: bool,
    assumed: bool,
    was_typed: bool,
    by_default: bool,
    stands_in: bool,
}

impl From<&model::MemoryRequest> for MemoryRequest {
    fn from(memory: &model::MemoryRequest) -> Self {
        Self {
            name: memory.name.to_string(),
            per_core: memory.per == Some(Per::Core),
            per_host: memory.per == Some(Per::Node),
            per: memory.per.filter(|per| !matches!(per, Per::Core | Per::Node)),
            unit: memory.unit,
            limits_address_space: memory.limits_address_space,
            assumed: memory.assumed,
            was_typed: memory.was_typed,
            by_default: memory.by_default,
            stands_in: memory.stands_in,
        }
    }
}

impl From<MemoryRequest> for model::MemoryRequest {
    fn from(stored: MemoryRequest) -> Self {
        let flagged = stored.per_core.then_some(Per::Core).or(stored.per_host.then_some(Per::Node));
        Self {
            name: stored.name.into(),
            per: stored.per.or(flagged),
            unit: stored.unit,
            limits_address_space: stored.limits_address_space,
            assumed: stored.assumed,
            was_typed: stored.was_typed,
            by_default: stored.by_default,
            stands_in: stored.stands_in,
        }
    }
}

/// The amounts of a request.
#[derive(Default, Serialize, Deserialize)]
pub struct Size {
    cores: u32,
    nodes: u32,
    gpus: u32,
    mem_bytes: Option<Bytes>,
    time_limit_s: Option<Seconds>,
}

impl From<model::Size> for Size {
    fn from(model::Size { cores, nodes, gpus, memory, time_limit }: model::Size) -> Self {
        Self { cores, nodes, gpus, mem_bytes: memory, time_limit_s: time_limit }
    }
}

impl From<Size> for model::Size {
    fn from(Size { cores, nodes, gpus, mem_bytes, time_limit_s }: Size) -> Self {
        Self { cores, nodes, gpus, memory: mem_bytes, time_limit: time_limit_s }
    }
}

/// The parts of a request to replace.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    cores: Option<u32>,
    nodes: Option<u32>,
    mem_bytes: Option<Bytes>,
    firmness: Option<Firmness>,
    time_limit_s: Option<Seconds>,
    gpus: Option<u32>,
    gpu_type: Option<String>,
    bundle: Option<u32>,
    /// Its name, and an amount such as `12` or `12G`.
    resource: Option<(String, String)>,
    ranks: Option<u32>,
    /// The bundle's tasks: each run's first index, last index and step.
    indices: Vec<[u32; 3]>,
    was_an_array: bool,
    leaves_whole_nodes: bool,
}

impl From<&model::Edit> for Change {
    fn from(edit: &model::Edit) -> Self {
        let indices = edit.bundle.iter().flat_map(|bundle| &bundle.indices);
        Self {
            cores: edit.cores,
            nodes: edit.nodes,
            mem_bytes: edit.memory,
            firmness: edit.firmness,
            time_limit_s: edit.time_limit,
            gpus: edit.gpus,
            gpu_type: edit.gpu_model.clone(),
            bundle: edit.bundle.as_ref().map(|bundle| bundle.tasks_a_job),
            resource: edit
                .resource
                .as_ref()
                .map(|resource| (resource.name.clone(), resource.written("G"))),
            ranks: edit.ranks,
            indices: indices.map(|run| [run.first, run.last, run.step]).collect(),
            was_an_array: edit.bundle.as_ref().is_some_and(|bundle| bundle.was_an_array),
            leaves_whole_nodes: edit.leaves_whole_nodes,
        }
    }
}

impl From<Change> for model::Edit {
    fn from(stored: Change) -> Self {
        let indices = stored
            .indices
            .into_iter()
            .map(|[first, last, step]| Indices { first, last, step })
            .collect();
        let was_an_array = stored.was_an_array;
        let resource = |(name, amount): (String, String)| ResourceAmount {
            name,
            amount: amount.trim_end_matches('G').parse().unwrap_or(0),
            is_size: amount.ends_with('G'),
        };
        Self {
            cores: stored.cores,
            ranks: stored.ranks,
            nodes: stored.nodes,
            gpus: stored.gpus,
            gpu_model: stored.gpu_type,
            memory: stored.mem_bytes,
            firmness: stored.firmness,
            time_limit: stored.time_limit_s,
            bundle: stored.bundle.map(|tasks_a_job| Bundle { tasks_a_job, indices, was_an_array }),
            resource: stored.resource.map(resource),
            leaves_whole_nodes: stored.leaves_whole_nodes,
        }
    }
}
