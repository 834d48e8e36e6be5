//! What a week's jobs show of their cluster, beyond any one user.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use compact_str::CompactString;

use super::class::GpuReading;
use super::key::JobKey;
use crate::model::{Dialect, Placement, Seconds};

/// How many people must share a time limit before it is taken for a default.
const USERS_OF_A_DEFAULT: usize = 3;
/// No site's default is less round than this.
const ROUND_LIMIT: u32 = 600;

/// The smallest few hashes of some users' names. The more users there are, the smaller those get.
#[derive(Clone, Debug, Default)]
struct SomeUsers(Vec<u32>);

impl SomeUsers {
    const KEPT: usize = 64;

    fn add(&mut self, hash: u32) {
        if let Err(place @ ..Self::KEPT) = self.0.binary_search(&hash) {
            self.0.insert(place, hash);
            self.0.truncate(Self::KEPT);
        }
    }

    /// Greater for more users.
    fn rank(&self) -> (usize, u32) {
        (self.0.len(), self.0.get(Self::KEPT - 1).map_or(0, |largest| !largest))
    }
}

#[derive(Clone, Debug, Default)]
pub struct PartitionFacts {
    pub records_gpus: bool,
    /// Some job held part of a node, so the site does not give whole nodes.
    pub shares_nodes: bool,
    time_limits: BTreeMap<Seconds, SomeUsers>,
}

impl PartitionFacts {
    /// The limit that most people have, if several do: a default looks just like a choice.
    pub fn likely_default_limit(&self) -> Option<Seconds> {
        let (limit, users) = self.time_limits.iter().max_by_key(|(_, users)| users.rank())?;
        (users.0.len() >= USERS_OF_A_DEFAULT).then_some(*limit)
    }

    fn merge(&mut self, other: &Self) {
        self.records_gpus |= other.records_gpus;
        self.shares_nodes |= other.shares_nodes;
        for (limit, theirs) in &other.time_limits {
            let ours = self.time_limits.entry(*limit).or_default();
            theirs.0.iter().for_each(|hash| ours.add(*hash));
        }
    }
}

/// A model or, where none is named, a kind of node.
type GpuKind = (CompactString, Option<Placement>);

fn gpu_kind(model: &str, nodes: Option<Placement>) -> GpuKind {
    (model.into(), nodes.filter(|_| model.is_empty()).map(|on| on.resized(1)))
}

/// Each flag says that some job was so.
#[derive(Clone, Debug, Default)]
pub struct WeekFacts {
    pub dialect: Dialect,
    pub partitions: foldhash::HashMap<CompactString, PartitionFacts>,
    /// The kinds of GPU on which some job read above zero.
    reporting_gpus: BTreeSet<GpuKind>,
    /// The kinds of node on which some job recorded a GPU.
    nodes_recording_gpus: BTreeSet<Placement>,
    pub on_known_nodes: bool,
    pub on_known_memory: bool,
    pub on_unknown_memory: bool,
    pub on_gpu_nodes: bool,
    pub has_time_limit: bool,
    pub has_gpu_memory: bool,
    pub has_gpu_parts: bool,
    pub has_resource_use: bool,
    /// It asked for memory in the usual way, so a request that only stands in for that reserves none.
    pub reserves_memory: bool,
}

impl WeekFacts {
    /// Everything here follows from a group's key, so each group need be noted only once.
    pub(super) fn note(&mut self, user: &str, key: &JobKey) {
        let (request, nodes) = (key.request, key.placement);
        self.dialect = self.dialect.max(request.dialect);
        if key.class.gpu == GpuReading::AboveZero {
            self.reporting_gpus.insert(gpu_kind(key.gpu_type, nodes));
        }
        if let Some(on) = nodes.filter(|on| on.nodes == 1 && request.is_a_gpu_job()) {
            self.nodes_recording_gpus.insert(on);
        }

        let knows_memory = nodes.is_some_and(|on| on.memory_per_core().is_some());
        self.on_known_nodes |= nodes.is_some();
        self.on_known_memory |= knows_memory;
        self.on_unknown_memory |= !knows_memory;
        self.on_gpu_nodes |= nodes.is_some_and(|on| on.gpus > 0);
        self.has_time_limit |= request.time_limit.is_some();
        self.has_gpu_parts |= !request.gpu_parts.is_empty();
        self.has_gpu_memory |= key.class.has_gpu_memory;
        self.has_resource_use |= key.resources.iter().any(Option::is_some);
        self.reserves_memory |= request.memory.is_some() && !request.memory_request.stands_in;

        let partition = self.partitions.entry(key.partition.into()).or_default();
        partition.records_gpus |= request.is_a_gpu_job();
        partition.shares_nodes |= nodes.is_some_and(|on| request.cores < on.cpus);
        if let Some(limit) = request.time_limit.filter(|limit| limit.0 % ROUND_LIMIT == 0) {
            let hash = foldhash::quality::FixedState::default().hash_one(user);
            partition.time_limits.entry(limit).or_default().add(hash as u32);
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        self.dialect = self.dialect.max(other.dialect);
        for (name, theirs) in &other.partitions {
            self.partitions.entry(name.clone()).or_default().merge(theirs);
        }
        self.reporting_gpus.extend(other.reporting_gpus.iter().cloned());
        self.nodes_recording_gpus.extend(&other.nodes_recording_gpus);

        self.on_known_nodes |= other.on_known_nodes;
        self.on_known_memory |= other.on_known_memory;
        self.on_unknown_memory |= other.on_unknown_memory;
        self.on_gpu_nodes |= other.on_gpu_nodes;
        self.has_time_limit |= other.has_time_limit;
        self.has_gpu_parts |= other.has_gpu_parts;
        self.has_gpu_memory |= other.has_gpu_memory;
        self.has_resource_use |= other.has_resource_use;
        self.reserves_memory |= other.reserves_memory;
    }

    /// Whether a zero from such a GPU can be believed.
    pub fn gpu_reports(&self, model: &str, nodes: Option<Placement>) -> bool {
        self.reporting_gpus.contains(&gpu_kind(model, nodes))
    }

    pub fn any_gpu_reports(&self) -> bool {
        !self.reporting_gpus.is_empty()
    }

    pub fn records_gpus_on(&self, nodes: &Placement) -> bool {
        self.nodes_recording_gpus.contains(&nodes.resized(1))
    }
}
