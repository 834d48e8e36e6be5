//! What a job held, and what the records show of how it was asked for.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::gpu::{GpuParts, slice_part};
use super::{Bytes, Seconds, named};

named! {
    /// The language that a request was written in.
    #[derive(Default)]
    Dialect {
        #[default]
        Slurm = "slurm",
        PbsPro = "pbs",
        Torque = "torque",
        GridEngine = "gridengine",
        Lsf = "lsf",
        /// A published trace, which names no scheduler.
        Trace = "swf",
    }
}

named! {
    /// What a written amount is multiplied by.
    Per { Job = "job", Node = "node", Core = "core", Rank = "rank", Gpu = "gpu" }
}

/// How memory was asked for, which decides how advice has to ask.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct MemoryRequest {
    /// The site's word for it where that varies (`h_vmem`, `pmem`), else empty.
    pub name: CompactString,
    /// `None` where the records give only the total.
    pub per: Option<Per>,
    /// The unit of a bare number, where the site chooses that.
    pub unit: Option<Bytes>,
    /// It also limits address space, which resident figures say nothing about.
    pub limits_address_space: bool,
    /// The amount rests on a guess about the site's settings.
    pub assumed: bool,
    /// The records show that the user wrote it.
    pub was_typed: bool,
    /// The job asked for none, and holds what the site gives such jobs.
    pub by_default: bool,
    /// It reserves memory only at a site whose jobs ask in no other way.
    pub stands_in: bool,
}

/// The amounts of a request, for the whole job.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Size {
    pub cores: u32,
    pub nodes: u32,
    pub gpus: u32,
    pub memory: Option<Bytes>,
    pub time_limit: Option<Seconds>,
}

impl Size {
    /// What it holds, for however long.
    pub fn amounts(self) -> Self {
        Self { time_limit: None, ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Request {
    pub dialect: Dialect,
    /// As the scheduler counts them: a hyperthread may be one.
    pub cores: u32,
    /// The cores asked for, where the records tell them from the cores given.
    pub cores_asked: Option<u32>,
    /// It named none, and has those that the site gives such jobs.
    pub cores_by_default: bool,
    pub nodes: u32,
    /// The processes that the scheduler started at once. `None` if it ran no parallel step.
    pub ranks: Option<u32>,
    /// A MIG slice counts as one.
    pub gpus: Option<u32>,
    pub gpu_parts: GpuParts,
    /// The model that was asked for. Empty for any.
    pub gpu_model: CompactString,
    /// The GPUs are an amount for each core, so neither can change alone.
    pub gpus_follow_cores: bool,
    /// It asks for nodes of different sizes, which totals cannot describe.
    pub has_unlike_parts: bool,
    pub memory: Option<Bytes>,
    pub memory_request: MemoryRequest,
    /// Its scheduler takes peaks from the processes themselves, so they never hold file cache.
    pub peak_is_resident: bool,
    pub time_limit: Option<Seconds>,
    /// The scheduler chose the limit from a range, to fit a gap.
    pub time_limit_is_fitted: bool,
    /// Grid Engine's parallel environment, else empty.
    pub parallel_env: CompactString,
    /// What the records quote of the user's own words. Only its scheduler reads it.
    pub typed: CompactString,
}

impl Request {
    pub fn gpu_count(&self) -> u32 {
        self.gpus.unwrap_or(0)
    }

    /// Whether it holds a GPU, or any part of one.
    #[inline]
    pub fn is_a_gpu_job(&self) -> bool {
        self.gpu_count() > 0 || !self.gpu_parts.is_empty()
    }

    /// Whether what it holds of GPUs is less than whole cards.
    pub fn holds_parts_of_gpus(&self) -> bool {
        !self.gpu_parts.is_empty() || slice_part(&self.gpu_model).is_some()
    }

    pub fn node_count(&self) -> u32 {
        self.nodes.max(1)
    }

    /// A script that starts no parallel step is one rank.
    pub fn rank_count(&self) -> u32 {
        self.ranks.unwrap_or(1).max(1)
    }

    /// The cores of each rank.
    pub fn threads(&self) -> u32 {
        (self.cores / self.rank_count()).max(1)
    }

    pub fn gib(&self) -> f64 {
        self.memory.map_or(0.0, Bytes::gib)
    }

    pub fn size(&self) -> Size {
        Size {
            cores: self.cores,
            nodes: self.nodes,
            gpus: self.gpu_count(),
            memory: self.memory,
            time_limit: self.time_limit,
        }
    }

    /// How many times the written memory figure is counted. Where the records do not show how it
    /// was written, advice writes it for each node.
    pub fn memory_parts(&self) -> u32 {
        match self.memory_request.per {
            Some(Per::Job) => 1,
            Some(Per::Node) | None => self.node_count(),
            Some(Per::Core) => self.cores.max(1),
            Some(Per::Rank) => self.rank_count(),
            Some(Per::Gpu) => self.gpu_count().max(1),
        }
    }

    /// The memory figure as it is written.
    pub fn written_memory(&self) -> Option<Bytes> {
        Some(Bytes(self.memory?.0.div_ceil(self.memory_parts().into())))
    }
}
