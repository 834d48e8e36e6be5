//! What is listed of a cluster: the sizes of its nodes, its limits, and how it measures memory.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::gpu::{self, GpuParts, slice_part};
use super::{ByName, Bytes, Job, Limits, Peaks, Policies, Request, hostlist};

/// Whether a node runs several jobs at once.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub enum Sharing {
    #[default]
    Usual,
    OnlyIfAsked,
    Never,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NodeSize {
    /// As the scheduler counts them.
    pub cpus: u32,
    /// How many of those make one physical core; 0 means 1.
    pub threads_per_core: u32,
    pub memory: Option<Bytes>,
    /// Cards, however they are divided.
    pub gpus: u32,
    pub gpu_type: String,
    pub gpu_parts: GpuParts,
    /// Some of its cards are cut into MIG slices.
    pub has_slices: bool,
    pub sharing: Sharing,
}

#[derive(Clone, Debug)]
struct Node {
    /// Apart, as few runs need it and every run looks its node up.
    size: Box<NodeSize>,
    /// Of a run on this node only, as most are.
    alone: Placement,
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    nodes: ByName<Node>,
    /// The first of their names, to show how they are spelt.
    first_name: Option<String>,
    pub partitions: HashMap<String, Limits>,
    /// What holds wherever a partition says nothing else.
    pub everywhere: Limits,
    pub policies: Policies,
    pub peaks: Peaks,
}

/// The nodes of one run, added up.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Placement {
    pub nodes: u32,
    pub cpus: u32,
    pub threads_per_core: u32,
    /// `None` unless every node's is known.
    pub memory: Option<Bytes>,
    pub gpus: u32,
    /// How many of the nodes have GPUs.
    pub gpu_nodes: u32,
    pub gpu_parts: GpuParts,
    pub has_slices: bool,
    /// That of the node that is shared least.
    pub sharing: Sharing,
}

/// The cards that a job holds: less than one for a part. `None` for shards on nodes not known to have any.
#[inline]
pub fn cards_held(request: &Request, nodes: Option<Placement>, model: &str) -> Option<f64> {
    if request.gpu_parts.is_empty() || request.gpu_count() > 0 {
        return Some(f64::from(request.gpu_count()) * slice_part(model).unwrap_or(1.0));
    }
    let nodes = nodes?;
    Some(request.gpu_parts.part_of(nodes.gpu_parts)? * f64::from(nodes.gpus))
}

impl Placement {
    fn of(size: &NodeSize) -> Self {
        let &NodeSize { cpus, threads_per_core, memory, gpus, gpu_parts, has_slices, .. } = size;
        let (gpu_nodes, sharing) = (u32::from(gpus > 0), size.sharing);
        Self {
            nodes: 1,
            cpus,
            threads_per_core,
            memory,
            gpus,
            gpu_nodes,
            gpu_parts,
            has_slices,
            sharing,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            nodes: self.nodes + other.nodes,
            cpus: self.cpus.saturating_add(other.cpus),
            threads_per_core: self.threads_per_core.max(other.threads_per_core),
            memory: self.memory.zip(other.memory).map(|(a, b)| Bytes(a.0.saturating_add(b.0))),
            gpus: self.gpus.saturating_add(other.gpus),
            gpu_nodes: self.gpu_nodes + other.gpu_nodes,
            gpu_parts: self.gpu_parts.plus(other.gpu_parts),
            has_slices: self.has_slices || other.has_slices,
            sharing: self.sharing.max(other.sharing),
        }
    }

    /// The same kind of node, so many times.
    pub fn resized(&self, nodes: u32) -> Self {
        let scale = |total: u32| (total / self.nodes.max(1)).saturating_mul(nodes);
        Self {
            nodes,
            cpus: scale(self.cpus),
            threads_per_core: self.threads_per_core,
            memory: self.memory.map(|total| {
                Bytes((total.0 / u64::from(self.nodes.max(1))).saturating_mul(nodes.into()))
            }),
            gpus: scale(self.gpus),
            gpu_nodes: scale(self.gpu_nodes),
            gpu_parts: GpuParts {
                shards: scale(self.gpu_parts.shards),
                mps: scale(self.gpu_parts.mps),
            },
            has_slices: self.has_slices,
            sharing: self.sharing,
        }
    }

    /// The memory that comes with one physical core.
    pub fn memory_per_core(&self) -> Option<Bytes> {
        let cores = self.cpus / self.threads_per_core.max(1);
        self.memory?.0.checked_div(cores.into()).and_then(|share| Bytes(share).nonzero())
    }
}

