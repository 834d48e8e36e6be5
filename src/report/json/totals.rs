//! Sums over jobs, as several outputs hold them.

use serde::Serialize;

use crate::model;

/// A `held` figure covers just the judged jobs whose `used` figure is known.
#[derive(Serialize)]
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
    /// Of one-core jobs that did next to nothing.
    pub idle_one_core_hours: f64,
    pub cost: f64,
    pub unused_cost: f64,
}

impl From<&model::Totals> for Totals {
    fn from(totals: &model::Totals) -> Self {
        Self {
            jobs: totals.jobs,
            judged_jobs: totals.judged_jobs,
            core_hours: totals.core_hours,
            judged_core_hours: totals.judged_core_hours,
            cpu_held_hours: totals.cpu_held_hours,
            cpu_used_hours: totals.cpu_used_hours,
            gib_hours: totals.gib_hours,
            gib_held_hours: totals.gib_held_hours,
            gib_used_hours: totals.gib_used_hours,
            gpu_hours: totals.gpu_hours,
            gpu_held_hours: totals.gpu_held_hours,
            gpu_used_hours: totals.gpu_used_hours,
            idle_one_core_hours: totals.idle_one_core_hours,
            cost: totals.cost,
            unused_cost: totals.unused_cost,
        }
    }
}
