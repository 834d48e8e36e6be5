//! What we say about one family, and why.

use serde::{Deserialize, Serialize};

use super::{
    Advised, Bytes, Edit, Exception, PeakDoubt, Request, ScriptId, Seconds, StepBounds, Week, named,
};

named! {
    /// What a rule makes of a family. Its template has a sentence for each that it gives.
    #[derive(Default)]
    Cause {
        /// One core is busy throughout.
        #[default]
        Serial = "serial",
        /// Less than one core is busy, on average.
        Light = "light",
        Idle = "idle",
        /// Runs ended at their limit or were cancelled with next to nothing busy.
        Stuck = "stuck",
        /// Other runs of the name were parallel, or used their GPUs, and these did not.
        Broke = "broke",
        /// It looks like the job that runs a pipeline, which waits by design.
        Head = "head",
        IdlePool = "idle-pool",
        /// A portal's session was stuck.
        LeftOpen = "left-open",
        Scaling = "scaling",
        Exclusive = "exclusive",
        TimedOut = "timed-out",
        /// No run did the work, so nothing shows what it needs.
        Unfinished = "unfinished",
        Mixed = "mixed",
        Oversized = "oversized",
        AddressSpace = "address-space",
        LargerRuns = "larger-runs",
        NoSafeCut = "no-safe-cut",
        NoGpu = "no-gpu",
        Justified = "justified",
        Cores = "cores",
        Memory = "memory",
        Both = "both",
        MemoryUnproven = "memory-unproven",
        Tiny = "tiny",
        CrashLoop = "crash-loop",
        Unused = "unused",
        TooMany = "too-many",
        /// Some of a job's GPUs read idle throughout.
        SomeIdle = "some-idle",
        Starved = "starved",
        /// Its GPUs read busy, and showed no sign of work.
        Spinning = "spinning",
        LongerRuns = "longer-runs",
        Scattered = "scattered",
        FitsSmaller = "fits-smaller",
        OutOfMemory = "out-of-memory",
        OutOfTime = "out-of-time",
    }
}

impl From<Shortage> for Cause {
    fn from(shortage: Shortage) -> Self {
        match shortage {
            Shortage::Memory => Self::OutOfMemory,
            Shortage::Time => Self::OutOfTime,
        }
    }
}

impl Cause {
    /// Whether the runs show nothing of what the program needs once it works.
    pub fn hides_all_needs(self) -> bool {
        matches!(self, Self::Unused | Self::Spinning)
    }
    /// Whether it lies in what the jobs did, so that no request of ours can have brought it about.
    pub fn is_a_fault(self) -> bool {
        matches!(
            self,
            Self::Stuck
                | Self::LeftOpen
                | Self::Broke
                | Self::Unused
                | Self::Spinning
                | Self::CrashLoop
        )
    }
}

named! {
    /// Why a finding goes to administrators only.
    Caveat {
        ShareAssumed = "share-assumed",
        MemoryAssumed = "memory-assumed",
        HalfFilledNodes = "half-filled-nodes",
        /// Its owner has mended the script since.
        AlreadyChanged = "already-changed",
    }
}

named! {
    /// A setting of the site's that decides what a job holds.
    SiteSetting {
        DefaultMemoryPerNode = "default-memory-per-node",
        DefaultMemoryPerCore = "default-memory-per-core",
        DefaultMemoryPerGpu = "default-memory-per-gpu",
        DefaultCores = "default-cores",
DefaultCoresPerGpu = "default-cores-per-gpu",
        DefaultWholeNodes = "default-whole-nodes",
        DefaultTimeLimit = "default-time-limit",
        MostMemoryPerCore = "most-memory-per-core",
        WholeNodes = "whole-nodes",
        Oversubscription = "oversubscription",
        Minimum = "minimum",
    }
}

impl SiteSetting {
    /// Whether a user could have asked for something else, and so may be told of it.
    pub fn can_be_overridden(self) -> bool {
        self < Self::DefaultTimeLimit
    }
}

