//! The `[[cluster]]` table.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::model::{Bytes, DefaultMemory, Limits, Per, Seconds, named};
use crate::prometheus;

named! {
    Format { Slurm = "slurm", Pbs = "pbs", GridEngine = "gridengine", Lsf = "lsf", Swf = "swf" }
}

named! {
    /// What an amount in a request is multiplied by.
    Scope { Job = "job", Host = "host", Slot = "slot" }
}

impl From<Scope> for Per {
    fn from(scope: Scope) -> Self {
        match scope {
            Scope::Job => Self::Job,
            Scope::Host => Self::Node,
            Scope::Slot => Self::Core,
        }
    }
}

named! {
    /// `LSF_UNIT_FOR_LIMITS`.
    MemoryUnit { Kb = "KB", Mb = "MB", Gb = "GB", Tb = "TB" }
}

impl MemoryUnit {
    pub fn bytes(self) -> Bytes {
        Bytes(1024 << (10 * self as u32))
    }
}

/// Nodes described in the settings.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeSettings {
    pub names: String,
    pub cores: u32,
    #[serde(default, deserialize_with = "Bytes::setting")]
    pub memory: Option<Bytes>,
    #[serde(default)]
    pub gpus: u32,
    #[serde(default)]
    pub gpu_type: String,
    #[serde(default)]
    pub threads_per_core: u32,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub struct TimeLimit(#[serde(deserialize_with = "Seconds::setting")] pub Seconds);

/// A partition's defaults and limits, where no listing gives them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitSettings {
    /// `None` for every partition.
    pub partition: Option<String>,
    #[serde(deserialize_with = "Bytes::setting")]
    default_memory_per_node: Option<Bytes>,
    #[serde(deserialize_with = "Bytes::setting")]
    default_memory_per_core: Option<Bytes>,
    #[serde(deserialize_with = "Bytes::setting")]
    default_memory_per_gpu: Option<Bytes>,
    default_cores_per_gpu: Option<NonZeroU32>,
    #[serde(deserialize_with = "Bytes::setting")]
    max_memory_per_core: Option<Bytes>,
    #[serde(deserialize_with = "Bytes::setting")]
    max_memory_per_node: Option<Bytes>,
    #[serde(deserialize_with = "Seconds::setting")]
    max_time: Option<Seconds>,
    jobs_per_core: Option<NonZeroU32>,
    min_nodes: Option<NonZeroU32>,
}

impl LimitSettings {
    pub fn limits(&self) -> Limits {
        let per_core = self.default_memory_per_core.map(DefaultMemory::PerCore);
        Limits {
            jobs_per_core: self.jobs_per_core.map(u32::from),
            longest_time_limit: self.max_time,
            default_memory: per_core.or(self.default_memory_per_node.map(DefaultMemory::PerNode)),
            default_memory_per_gpu: self.default_memory_per_gpu,
            default_cores_per_gpu: self.default_cores_per_gpu.map(u32::from),
            most_memory_per_core: self.max_memory_per_core,
            most_memory_per_node: self.max_memory_per_node,
            fewest_nodes: self.min_nodes.map(u32::from),
            ..Limits::default()
        }
    }
}

/// A site resource that holds a job's GPU use.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GpuUseSettings {
    pub resource: String,
    /// The reading of one fully busy GPU.
    #[serde(default = "hundred")]
    pub full: f64,
    /// Whether the reading adds up the job's GPUs, rather than averaging them.
    #[serde(default)]
    pub summed: bool,
}

fn hundred() -> f64 {
    100.0
}

/// `config/config.toml` explains each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClusterSettings {
    pub name: String,
    pub format: Option<Format>,
    #[serde(deserialize_with = "one_or_many")]
    pub files: Vec<PathBuf>,
    pub columns: Vec<String>,
    pub read_all: bool,

    #[serde(deserialize_with = "Bytes::setting")]
    pub memory_per_core: Option<Bytes>,
    #[serde(deserialize_with = "one_or_many")]
    pub nodes: Vec<PathBuf>,
    pub node: Vec<NodeSettings>,
    pub charged_by_request: bool,
    pub whole_node_partitions: Vec<String>,
    pub default_time_limits: BTreeMap<String, TimeLimit>,

    pub limits: Vec<LimitSettings>,
    pub slurm_bin: Option<PathBuf>,
    pub slurm_cluster: Option<String>,
    pub slurm_version: Option<String>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub timeout: Option<Seconds>,

    /// `false` keeps `watch` from it.
    pub watch: Option<bool>,
    /// The command that stands for `sstat`. An empty one does without.
    pub sstat: Option<Vec<String>>,
    pub prometheus: Option<prometheus::Settings>,

    pub gpu_resource: Option<String>,
    pub gpu_use: Option<GpuUseSettings>,
    pub gpu_scope: Option<Scope>,
    pub memory_scope: Option<Scope>,
    pub memory_unit: Option<MemoryUnit>,
    pub memory_resources: Vec<String>,
    #[serde(deserialize_with = "Bytes::setting")]
    pub default_memory: Option<Bytes>,
    #[serde(deserialize_with = "one_or_many")]
    pub complexes: Vec<PathBuf>,

    /// Records that name one of these belong to another configured cluster.
    #[serde(skip)]
    pub other_clusters: Vec<String>,
    /// Commands that print listings, for a scheduler found on this host.
    #[serde(skip)]
    pub listing_commands: &'static [&'static [&'static str]],
    /// The user's shell has chosen it, over any other that is installed here.
    #[serde(skip)]
    pub loaded_by_shell: bool,
}

impl ClusterSettings {
    /// What a cluster is recorded as when the site gives it no name.
    pub const UNNAMED: &str = "default";

    pub fn reads_standard_input(&self) -> bool {
        self.files.iter().any(|path| path.as_os_str() == "-")
    }

    pub fn allows(&self, format: Format) -> bool {
        self.format.is_none_or(|chosen| chosen == format)
    }

    /// Has live queries name this cluster, for a host that can be asked about several.
    pub fn ask_by_name(&mut self) {
        if self.allows(Format::Slurm) {
            self.slurm_cluster.get_or_insert(self.name.clone());
        }
    }

    /// What its scheduler's own commands call it.
    pub fn own_name(&self) -> &str {
        self.slurm_cluster.as_ref().unwrap_or(&self.name)
    }

    pub fn has_node_sizes(&self) -> bool {
        !self.nodes.is_empty() || !self.node.is_empty()
    }

    /// Whether records come from asking the scheduler.
    pub fn is_live(&self) -> bool {
        self.files.is_empty()
    }

    pub fn time_limit(&self) -> Seconds {
        self.timeout.unwrap_or(Seconds(1800))
    }
}

fn one_or_many<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<PathBuf>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "expected a path in quotes, or a list of them")]
    enum Paths {
        One(PathBuf),
        Many(Vec<PathBuf>),
    }
    Ok(match Paths::deserialize(input)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}
