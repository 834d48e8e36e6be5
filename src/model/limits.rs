//! What a site gives a job that does not say, and the most that it allows.

use super::{Bytes, Seconds};

/// The memory of a job that asks for none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DefaultMemory {
    PerNode(Bytes),
    PerCore(Bytes),
    WholeNode,
}

/// Those of one partition. `None` is unknown, or no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Limits {
    /// Whether the site is known to give every job whole nodes.
    pub whole_nodes: bool,
    /// How many jobs the site puts on one core, where that is more than one.
    pub jobs_per_core: Option<u32>,
    pub default_time_limit: Option<Seconds>,
    pub longest_time_limit: Option<Seconds>,
    pub default_memory: Option<DefaultMemory>,
    pub default_memory_per_gpu: Option<Bytes>,
    pub default_cores_per_gpu: Option<u32>,
    /// A job that asks for more is given further cores to cover it.
    pub most_memory_per_core: Option<Bytes>,
    pub most_memory_per_node: Option<Bytes>,
    pub fewest_nodes: Option<u32>,
}

impl Limits {
    /// These, with `other` for whatever they leave open.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            whole_nodes: self.whole_nodes || other.whole_nodes,
            jobs_per_core: self.jobs_per_core.or(other.jobs_per_core),
            default_time_limit: self.default_time_limit.or(other.default_time_limit),
            longest_time_limit: self.longest_time_limit.or(other.longest_time_limit),
            default_memory: self.default_memory.or(other.default_memory),
            default_memory_per_gpu: self.default_memory_per_gpu.or(other.default_memory_per_gpu),
            default_cores_per_gpu: self.default_cores_per_gpu.or(other.default_cores_per_gpu),
            most_memory_per_core: self.most_memory_per_core.or(other.most_memory_per_core),
            most_memory_per_node: self.most_memory_per_node.or(other.most_memory_per_node),
            fewest_nodes: self.fewest_nodes.or(other.fewest_nodes),
        }
    }
}
