//! What a site gives a job that does not say, and the least and the most that it allows.

use serde::{Deserialize, Serialize};

use super::{Bytes, Seconds, Size};

/// The memory of a job that asks for none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DefaultMemory {
    PerJob(Bytes),
    PerNode(Bytes),
    PerCore(Bytes),
    WholeNode,
}

/// Those of one partition, QOS or association. `None` is unknown, or no limit. Amounts are for a
/// whole job, unless their names say otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// Whether the site is known to give every job whole nodes.
    pub whole_nodes: bool,
    /// Whether it gives them to a job that does not ask to share.
    pub whole_nodes_by_default: Option<bool>,
    /// How many jobs the site puts on one core, where that is more than one.
    pub jobs_per_core: Option<u32>,
    pub default_time_limit: Option<Seconds>,
    pub default_memory: Option<DefaultMemory>,
    pub default_memory_per_gpu: Option<Bytes>,
    pub default_cores_per_gpu: Option<u32>,

    pub shortest_time_limit: Option<Seconds>,
    pub fewest_nodes: Option<u32>,
    pub fewest_cores: Option<u32>,
    pub fewest_gpus: Option<u32>,
    pub least_memory: Option<Bytes>,

    pub longest_time_limit: Option<Seconds>,
    /// Cores times the time limit.
    pub most_core_minutes: Option<u64>,
    pub most_cores: Option<u32>,
    pub most_cores_per_node: Option<u32>,
    pub most_gpus_per_node: Option<u32>,
    pub most_memory: Option<Bytes>,
    /// A job that asks for more is given further cores to cover it.
    pub most_memory_per_core: Option<Bytes>,
    pub most_memory_per_node: Option<Bytes>,
}

/// The smaller of two limits, of which either may be absent.
pub fn lower<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

impl Limits {
    /// These, with `other` for whatever they leave open.
    pub fn or(&self, other: &Self) -> Self {
        Self {
            whole_nodes: self.whole_nodes || other.whole_nodes,
            whole_nodes_by_default: self.whole_nodes_by_default.or(other.whole_nodes_by_default),
            jobs_per_core: self.jobs_per_core.or(other.jobs_per_core),
            default_time_limit: self.default_time_limit.or(other.default_time_limit),
            default_memory: self.default_memory.or(other.default_memory),
            default_memory_per_gpu: self.default_memory_per_gpu.or(other.default_memory_per_gpu),
            default_cores_per_gpu: self.default_cores_per_gpu.or(other.default_cores_per_gpu),
            shortest_time_limit: self.shortest_time_limit.or(other.shortest_time_limit),
            fewest_nodes: self.fewest_nodes.or(other.fewest_nodes),
            fewest_cores: self.fewest_cores.or(other.fewest_cores),
            fewest_gpus: self.fewest_gpus.or(other.fewest_gpus),
            least_memory: self.least_memory.or(other.least_memory),
            longest_time_limit: self.longest_time_limit.or(other.longest_time_limit),
            most_core_minutes: self.most_core_minutes.or(other.most_core_minutes),
            most_cores: self.most_cores.or(other.most_cores),
            most_cores_per_node: self.most_cores_per_node.or(other.most_cores_per_node),
            most_gpus_per_node: self.most_gpus_per_node.or(other.most_gpus_per_node),
            most_memory: self.most_memory.or(other.most_memory),
            most_memory_per_core: self.most_memory_per_core.or(other.most_memory_per_core),
            most_memory_per_node: self.most_memory_per_node.or(other.most_memory_per_node),
        }
    }

    /// What a job must keep to where both apply. The defaults are as for [`Self::or`].
    pub fn and(&self, other: &Self) -> Self {
        Self {
            shortest_time_limit: self.shortest_time_limit.max(other.shortest_time_limit),
            fewest_nodes: self.fewest_nodes.max(other.fewest_nodes),
            fewest_cores: self.fewest_cores.max(other.fewest_cores),
            fewest_gpus: self.fewest_gpus.max(other.fewest_gpus),
            least_memory: self.least_memory.max(other.least_memory),
            longest_time_limit: lower(self.longest_time_limit, other.longest_time_limit),
            most_core_minutes: lower(self.most_core_minutes, other.most_core_minutes),
            most_cores: lower(self.most_cores, other.most_cores),
            most_cores_per_node: lower(self.most_cores_per_node, other.most_cores_per_node),
            most_gpus_per_node: lower(self.most_gpus_per_node, other.most_gpus_per_node),
            most_memory: lower(self.most_memory, other.most_memory),
            most_memory_per_core: lower(self.most_memory_per_core, other.most_memory_per_core),
            most_memory_per_node: lower(self.most_memory_per_node, other.most_memory_per_node),
            ..self.or(other)
        }
    }

    /// The longest time limit that a job of so many cores may have.
    pub fn longest_for(&self, cores: u32) -> Option<Seconds> {
        let minutes = self.most_core_minutes.map(|all| all / u64::from(cores.max(1)));
        let by_cores = minutes.and_then(|minutes| Seconds::checked(minutes as f64 * 60.0));
        lower(self.longest_time_limit, by_cores)
    }

    /// The fewest nodes that so many cores and GPUs may be on.
    pub fn fewest_nodes_for(&self, size: Size) -> u32 {
        let to_hold =
            |amount: u32, each: Option<u32>| each.map_or(1, |each| amount.div_ceil(each.max(1)));
        let for_amounts = to_hold(size.cores, self.most_cores_per_node)
            .max(to_hold(size.gpus, self.most_gpus_per_node));
        for_amounts.max(self.fewest_nodes.unwrap_or(1)).max(1)
    }

    /// The most memory that a job on so many nodes may have in all.
    pub fn most_memory_on(&self, nodes: u32) -> Option<Bytes> {
        lower(self.most_memory, self.most_memory_per_node.map(|each| each.times(nodes.into())))
    }
}
