//! The sizes of a cluster's nodes and the limits of its partitions.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{ByName, Bytes, Job, Limits, hostlist};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct NodeSize {
    /// As the scheduler counts them.
    pub cpus: u32,
    /// How many of those make one physical core; 0 means 1.
    pub threads_per_core: u32,
    pub memory: Option<Bytes>,
    pub gpus: u32,
    pub gpu_type: String,
}

#[derive(Clone, Debug, Default)]
pub struct Inventory {
    nodes: ByName<NodeSize>,
    pub partitions: HashMap<String, Limits>,
    /// What holds wherever a partition says nothing else.
    pub everywhere: Limits,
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
}

impl Placement {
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
    pub fn add(&mut self, host: &str, size: NodeSize) {
        if size.cpus > 0 {
            self.nodes.insert(short(host), size);
        }
    }

    /// Takes in everything from `other`, which wins where both know a name.
    pub fn absorb(&mut self, other: Self) {
        self.nodes.absorb(other.nodes);
        for (name, limits) in other.partitions {
            self.add_limits(Some(&name), limits);
        }
        self.add_limits(None, other.everywhere);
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
        self.nodes.get(short(host))
    }

    pub fn node_count(&self) -> usize {
        self.nodes.values().count()
    }

    pub fn gpu_node_count(&self) -> usize {
        self.nodes.values().filter(|size| size.gpus > 0).count()
    }

    /// `None` unless every host of the run is known.
    #[inline(always)]
    pub fn place(&self, job: &Job) -> Option<Placement> {
        if self.nodes.is_empty() {
            return None;
        }
        if let Some(&NodeSize { cpus, threads_per_core, memory, gpus, .. }) =
            self.nodes.get(&job.hosts)
        {
            return Some(Placement {
                nodes: 1,
                cpus,
                threads_per_core,
                memory,
                gpus,
                gpu_nodes: u32::from(gpus > 0),
            });
        }
        self.place_on_several(job)
    }

    #[inline(never)]
    fn place_on_several(&self, job: &Job) -> Option<Placement> {
        let mut sum = Placement { memory: Some(Bytes(0)), ..Placement::default() };
        let mut all_known = true;
        let listed = hostlist::each(&job.hosts, |host| {
            let Some(size) = self.node(host) else {
                all_known = false;
                return;
            };
            sum.nodes += 1;
            sum.cpus = sum.cpus.saturating_add(size.cpus);
            sum.threads_per_core = sum.threads_per_core.max(size.threads_per_core);
            sum.memory = sum.memory.zip(size.memory).map(|(a, b)| Bytes(a.0.saturating_add(b.0)));
            sum.gpus = sum.gpus.saturating_add(size.gpus);
            sum.gpu_nodes += u32::from(size.gpus > 0);
        });
        (listed.is_ok() && all_known && sum.nodes > 0).then_some(sum)
    }

    /// The GPU model of a run: as recorded, or else that of its first node.
    pub fn gpu_type<'a>(&'a self, job: &Job<'a>) -> &'a str {
        let mut found = job.gpu_type;
        if let Some(only) = self.nodes.get(&job.hosts).filter(|_| found.is_empty()) {
            return &only.gpu_type;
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
