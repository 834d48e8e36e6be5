//! What earlier weeks of one user on one cluster left behind.

use std::ops::{Not, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Bytes, Edit, Request, Seconds, Size, Span, Week};

/// The stem of jobs that were grouped by request alone, as their names said nothing.
pub const ANY_NAME: &str = "*";

/// Runs that kept about the same part of their cores busy.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    /// The highest average of any of them.
    pub busy_cores: f64,
    pub seconds: u64,
    pub longest: Seconds,
}

/// A rare run that needed far more than the rest of its family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Exception {
    pub id: String,
    pub needed_memory: bool,
}

/// What is remembered of one family's week, for each time limit that it had. Rare exceptions are no
/// part of its figures. A database holds millions of these, so what most lack is not written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FamilyWeek {
    pub stem: String,
    pub size: Size,
    pub span: Span,
    /// The most that any run had resident, over all its nodes.
    pub peak: Option<Bytes>,
    /// The least that a request, spread evenly over its nodes, had to be.
    pub even_peak: Option<Bytes>,
    /// What any run needed if it kept files in memory, where that is more than its peak.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak_with_files: Option<Bytes>,
    /// A monitor's figure without file cache.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resident_peak: Option<Bytes>,
    pub loads: Vec<Load>,
    /// The highest average of any run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub busy_gpus: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_memory_peak: Option<Bytes>,
    /// What all the GPUs of one run had in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gpu_memory_in_all: Option<Bytes>,
    pub longest: Seconds,
    /// The same without the runs that hung, whose length is only that of their limit.
    pub longest_at_work: Seconds,
    /// Runs that did the work and have a peak, and those of them long enough to be judged.
    pub vouching_jobs: u32,
    pub judged_jobs: u32,
    /// Those of the judged that ended by themselves, and so show how long the work takes.
    pub completed_jobs: u32,
    #[serde(skip_serializing_if = "Not::not")]
    pub out_of_memory: bool,
    /// A run reached its time limit while busy.
    #[serde(skip_serializing_if = "Not::not")]
    pub timed_out: bool,
    #[serde(skip_serializing_if = "Not::not")]
    pub had_exceptions: bool,
    /// Which they were. Weeks from before format 6 do not say.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceptions: Vec<Exception>,
}

impl FamilyWeek {
    /// The highest average of any run.
    pub fn busy_cores(&self) -> Option<f64> {
        self.loads.iter().map(|load| load.busy_cores).reduce(f64::max)
    }
    /// Whether any run ended by itself or was still working at its limit.
    pub fn did_the_work(&self) -> bool {
        self.vouching_jobs > 0 || self.completed_jobs > 0 || self.timed_out
    }

    /// Both as one, under the request of the one that needed more memory.
    pub fn and(self, other: Self) -> Self {
        let (main, other) = if self.need() >= other.need() { (self, other) } else { (other, self) };
        let mut loads = [main.loads.as_slice(), &other.loads].concat();
        loads.sort_by(|a, b| b.busy_cores.total_cmp(&a.busy_cores));
        loads.dedup_by(|less, more| {
            let is_alike = less.busy_cores * 1.25 >= more.busy_cores;
            if is_alike {
                more.seconds = more.seconds.saturating_add(less.seconds);
                more.longest = more.longest.max(less.longest);
            }
            is_alike
        });
        Self {
            even_peak: main.even_peak.max(other.even_need()),
            peak_with_files: main.peak_with_files.max(other.peak_with_files),
            resident_peak: main.resident_peak.max(other.resident_peak).max(other.killed_at()),
            loads,
            busy_gpus: main.busy_gpus.into_iter().chain(other.busy_gpus).reduce(f64::max),
            gpu_memory_peak: main.gpu_memory_peak.max(other.gpu_memory_peak),
            gpu_memory_in_all: main.gpu_memory_in_all.max(other.gpu_memory_in_all),
            longest: main.longest.max(other.longest),
            longest_at_work: main.longest_at_work.max(other.longest_at_work),
            vouching_jobs: main.vouching_jobs.saturating_add(other.vouching_jobs),
            judged_jobs: main.judged_jobs.saturating_add(other.judged_jobs),
            completed_jobs: main.completed_jobs.saturating_add(other.completed_jobs),
            had_exceptions: main.had_exceptions || other.had_exceptions,
            exceptions: [main.exceptions.as_slice(), &other.exceptions].concat(),
            ..main
        }
    }

