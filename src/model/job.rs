//! One run of one job, the same for every scheduler. Unknown is `None`, never zero.

use std::borrow::Cow;

use compact_str::CompactString;

use super::gpu::{IDLE_PERCENT, PLAINLY_BUSY};
use super::{Bytes, Seconds, SharedRequest, Timestamp, named};

named! {
    /// How a run ended, or that it has not.
    #[derive(Default)]
    State {
        #[default]
        Completed = "completed",
        Failed = "failed",
        Cancelled = "cancelled",
        Timeout = "timeout",
        OutOfMemory = "out-of-memory",
        NodeFailure = "node-failure",
        Preempted = "preempted",
        Requeued = "requeued",
        Resized = "resized",
        /// Cancelled while waiting, or the launch failed.
        NeverStarted = "never-started",
        Pending = "pending",
        Running = "running",
    }
}

/// How a run's script ended.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Exit {
    /// Below 0 it is PBS's own, for what the server did to the job.
    Code(i32),
    Signal(u8),
}

impl Exit {
    /// A signal counts if there was one.
    pub fn of(code: u64, signal: u64) -> Option<Self> {
        match signal {
            0 => code.try_into().ok().map(Self::Code),
            _ => signal.try_into().ok().map(Self::Signal),
        }
    }
}

/// Why a reader distrusts a run's usage figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// A wrapped counter or a negative amount.
    Impossible,
    /// Some of its steps or tasks are not in the records.
    PartsMissing,
    /// It gave nodes back, and the record shows all that it began with.
    Resized,
    /// The site records what was reserved as if it had been used.
    ReservedUsage,
    /// A step was killed at a memory limit of its own, so the work was not done.
    StepOutOfMemory,
    /// Its records stand where the name of the job before it could have written them.
    MayBeForged,
}

/// Whether usage covers every host of the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spread {
    /// It ran on one host, or the records show that several were measured.
    #[default]
    Measured,
    /// Processes on other hosts may have escaped accounting. `one_host` is how many of the cores
    /// the measured host may have had.
    Unproven { one_host: u32 },
}

/// How an array index joins a job's id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TaskStyle {
    /// `12.3`
    #[default]
    Dot,
    /// `12[3]`
    Brackets,
}

/// The value of a site resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Size(Bytes),
    Whole(u64),
    Number(f64),
    Text(String),
}

impl Value {
    /// Reads a number, a size with a unit, or else text.
    pub fn parse(text: &str) -> Self {
        if let Some(whole) = super::text::whole(text) {
            return Self::Whole(whole);
        }
        super::text::decimal(text)
            .map(Self::from)
            .or_else(|| Bytes::parse(text, Bytes(1)).map(Self::Size))
            .unwrap_or_else(|| Self::Text(text.to_owned()))
    }

    /// Sizes count in GiB.
    pub fn quantity(&self) -> Option<f64> {
        match self {
            Self::Size(size) => Some(size.gib()),
            Self::Whole(whole) => Some(*whole as f64),
            Self::Number(number) => Some(*number),
            Self::Text(_) => None,
        }
    }
}

impl From<f64> for Value {
    fn from(number: f64) -> Self {
        let exact = number.fract() == 0.0 && (0.0..1e15).contains(&number);
        if exact { Self::Whole(number as u64) } else { Self::Number(number) }
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Size(size) => size.fmt(f),
            Self::Whole(whole) => whole.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

/// Something that a site counts beside cores, memory and GPUs.
#[derive(Clone, Debug, PartialEq)]
pub struct Resource {
    pub name: String,
    pub requested: Option<Value>,
    pub used: Option<Value>,
}

/// A run. Its text is borrowed from the block of log that it was read from.
#[derive(Clone, Debug)]
pub struct Job<'a> {
    /// The cluster that the record itself names, else empty.
    pub cluster: &'a str,
    /// Without `task`; see [`Job::full_id`].
    pub id: Cow<'a, str>,
    /// The array index, where the records keep it apart from the id.
    pub task: &'a str,
    pub task_style: TaskStyle,
    pub array_index: Option<u32>,
    /// Empty where the records do not say, as are the other names.
    pub user: &'a str,
    pub account: &'a str,
    pub partition: &'a str,
    pub qos: &'a str,
    pub name: Cow<'a, str>,
    /// The name stands for a program just as it is, digits and all.
    pub name_is_exact: bool,
    /// The command that submitted it, and the user's comment on it.
    pub submit_line: &'a str,
    pub comment: &'a str,
    /// A host list.
    pub hosts: Cow<'a, str>,
    pub state: State,
    pub exit: Option<Exit>,
    pub submit: Option<Timestamp>,
    pub start: Timestamp,
    pub end: Timestamp,
    /// Without time suspended, where that is recorded.
    pub elapsed: Seconds,
    pub request: SharedRequest,
    pub cpu_seconds: Option<f64>,
    /// It was killed, and that figure may lack the time of the programs that were running then.
    pub cpu_may_be_lost: bool,
    /// The most memory resident at once, over all hosts.
    pub memory_peak: Option<Bytes>,
    /// What it needed if it kept files in memory that no peak shows, where that is more.
    pub memory_with_files: Option<Bytes>,
    /// A monitor's figure without file cache, where `memory_peak` may have that in it.
    pub resident_peak: Option<Bytes>,
    /// An upper bound for any one host of a run on several.
    pub host_peak: Option<Bytes>,
    pub address_space_peak: Option<Bytes>,
    /// The model that it was given.
    pub gpu_type: &'a str,
    /// From 0 to 1, averaged over its GPUs.
    pub gpu_use: Option<f64>,
    /// How many of its GPUs read idle throughout, where each has a reading.
    pub idle_gpus: u32,
    /// The most GPUs' worth of use that any source has shown.
    pub busy_gpus_seen: f64,
    /// Two sources contradict each other, so it has no `gpu_use`.
    pub gpu_use_is_disputed: bool,
    /// For how long all its GPUs read busy, and showed no sign of work.
    pub gpu_spin: Seconds,
    /// The most used on one GPU.
    pub gpu_memory_peak: Option<Bytes>,
    /// What all those that worked had in use.
    pub gpu_memory_in_all: Option<Bytes>,
    pub energy_joules: Option<f64>,
    pub spread: Spread,
    pub doubt: Option<Doubt>,
    /// Filled only when the reader is asked for them.
    pub resources: Vec<Resource>,
}

impl Default for Job<'_> {
    fn default() -> Self {
        Self::holding(SharedRequest::default())
    }
}

