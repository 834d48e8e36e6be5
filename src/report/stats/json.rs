//! `stats` for scripts.

use serde::Serialize;

use super::figures::Row;

/// The jobs with one value of the key. Shares are from 0 to 1.
#[derive(Serialize)]
pub struct StatsRow {
    /// `None` for jobs that have no such value.
    pub key: Option<String>,
    pub jobs: u64,
    pub core_hours: f64,
    pub cpu_s: Option<f64>,
    pub mean_elapsed_s: Option<f64>,
    pub median_elapsed_s: Option<u32>,
    pub p90_elapsed_s: Option<u32>,
    pub p99_elapsed_s: Option<u32>,
    pub mean_wait_s: Option<f64>,
    pub median_wait_s: Option<u32>,
    pub p90_wait_s: Option<u32>,
    pub max_wait_s: Option<u32>,
    pub mean_cores: f64,
    pub gib_hours: f64,
    pub gpu_hours: f64,
    pub judged_share: Option<f64>,
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub gpu_efficiency: Option<f64>,
    /// Failed, timed out, ran out of memory or lost a node.
    pub failed: u64,
    pub energy_kwh: Option<f64>,
    pub cost: Option<f64>,
    pub unused_cost: Option<f64>,
    pub largest_job: Option<String>,
    pub longest_queued_job: Option<String>,
}

impl From<&Row> for StatsRow {
    fn from(row: &Row) -> Self {
        Self {
            key: row.key.clone(),
            jobs: row.jobs,
            core_hours: row.core_hours,
            cpu_s: row.cpu_s,
            mean_elapsed_s: row.mean_elapsed_s,
            median_elapsed_s: row.median_elapsed_s,
            p90_elapsed_s: row.p90_elapsed_s,
            p99_elapsed_s: row.p99_elapsed_s,
            mean_wait_s: row.mean_wait_s,
            median_wait_s: row.median_wait_s,
            p90_wait_s: row.p90_wait_s,
            max_wait_s: row.max_wait_s,
            mean_cores: row.mean_cores,
            gib_hours: row.gib_hours,
            gpu_hours: row.gpu_hours,
            judged_share: row.judged_share,
            cpu_efficiency: row.cpu_efficiency,
            mem_efficiency: row.mem_efficiency,
            gpu_efficiency: row.gpu_efficiency,
            failed: row.failed,
            energy_kwh: row.energy_kwh,
            cost: row.cost,
            unused_cost: row.unused_cost,
            largest_job: row.largest_job.clone(),
            longest_queued_job: row.longest_queued_job.clone(),
        }
    }
}
