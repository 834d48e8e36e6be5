//! What jobs held and used, added up.

use serde::{Deserialize, Serialize};

use super::named;
use super::text::ratio;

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
        Resized = "nodes-released",
        StepOutOfMemory = "step-out-of-memory",
        MayBeForged = "may-be-forged",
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
    /// What a GPU counts for where it must be set beside cores.
    pub const CORES_TO_A_GPU: f64 = 16.0;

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

    /// All that was left idle, in core-hours, for ranking. A core is worth 4 GiB.
    pub fn idleness(&self) -> f64 {
        self.idle_core_hours().max(self.idle_gib_hours() / 4.0)
            + self.idle_gpu_hours() * Self::CORES_TO_A_GPU
    }
}

/// A user's totals in one account and partition.
#[derive(Clone, Debug, Default)]
pub struct Slice {
    pub account: String,
    pub partition: String,
    pub totals: Totals,
}