impl Job<'_> {
    /// More than any machine has. A larger count is garbage.
    pub const MOST_CORES: u64 = 100_000_000;
    const MOST_RESOURCES: usize = 256;

    /// A run of which nothing else is known yet.
    #[inline(always)]
    pub fn holding(request: SharedRequest) -> Self {
        Self {
            cluster: "",
            id: "".into(),
            task: "",
            task_style: TaskStyle::Dot,
            array_index: None,
            user: "",
            account: "",
            partition: "",
            qos: "",
            name: "".into(),
            name_is_exact: false,
            submit_line: "",
            comment: "",
            hosts: "".into(),
            state: State::Completed,
            exit: None,
            submit: None,
            start: 0,
            end: 0,
            elapsed: Seconds(0),
            request,
            cpu_seconds: None,
            cpu_may_be_lost: false,
            memory_peak: None,
            memory_with_files: None,
            resident_peak: None,
            host_peak: None,
            address_space_peak: None,
            gpu_type: "",
            gpu_use: None,
            idle_gpus: 0,
            busy_gpus_seen: 0.0,
            gpu_use_is_disputed: false,
            gpu_spin: Seconds(0),
            gpu_memory_peak: None,
            gpu_memory_in_all: None,
            energy_joules: None,
            spread: Spread::Measured,
            doubt: None,
            resources: Vec::new(),
        }
    }

    /// As the scheduler writes it.
    pub fn full_id(&self) -> CompactString {
        self.id_parts().into_iter().collect()
    }

    /// What [`Job::full_id`] is made of.
    #[inline(always)]
    pub fn id_parts(&self) -> [&str; 4] {
        match (self.task, self.task_style) {
            ("", _) => [&self.id, "", "", ""],
            (task, TaskStyle::Brackets) => [&self.id, "[", task, "]"],
            (task, TaskStyle::Dot) => [&self.id, ".", task, ""],
        }
    }

    pub fn core_hours(&self) -> f64 {
        f64::from(self.request.cores) * self.elapsed.hours()
    }

    pub fn busy_cores(&self) -> Option<f64> {
        self.cpu_seconds.filter(|_| self.elapsed.0 > 0).map(|cpu| cpu / self.elapsed.as_f64())
    }

    pub fn wait(&self) -> Option<Seconds> {
        // Slurm stamps a resized job as submitted after it started.
        Seconds::checked((self.start - self.submit?).max(0) as f64)
    }

    pub fn is_finished(&self) -> bool {
        !matches!(self.state, State::NeverStarted | State::Pending | State::Running)
    }

    /// Takes a monitor's average for each of its GPUs. If the monitor has GPUs idle that another
    /// source saw at work, it may be watching a neighbour's, and neither is believed.
    pub fn take_gpu_readings(&mut self, percents: &[f64]) {
        let idle = percents.iter().filter(|percent| **percent < IDLE_PERCENT).count();
        let (all, busy) = (percents.len() as f64, percents.iter().sum::<f64>() / 100.0);
        self.gpu_use_is_disputed |=
            idle > 0 && self.busy_gpus_seen >= all - idle as f64 + PLAINLY_BUSY;
        self.busy_gpus_seen = self.busy_gpus_seen.max(busy);
        (self.gpu_use, self.idle_gpus) =
            if self.gpu_use_is_disputed { (None, 0) } else { (Some(busy / all), idle as u32) };
    }

    pub fn resource(&self, name: &str) -> Option<&Resource> {
        self.resources.iter().find(|resource| resource.name == name)
    }

    /// What a resource was during the run: as reported, or else as asked for.
    pub fn resource_value(&self, name: &str) -> Option<&Value> {
        self.resource(name).and_then(|found| found.used.as_ref().or(found.requested.as_ref()))
    }

    /// Records a request for a site resource, a use of it, or both.
    pub fn add_resource(&mut self, name: &str, requested: Option<Value>, used: Option<Value>) {
        if let Some(known) = self.resources.iter_mut().find(|resource| resource.name == name) {
            known.requested = known.requested.take().or(requested);
            known.used = used.or(known.used.take());
        } else if self.resources.len() < Self::MOST_RESOURCES && !name.is_empty() {
            self.resources.push(Resource { name: name.to_owned(), requested, used });
        }
    }
}