/// Logs and listings disagree on whether a host has its domain, so neither is looked up with one.
fn short(host: &str) -> &str {
    let numeric = host.starts_with(|c: char| c.is_ascii_digit());
    match host.bytes().position(|byte| byte == b'.') {
        Some(dot) if !numeric => &host[..dot],
        _ => host,
    }
}

impl Inventory {
    pub fn add(&mut self, host: &str, mut size: NodeSize) {
        // A listing that names only one model counts slices as GPUs.
        if !size.has_slices && slice_part(&size.gpu_type).is_some() {
            (size.gpus, size.has_slices) =
                (gpu::cards([(size.gpu_type.as_str(), size.gpus)]), true);
        }
        if size.cpus > 0 {
            self.nodes.insert(short(host), Node { alone: Placement::of(&size), size: size.into() });
            self.note_name(short(host));
        }
    }

    fn note_name(&mut self, name: &str) {
        if self.first_name().is_none_or(|first| name < first) {
            self.first_name = Some(name.to_owned());
        }
    }

    pub fn first_name(&self) -> Option<&str> {
        self.first_name.as_deref()
    }

    /// Takes in everything from `other`, which wins where both know a name.
    pub fn absorb(&mut self, other: Self) {
        other.first_name().into_iter().for_each(|name| self.note_name(name));
        self.nodes.absorb(other.nodes);
        for (name, limits) in other.partitions {
            self.add_limits(Some(&name), limits);
        }
        self.add_limits(None, other.everywhere);
        self.policies.absorb(other.policies);
        self.peaks = other.peaks.or(self.peaks);
    }

    /// Those of a partition or, given none, of the whole cluster. They win over what was known.
    pub fn add_limits(&mut self, partition: Option<&str>, limits: Limits) {
        let known = match partition {
            Some(name) => self.partitions.entry(name.to_owned()).or_default(),
            None => &mut self.everywhere,
        };
        *known = limits.or(known);
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty() && self.partitions.is_empty() && self.everywhere == Limits::default()
    }

    pub fn limits(&self, partition: &str) -> Limits {
        self.partitions.get(partition).map_or(self.everywhere, |own| own.or(&self.everywhere))
    }

    pub fn node(&self, host: &str) -> Option<&NodeSize> {
        self.nodes.get(short(host)).map(|node| &*node.size)
    }

    /// Each size, with the names of its nodes.
    pub fn nodes_by_size(&self) -> Vec<(NodeSize, Vec<String>)> {
        let mut sizes = Vec::<(NodeSize, Vec<String>)>::new();
        for (name, node) in self.nodes.iter() {
            match sizes.iter_mut().find(|(size, _)| *size == *node.size) {
                Some((_, names)) => names.push(name),
                None => sizes.push(((*node.size).clone(), vec![name])),
            }
        }
        sizes
    }

    /// Whether any node keeps other jobs off unasked.
    pub fn has_exclusive_nodes(&self) -> bool {
        self.nodes.values().any(|node| node.size.sharing != Sharing::Usual)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.values().count()
    }

    pub fn gpu_node_count(&self) -> usize {
        self.nodes.values().filter(|node| node.size.gpus > 0).count()
    }

    /// `None` unless every host of the run is known.
    #[inline(always)]
    pub fn place(&self, job: &Job) -> Option<Placement> {
        if self.nodes.is_empty() {
            return None;
        }
        match self.nodes.get(&job.hosts) {
            Some(only) => Some(only.alone),
            None => self.place_on_several(job),
        }
    }

    #[inline(never)]
    fn place_on_several(&self, job: &Job) -> Option<Placement> {
        let mut sum = Some(Placement { memory: Some(Bytes(0)), ..Placement::default() });
        let add = |host: &str| {
            sum = sum.zip(self.node(host)).map(|(sum, size)| sum.plus(Placement::of(size)));
        };
        hostlist::each(&job.hosts, add).ok()?;
        sum.filter(|sum| sum.nodes > 0)
    }

    /// The GPU model of a run: as recorded, or else that of its first node.
    pub fn gpu_type<'a>(&'a self, job: &Job<'a>) -> &'a str {
        let mut found = job.gpu_type;
        if let Some(only) = self.nodes.get(&job.hosts).filter(|_| found.is_empty()) {
            return &only.size.gpu_type;
        }
        if found.is_empty() && !self.nodes.is_empty() {
            let _ = hostlist::each(&job.hosts, |host| {
                if let Some(size) = self.node(host).filter(|_| found.is_empty()) {
                    found = &size.gpu_type;
                }
            });
        }
        found
    }
}
