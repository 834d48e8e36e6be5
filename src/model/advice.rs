//! What to change, in no scheduler's syntax, and the history that it rests on.

use serde::{Deserialize, Serialize};

use super::{Bytes, Request, Seconds, Week, named};

named! {
    /// How much history stands behind a memory figure.
    Firmness { Provisional = "provisional", Firm = "firm" }
}

/// What a rule makes of a family. Its template has a sentence for each that it uses.
pub type Cause = std::borrow::Cow<'static, str>;

/// The parts of a request to replace. Amounts are for the whole job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Change {
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    #[serde(rename = "mem_bytes")]
    pub memory: Option<Bytes>,
    /// Set when `memory` is a cut, rather than the present amount restated.
    pub firmness: Option<Firmness>,
    #[serde(rename = "time_limit_s")]
    pub time_limit: Option<Seconds>,
    pub gpus: Option<u32>,
    pub gpu_type: Option<String>,
    /// Tasks to run in turn in each job.
    pub bundle: Option<u32>,
    /// A site resource, and the amount to ask for as it is to be written.
    pub resource: Option<(String, String)>,
}

/// One family of a finding.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// The name stem, or `*` where a user's jobs were grouped by request alone.
    pub family: String,
    /// The name of one of its jobs.
    pub name: String,
    pub partition: String,
    pub request: Request<'static>,
    pub jobs: u64,
    pub waste: f64,
    pub cause: Cause,
    /// Everything to change in this family, under all rules, so that the lines are safe together.
    pub change: Change,
    /// What the change would have freed this week, in the finding's unit.
    pub frees: f64,
    /// Whether the scheduler launched several processes, as for MPI.
    pub many_tasks: bool,
    pub most_busy_cores: Option<f64>,
    #[serde(rename = "mem_peak_bytes")]
    pub peak: Option<Bytes>,
    /// The largest peak under this stem in recent weeks, where that is above `peak`.
    #[serde(rename = "earlier_peak_bytes")]
    pub earlier_peak: Option<Bytes>,
    #[serde(rename = "longest_s")]
    pub longest: Seconds,
    #[serde(rename = "gpu_util")]
    pub gpu_use: Option<f64>,
}

/// What is remembered of a family for later advice.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Peak {
    pub stem: String,
    pub cores: u32,
    #[serde(rename = "mem_bytes")]
    pub memory: Option<Bytes>,
    /// The least memory that a request, spread evenly over its nodes, needed.
    #[serde(rename = "peak_bytes")]
    pub peak: Option<Bytes>,
    #[serde(rename = "longest_s")]
    pub longest: Seconds,
    /// Jobs with a peak, and those of them that ran long enough to be judged.
    pub measured_jobs: u32,
    pub judged_jobs: u32,
    pub out_of_memory: bool,
    pub timed_out: bool,
}

/// Figures that a user was given for a stem.
#[derive(Clone, Debug, PartialEq)]
pub struct Advised {
    pub stem: String,
    pub week: Week,
    pub cores: Option<u32>,
    pub memory: Option<Bytes>,
    pub time_limit: Option<Seconds>,
}

named! {
    Shortage { Memory = "memory", Time = "time" }
}

/// A family that followed our advice and then ran short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub family: String,
    pub name: String,
    pub shortage: Shortage,
    pub request: Request<'static>,
    pub many_tasks: bool,
    /// The raised figure.
    pub change: Change,
}

impl Advised {
    /// `None` when the change holds no figure that a later request could be held against.
    pub fn new(stem: &str, week: Week, change: &Change) -> Option<Self> {
        let memory = change.memory.filter(|_| change.firmness.is_some());
        let (cores, time_limit) = (change.cores, change.time_limit);
        (cores.is_some() || memory.is_some() || time_limit.is_some()).then(|| Self {
            stem: stem.to_owned(),
            week,
            cores,
            memory,
            time_limit,
        })
    }
}