    /// A run that was killed for memory needed more than it held, whatever was sampled.
    pub fn killed_at(&self) -> Option<Bytes> {
        if self.out_of_memory { self.size.memory } else { None }
    }

    pub fn need(&self) -> Option<Bytes> {
        self.peak.max(self.killed_at())
    }

    pub fn even_need(&self) -> Option<Bytes> {
        self.even_peak.max(self.killed_at())
    }
}

/// A request that we gave for a name. A figure that is `None` was not part of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Advised {
    pub stem: String,
    pub week: Week,
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub memory: Option<Bytes>,
    pub time_limit: Option<Seconds>,
    /// The request that it was to replace, where that is on record.
    pub replaced: Option<Size>,
}

impl Advised {
    /// `None` for an edit that changes nothing.
    pub fn new(stem: &str, week: Week, request: &Request, edit: &Edit) -> Option<Self> {
        let edited = edit.applied_to(request).size();
        (!edit.is_empty()).then(|| Self {
            stem: stem.to_owned(),
            week,
            cores: Some(edited.cores),
            nodes: Some(edited.nodes),
            gpus: Some(edited.gpus),
            memory: edited.memory,
            time_limit: edited.time_limit,
            replaced: Some(request.size()),
        })
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// In order of week.
    weeks: Vec<(Week, Vec<FamilyWeek>)>,
    pub advised: Vec<Advised>,
    /// The rules under which the user has an open case.
    pub open_cases: Vec<String>,
}

impl History {
    /// How many weeks a verdict and its advice rest on. A monthly run is seen twice in them.
    pub const WEEKS: i32 = 8;
    /// How long a request that we gave is protected.
    pub const ADVICE_WEEKS: i32 = 52;

    /// The first of the [`Self::WEEKS`] that end with `last`.
    pub fn first_before(last: Week) -> Week {
        last - (Self::WEEKS - 1)
    }

    /// Those weeks that are on record, each with its families in order of stem.
    pub fn during(&self, weeks: &RangeInclusive<Week>) -> &[(Week, Vec<FamilyWeek>)] {
        let from = self.weeks.partition_point(|(week, _)| week < weeks.start());
        let later = &self.weeks[from..];
        &later[..later.partition_point(|(week, _)| week <= weeks.end())]
    }

    /// What was advised for a name in the year before `week`.
    pub fn advice_for(&self, stem: &str, week: Week) -> Vec<&Advised> {
        let is_current =
            |advised: &Advised| (1..=Self::ADVICE_WEEKS).contains(&(week - advised.week));
        self.advised.iter().filter(|advised| advised.stem == stem && is_current(advised)).collect()
    }

    /// Goes on as if a week's advice had reached the user.
    pub fn add_advice(&mut self, week: Week, advised: impl Iterator<Item = Advised>) {
        self.advised.retain(|earlier| week - earlier.week < Self::ADVICE_WEEKS);
        self.advised.extend(advised);
    }

    /// Takes some weeks from another account.
    pub fn fill_from(&mut self, other: Self, is_wanted: impl Fn(Week) -> bool) {
        for (week, families) in other.weeks.into_iter().filter(|(week, _)| is_wanted(*week)) {
            self.add_week(week, families);
        }
    }

    pub fn forget_before(&mut self, first: Week) {
        self.weeks.retain(|(week, _)| *week >= first);
    }

    /// Adds a week, in place of any earlier account of it.
    pub fn add_week(&mut self, week: Week, mut families: Vec<FamilyWeek>) {
        families.sort_by(|a, b| a.stem.cmp(&b.stem));
        match self.weeks.binary_search_by_key(&week, |(week, _)| *week) {
            Ok(at) => self.weeks[at].1 = families,
            Err(at) => self.weeks.insert(at, (week, families)),
        }
    }
}
