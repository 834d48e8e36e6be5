//! What a week's jobs show of their cluster, beyond any one user.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::{Bytes, Dialect, Placement, Seconds, Size};

/// How many people must share a time limit before it is taken for a default.
const USERS_OF_A_DEFAULT: usize = 3;

/// The smallest few hashes of some users' names. The more users there are, the smaller those get.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SomeUsers(Vec<u32>);

impl SomeUsers {
    const KEPT: usize = 64;

    pub fn add(&mut self, user: &str) {
        self.add_hash(foldhash::quality::FixedState::default().hash_one(user) as u32);
    }

    fn add_hash(&mut self, hash: u32) {
        if let Err(place @ ..Self::KEPT) = self.0.binary_search(&hash) {
            self.0.insert(place, hash);
            self.0.truncate(Self::KEPT);
        }
    }

    fn merge(&mut self, other: &Self) {
        other.0.iter().for_each(|hash| self.add_hash(*hash));
    }

    /// With the same rank, or nearly, and no name's hash.
    fn naming_nobody(&mut self) {
        let (count, largest) = self.rank();
        self.0 = (0..count as u32).collect();
        if let Some(last) = self.0.get_mut(Self::KEPT - 1) {
            *last = !largest | 0xf_ffff;
        }
    }

    /// Greater for more users.
    fn rank(&self) -> (usize, u32) {
        (self.0.len(), self.0.get(Self::KEPT - 1).map_or(0, |largest| !largest))
    }
}

/// The most that some jobs were given.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Accepted {
    pub time_limit: Option<Seconds>,
    pub memory: Option<Bytes>,
}

impl Accepted {
    pub fn add(&mut self, size: Size) {
        self.merge(Self { time_limit: size.time_limit, memory: size.memory });
    }

    fn merge(&mut self, other: Self) {
        self.time_limit = self.time_limit.max(other.time_limit);
        self.memory = self.memory.max(other.memory);
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ObservedPartition {
    pub records_gpus: bool,
    /// Some job held part of a node, so the site does not give whole nodes.
    pub shares_nodes: bool,
    /// Who had each limit that is round enough for a default.
    pub time_limits: BTreeMap<Seconds, SomeUsers>,
    /// By QOS.
    pub accepted: BTreeMap<CompactString, Accepted>,
}

impl ObservedPartition {
    /// The limit that most people have, if several do: a default looks just like a choice.
    pub fn likely_default_limit(&self) -> Option<Seconds> {
        let (limit, users) = self.time_limits.iter().max_by_key(|(_, users)| users.rank())?;
        (users.0.len() >= USERS_OF_A_DEFAULT).then_some(*limit)
    }

    fn merge(&mut self, other: &Self) {
        self.records_gpus |= other.records_gpus;
        self.shares_nodes |= other.shares_nodes;
        for (limit, theirs) in &other.time_limits {
            self.time_limits.entry(*limit).or_default().merge(theirs);
        }
        for (qos, theirs) in &other.accepted {
            self.accepted.entry(qos.clone()).or_default().merge(*theirs);
        }
    }
}

/// A model or, where none is named, a kind of node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct GpuKind(CompactString, Option<Placement>);

impl GpuKind {
    pub fn of(model: &str, nodes: Option<Placement>) -> Self {
        let node = if model.is_empty() { nodes.map(|on| on.resized(1)) } else { None };
        Self(model.into(), node)
    }
}

/// Each flag says that some job was so.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observed {
    pub dialect: Dialect,
    pub partitions: foldhash::HashMap<CompactString, ObservedPartition>,
    /// The kinds of GPU on which some job read above zero.
    pub reporting_gpus: BTreeSet<GpuKind>,
    /// The kinds of node on which some job recorded a GPU.
    pub nodes_recording_gpus: BTreeSet<Placement>,
    pub on_known_nodes: bool,
    pub on_known_memory: bool,
    pub on_unknown_memory: bool,
    pub on_gpu_nodes: bool,
    pub has_time_limit: bool,
    pub has_gpu_memory: bool,
    pub has_gpu_parts: bool,
    pub has_disputed_gpu_use: bool,
    /// It held GPUs and was judged, and has no reading of them.
    pub has_unread_gpus: bool,
    pub has_resource_use: bool,
    /// It completed with a peak that filled its request, and may be file cache.
    pub has_full_peak: bool,
    /// Who asked for memory in the usual way, and who only for something that may stand in for it.
    pub asked_for_memory: SomeUsers,
    pub asked_for_a_stand_in: SomeUsers,
}

impl Observed {
    pub fn merge(&mut self, other: &Self) {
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
        self.has_disputed_gpu_use |= other.has_disputed_gpu_use;
        self.has_unread_gpus |= other.has_unread_gpus;
        self.has_resource_use |= other.has_resource_use;
        self.has_full_peak |= other.has_full_peak;
        self.asked_for_memory.merge(&other.asked_for_memory);
        self.asked_for_a_stand_in.merge(&other.asked_for_a_stand_in);
    }

    /// To be published.
    pub fn naming_nobody(mut self) -> Self {
        let by_limit = self.partitions.values_mut().flat_map(|it| it.time_limits.values_mut());
        let by_memory = [&mut self.asked_for_memory, &mut self.asked_for_a_stand_in];
        by_limit.chain(by_memory).for_each(SomeUsers::naming_nobody);
        self
    }

    /// Whether such as Torque's `vmem` is what reserves memory here. People are counted and not
    /// jobs, so that nobody's flood of jobs changes how the others' are read.
    pub fn stand_ins_reserve(&self) -> bool {
        self.asked_for_a_stand_in.rank() >= self.asked_for_memory.rank()
    }

    /// Whether a zero from such a GPU can be believed.
    pub fn gpu_reports(&self, model: &str, nodes: Option<Placement>) -> bool {
        self.reporting_gpus.contains(&GpuKind::of(model, nodes))
    }

    pub fn any_gpu_reports(&self) -> bool {
        !self.reporting_gpus.is_empty()
    }

    pub fn records_gpus_on(&self, nodes: &Placement) -> bool {
        self.nodes_recording_gpus.contains(&nodes.resized(1))
    }

    pub fn accepted(&self, partition: &str, qos: &str) -> Accepted {
        let seen = self.partitions.get(partition).and_then(|seen| seen.accepted.get(qos));
        seen.copied().unwrap_or_default()
    }

    /// Whether a job under another QOS had a longer limit than any under this one.
    pub fn gave_others_longer(&self, partition: &str, qos: &str) -> bool {
        let own = self.accepted(partition, qos).time_limit;
        let mut all =
            self.partitions.get(partition).into_iter().flat_map(|it| it.accepted.values());
        all.any(|other| other.time_limit > own)
    }
}
