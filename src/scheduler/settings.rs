//! The `[[cluster]]` table.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer};

use crate::model::{Bytes, Seconds, named};

named! {
    Format { Slurm = "slurm", Pbs = "pbs", GridEngine = "gridengine", Lsf = "lsf", Swf = "swf" }
}

named! {
    /// What an amount in a request is multiplied by.
    Scope { Job = "job", Host = "host", Slot = "slot" }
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
    pub whole_node_partitions: Vec<String>,
    pub default_time_limits: BTreeMap<String, TimeLimit>,

    pub slurm_bin: Option<PathBuf>,
    pub slurm_cluster: Option<String>,
    pub slurm_version: Option<String>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub timeout: Option<Seconds>,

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
}

impl ClusterSettings {
    /// What a cluster is recorded as when the site gives it no name.
    pub const UNNAMED: &str = "default";

    pub fn reads_standard_input(&self) -> bool {
        self.files.iter().any(|path| path.as_os_str() == "-")
    }

    /// Whether it is a Slurm cluster with no files to read.
    pub fn asks_slurm(&self) -> bool {
        self.is_live() && self.format.is_none_or(|format| format == Format::Slurm)
    }

    /// Has live queries name this cluster, for a host that can be asked about several.
    pub fn ask_by_name(&mut self) {
        if self.format.is_none_or(|format| format == Format::Slurm) {
            self.slurm_cluster.get_or_insert(self.name.clone());
        }
    }

    /// Whether records come from running `sacct`.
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