/// One family of a finding.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Advice {
    /// The name stem, or `*` where a user's jobs were grouped by request alone.
    pub family: String,
    /// The name of one of its jobs.
    pub name: String,
    pub has_several_names: bool,
    pub partition: String,
    pub request: Request,
    /// The wasteful ones, of `family_jobs`.
    pub jobs: u64,
    pub family_jobs: u64,
    /// How many of the wasteful ones the cause is true of.
    pub affected_jobs: u64,
    pub waste: f64,
    pub cause: Cause,
    /// The default that the wasted amount equals.
    pub default: Option<SiteSetting>,
    /// Everything to change in this family, under all rules, so that the lines are safe together.
    pub edit: Edit,
    /// What the edit would have freed this week, in the finding's unit.
    pub frees: f64,
    pub exceptions: Vec<Exception>,
    /// Other jobs of its name have not ended.
    pub still_running: bool,
    /// Runs that failed were tried again with a larger request.
    pub is_retried: bool,
    /// It is worth a place in the one setting that a message gives for a whole pipeline.
    pub is_a_step: bool,
    pub bounds: StepBounds,
    /// Empty where that is not on record.
    pub waste_by_account: Vec<(String, f64)>,
    /// The highest average of the wasteful runs, and of other recent runs of the name if above it.
    pub most_busy_cores: Option<f64>,
    pub earlier_busy_cores: Option<f64>,
    /// The largest of this week's runs, and of other recent runs of the name if above it.
    pub peak: Option<Bytes>,
    pub earlier_peak: Option<Bytes>,
    pub peak_doubt: Option<PeakDoubt>,
    /// The edit leaves the fewest cores that the site takes.
    pub keeps_fewest_cores: bool,
    pub longest: Seconds,
    /// The highest of the wasteful runs, from 0 to 1.
    pub gpu_use: Option<f64>,
    /// The GPUs of each job that read idle throughout.
    pub idle_gpus: u32,
    /// Our last message gave other figures for this request.
    #[serde(default)]
    pub is_revised: bool,
    /// The id of a run that the cause is true of.
    #[serde(default)]
    pub example: Option<String>,
    /// Those that were still busy at their time limit.
    #[serde(default)]
    pub timed_out_jobs: u64,
}

impl Advice {
    /// Takes on what is `now` advised for the same script, with the evidence that has come since.
    pub fn bring_up_to(&mut self, now: &Self) {
        let busiest = now.earlier_busy_cores.or(now.most_busy_cores);
        *self = Self {
            edit: now.edit.clone(),
            cause: now.cause,
            frees: if now.edit.is_empty() { 0.0 } else { self.frees },
            earlier_busy_cores: busiest.filter(|busy| Some(*busy) > self.most_busy_cores),
            earlier_peak: now.earlier_peak.or(now.peak).filter(|peak| Some(*peak) > self.peak),
            peak_doubt: now.peak_doubt,
            bounds: now.bounds.clone(),
            is_retried: now.is_retried,
            ..self.clone()
        };
    }
    /// The name of one of its jobs, with `*` for the parts that vary.
    pub fn label(&self) -> String {
        label(&self.family, &self.name, self.has_several_names)
    }

    /// Whether that is only an example.
    pub fn has_other_names(&self) -> bool {
        self.has_several_names && self.label() == self.name
    }

    pub fn script(&self) -> ScriptId {
        ScriptId::new(&self.family, &self.partition, &self.request)
    }
}

pub(super) fn label(stem: &str, name: &str, has_several_names: bool) -> String {
    let pattern = if has_several_names { with_stars(stem, name) } else { None };
    pattern.unwrap_or_else(|| name.to_owned())
}

/// `align*.sh` of the stem `align_sh` and the name `align17.sh`.
fn with_stars(stem: &str, name: &str) -> Option<String> {
    let (mut pattern, mut rest) = (String::new(), name);
    for word in stem.split('_') {
        let (between, after) = rest.split_once(word).filter(|_| !word.is_empty())?;
        let varied = between.trim_end_matches(|c: char| !c.is_alphanumeric());
        if !varied.is_empty() {
            pattern.push('*');
        }
        pattern.extend([&between[varied.len()..], word]);
        rest = after;
    }
    if !rest.is_empty() || !pattern.contains('*') {
        pattern.push('*');
    }
    Some(pattern)
}

named! {
    Shortage { Memory = "memory", Time = "time" }
}

/// A family that followed our advice and then ran short.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setback {
    pub family: String,
    pub name: String,
    /// The id of a run that ran short. `name` is then its own.
    #[serde(default)]
    pub example: Option<String>,
    pub shortage: Shortage,
    pub request: Request,
    /// The raised figure. Empty if the site allows no more.
    pub edit: Edit,
    pub bounds: StepBounds,
}

impl Setback {
    pub fn advised(&self, week: Week) -> Option<Advised> {
        Advised::new(&self.family, week, &self.request, &self.edit)
    }
}
