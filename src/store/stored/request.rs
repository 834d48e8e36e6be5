//! A request and a change to it, as findings and setbacks hold them.

use serde::{Deserialize, Serialize};

use crate::model::{self, Bytes, Firmness, Scheduler, Seconds};

/// What a job held.
#[derive(Serialize, Deserialize)]
pub struct Request {
    scheduler: Scheduler,
    cores: u32,
    nodes: u32,
    gpus: Option<u32>,
    memory: Option<Bytes>,
    memory_request: MemoryRequest,
    time_limit: Option<Seconds>,
    parallel_env: String,
}

impl From<&model::Request<'_>> for Request {
    fn from(request: &model::Request) -> Self {
        Self {
            scheduler: request.scheduler,
            cores: request.cores,
            nodes: request.nodes,
            gpus: request.gpus,
            memory: request.memory,
            memory_request: (&request.memory_request).into(),
            time_limit: request.time_limit,
            parallel_env: request.parallel_env.to_string(),
        }
    }
}

impl From<Request> for model::Request<'static> {
    fn from(stored: Request) -> Self {
        Self {
            scheduler: stored.scheduler,
            cores: stored.cores,
            nodes: stored.nodes,
            gpus: stored.gpus,
            memory: stored.memory,
            memory_request: stored.memory_request.into(),
            time_limit: stored.time_limit,
            parallel_env: stored.parallel_env.into(),
        }
    }
}

/// How memory was asked for.
#[derive(Serialize, Deserialize)]
pub struct MemoryRequest {
    name: String,
    per_core: bool,
    per_host: bool,
    unit: Option<Bytes>,
    limits_address_space: bool,
    assumed: bool,
}

impl From<&model::MemoryRequest<'_>> for MemoryRequest {
    fn from(memory: &model::MemoryRequest) -> Self {
        Self {
            name: memory.name.to_string(),
            per_core: memory.per_core,
            per_host: memory.per_host,
            unit: memory.unit,
            limits_address_space: memory.limits_address_space,
            assumed: memory.assumed,
        }
    }
}

impl From<MemoryRequest> for model::MemoryRequest<'static> {
    fn from(stored: MemoryRequest) -> Self {
        Self {
            name: stored.name.into(),
            per_core: stored.per_core,
            per_host: stored.per_host,
            unit: stored.unit,
            limits_address_space: stored.limits_address_space,
            assumed: stored.assumed,
        }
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
    resource: Option<(String, String)>,
}

impl From<&model::Change> for Change {
    fn from(change: &model::Change) -> Self {
        Self {
            cores: change.cores,
            nodes: change.nodes,
            mem_bytes: change.memory,
            firmness: change.firmness,
            time_limit_s: change.time_limit,
            gpus: change.gpus,
            gpu_type: change.gpu_type.clone(),
            bundle: change.bundle,
            resource: change.resource.clone(),
        }
    }
}

impl From<Change> for model::Change {
    fn from(stored: Change) -> Self {
        Self {
            cores: stored.cores,
            nodes: stored.nodes,
            memory: stored.mem_bytes,
            firmness: stored.firmness,
            time_limit: stored.time_limit_s,
            gpus: stored.gpus,
            gpu_type: stored.gpu_type,
            bundle: stored.bundle,
            resource: stored.resource,
        }
    }
}
