//! What the audit makes of one user's week.

use serde::{Deserialize, Serialize};

use super::text::ratio;
use super::{Advice, Bytes, Peak, Seconds, Setback, Week, named};

named! {
    /// What a finding leads to, weakest first.
    Action {
        Off = "off",
        /// Shown to administrators only.
        Report = "report",
        /// Added to a message that is going out anyway.
        Mention = "mention",
        /// Reason enough to write.
        Notify = "notify",
    }
}

named! {
    Unit {
        CoreHours = "core-hours",
        GibHours = "GiB-hours",
        GpuHours = "GPU-hours",
        Jobs = "jobs",
        UnitHours = "unit-hours",
    }
}

named! {
    /// Why a run's usage was not held against its request.
    NotJudged {
        TooShort = "too-short",
        NoUsage = "no-usage",
        NodeFailure = "node-failure",
        Impossible = "impossible-figures",
        PossiblyUnmeasured = "possibly-unmeasured",
        PartsMissing = "steps-missing",
        ReservedUsage = "reserved-usage",
        TooManyFamilies = "too-many-families",
    }
}

impl NotJudged {
    pub fn explanation(self) -> &'static str {
        match self {
            Self::TooShort => "ran for less than min_runtime",
            Self::NoUsage => "no usage was recorded",
            Self::NodeFailure => "a node failed",
            Self::Impossible => "the recorded figures are impossible",
            Self::PossiblyUnmeasured => "possibly unmeasured beyond the first node",
            Self::PartsMissing => "some steps or tasks are missing from the records",
            Self::ReservedUsage => "the site records reservations as usage",
            Self::TooManyFamilies => "their user has too many different requests",
        }
    }
}

/// Sums over jobs. A `held` figure covers just the judged jobs whose `used` figure is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    pub jobs: u64,
    pub judged_jobs: u64,
    pub core_hours: f64,
    pub judged_core_hours: f64,
    /// In physical cores.
    pub cpu_held_hours: f64,
    pub cpu_used_hours: f64,
    pub gib_hours: f64,
    pub gib_held_hours: f64,
    /// Each job's peak times its length.
    pub gib_used_hours: f64,
    pub gpu_hours: f64,
    pub gpu_held_hours: f64,
    pub gpu_used_hours: f64,
    /// One-core jobs that did next to nothing. They cannot ask for less.
    pub idle_one_core_hours: f64,
    pub cost: f64,
    pub unused_cost: f64,
}

impl Totals {
    pub fn add(&mut self, other: &Self) {
        self.jobs += other.jobs;
        self.judged_jobs += other.judged_jobs;
        self.core_hours += other.core_hours;
        self.judged_core_hours += other.judged_core_hours;
        self.cpu_held_hours += other.cpu_held_hours;
        self.cpu_used_hours += other.cpu_used_hours;
        self.gib_hours += other.gib_hours;
        self.gib_held_hours += other.gib_held_hours;
        self.gib_used_hours += other.gib_used_hours;
        self.gpu_hours += other.gpu_hours;
        self.gpu_held_hours += other.gpu_held_hours;
        self.gpu_used_hours += other.gpu_used_hours;
        self.idle_one_core_hours += other.idle_one_core_hours;
        self.cost += other.cost;
        self.unused_cost += other.unused_cost;
    }

    pub fn sum<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        parts.into_iter().for_each(|part| sum.add(part));
        sum
    }

    pub fn judged_share(&self) -> Option<f64> {
        ratio(self.judged_core_hours, self.core_hours)
    }

    pub fn cpu_efficiency(&self) -> Option<f64> {
        ratio(self.cpu_used_hours, self.cpu_held_hours)
    }

    pub fn memory_efficiency(&self) -> Option<f64> {
        ratio(self.gib_used_hours, self.gib_held_hours)
    }

    pub fn gpu_efficiency(&self) -> Option<f64> {
        ratio(self.gpu_used_hours, self.gpu_held_hours)
    }

    pub fn idle_core_hours(&self) -> f64 {
        (self.cpu_held_hours - self.cpu_used_hours).max(0.0)
    }

    pub fn idle_gib_hours(&self) -> f64 {
        (self.gib_held_hours - self.gib_used_hours).max(0.0)
    }

    pub fn idle_gpu_hours(&self) -> f64 {
        (self.gpu_held_hours - self.gpu_used_hours).max(0.0)
    }
}

/// A user's totals in one account and partition.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Slice {
    pub account: String,
    pub partition: String,
    pub totals: Totals,
}

/// One of a finding's worst jobs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Example {
    pub id: String,
    pub name: String,
    #[serde(rename = "elapsed_s")]
    pub elapsed: Seconds,
    /// Physical cores.
    pub cores: f64,
    pub busy_cores: Option<f64>,
    #[serde(rename = "mem_bytes")]
    pub memory: Option<Bytes>,
    #[serde(rename = "mem_peak_bytes")]
    pub peak: Option<Bytes>,
    pub gpus: u32,
    #[serde(rename = "gpu_util")]
    pub gpu_use: Option<f64>,
    #[serde(rename = "time_limit_s")]
    pub time_limit: Option<Seconds>,
    pub waste: f64,
}

/// One rule's waste for one user and week, once it has reached the floor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub week: Week,
    pub action: Action,
    pub jobs: u64,
    pub waste: f64,
    pub unit: Unit,
    pub cost: Option<f64>,
    /// The floor that it reached.
    pub min_waste: f64,
    /// Waste in multiples of the rule's default floor, to rank findings of different units.
    pub severity: f64,
    /// The wasteful jobs' part of all that the user held.
    pub share: f64,
    /// The jobs really used what they held.
    pub justified: bool,
    /// Why the action is weaker than the settings ask.
    pub caveat: Option<String>,
    /// The account that most of the waste was charged to.
    pub account: String,
    /// Waste by how many weeks before this one its jobs were submitted.
    pub waste_by_age: Vec<(u8, f64)>,
    pub advice: Vec<Advice>,
    pub worst_jobs: Vec<Example>,
}

impl Finding {
    /// Stronger actions first, then larger waste.
    pub fn worst_first(a: &Self, b: &Self) -> std::cmp::Ordering {
        b.action.cmp(&a.action).then(b.severity.total_cmp(&a.severity))
    }

    /// Whether jobs submitted after `week` reach the floor by themselves.
    pub fn holds_since(&self, week: Week) -> bool {
        let newer = self.waste_by_age.iter().filter(|(age, _)| i32::from(*age) < self.week - week);
        let waste: f64 = newer.map(|(_, waste)| waste).sum();
        waste > 0.0 && waste >= self.min_waste * (1.0 - 1e-9)
    }
}

/// How near a user came to one rule's floor. A rule that lacked its input has none.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    pub rule: &'static str,
    pub waste: f64,
    pub unit: Unit,
    pub min_waste: f64,
    pub share: f64,
    pub min_share: f64,
}

impl Standing {
    /// 1 or more once both floors are reached.
    pub fn nearness(&self) -> f64 {
        let part = |value, floor| ratio(value, floor).unwrap_or(f64::MAX);
        part(self.waste, self.min_waste).min(part(self.share, self.min_share))
    }
}

/// One user's week on one cluster.
#[derive(Clone, Debug)]
pub struct UserWeek {
    pub user: String,
    pub week: Week,
    pub totals: Totals,
    pub slices: Vec<Slice>,
    pub standings: Vec<Standing>,
    pub findings: Vec<Finding>,
    pub peaks: Vec<Peak>,
    pub setbacks: Vec<Setback>,
}
