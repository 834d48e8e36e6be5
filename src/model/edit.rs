//! A change to a request, in no scheduler's syntax.

use serde::{Deserialize, Serialize};

use super::{Bytes, Request, Seconds, named};

/// A smaller cut, of anything, is not worth anyone's risk.
pub const LARGEST_PART_KEPT: f64 = 0.8;

named! {
    /// How much history stands behind a memory figure.
    Firmness { Provisional = "provisional", Firm = "firm" }
}

/// Array indices at even steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Indices {
    pub first: u32,
    pub last: u32,
    pub step: u32,
}

impl Indices {
    pub fn count(self) -> u32 {
        self.last.saturating_sub(self.first) / self.step.max(1) + 1
    }

    /// The fewest runs, taken from the left, that cover sorted and distinct indices.
    pub fn covering(sorted: &[u32]) -> Vec<Self> {
        let mut runs = Vec::<Self>::new();
        for &index in sorted {
            match runs.last_mut() {
                Some(run) if run.first == run.last => {
                    run.step = index - run.first;
                    run.last = index;
                }
                Some(run) if index - run.last == run.step => run.last = index,
                _ => runs.push(Self { first: index, last: index, step: 1 }),
            }
        }
        runs
    }
}

/// Several tasks run in turn in each job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub tasks_a_job: u32,
    /// The tasks to run. Jobs that were no array are numbered from 1.
    pub indices: Vec<Indices>,
    pub was_an_array: bool,
}

impl Bundle {
    pub fn tasks(&self) -> u32 {
        self.indices.iter().fold(0, |sum, run| sum.saturating_add(run.count()))
    }

    pub fn jobs(&self) -> u32 {
        self.tasks().div_ceil(self.tasks_a_job.max(1))
    }
}

/// An amount of a site resource.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResourceAmount {
    pub name: String,
    /// In GiB if it is a size.
    pub amount: u64,
    pub is_size: bool,
}

impl ResourceAmount {
    /// With `gib` after it if it is a size.
    pub fn written(&self, gib: &str) -> String {
        format!("{}{}", self.amount, if self.is_size { gib } else { "" })
    }
}

/// The parts of a request to replace. Amounts are for the whole job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Edit {
    pub cores: Option<u32>,
    /// Set only when there are to be fewer.
    pub ranks: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub gpu_model: Option<String>,
    pub memory: Option<Bytes>,
    /// Set when `memory` is a cut, rather than the present amount restated or raised.
    pub firmness: Option<Firmness>,
    /// Set when `memory` is a tight figure, which is safe only because a workflow tool tries again
    /// with this much.
    pub memory_on_retry: Option<Bytes>,
    pub time_limit: Option<Seconds>,
    pub bundle: Option<Bundle>,
    pub resource: Option<ResourceAmount>,
    /// The job held whole nodes, perhaps by asking for them, and is no longer to.
    pub leaves_whole_nodes: bool,
}

impl Edit {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn reshapes(&self) -> bool {
        self.cores.is_some() || self.ranks.is_some() || self.nodes.is_some()
    }

    pub fn changes_gpus(&self) -> bool {
        self.gpus.is_some() || self.gpu_model.is_some()
    }

    /// The request as it is after this edit.
    pub fn applied_to(&self, request: &Request) -> Request {
        let mut edited = request.clone();
        edited.cores = self.cores.unwrap_or(request.cores);
        edited.cores_asked = self.cores.or(request.cores_asked);
        edited.ranks = self.ranks.or(request.ranks);
        edited.nodes = self.nodes.unwrap_or(request.nodes);
        edited.gpus = self.gpus.or(request.gpus);
        edited.memory = self.memory.or(request.memory);
        edited.time_limit = self.time_limit.or(request.time_limit);
        if let Some(model) = &self.gpu_model {
            edited.gpu_model = model.into();
        }
        edited
    }
}
