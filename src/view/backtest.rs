//! `backtest` for scripts.

use serde::Serialize;

use crate::analysis::backtest;
use crate::model::{Bytes, Week};

/// How one kind of advice did on one part of the log.
#[derive(Serialize)]
pub struct Score {
    pub advice: &'static str,
    pub part: &'static str,
    pub jobs_advised: u64,
    pub jobs_exceeding: u64,
    /// Of `jobs_advised`.
    pub exceed_share: Option<f64>,
    pub freed_gib_hours: f64,
    pub wasted_gib_hours: f64,
    /// Of `wasted_gib_hours`.
    pub freed_share: Option<f64>,
}

impl From<&backtest::Score> for Score {
    fn from(score: &backtest::Score) -> Self {
        Self {
            advice: score.advice,
            part: score.part,
            jobs_advised: score.jobs_advised,
            jobs_exceeding: score.jobs_exceeding,
            exceed_share: score.exceed_share,
            freed_gib_hours: score.freed_gib_hours,
            wasted_gib_hours: score.wasted_gib_hours,
            freed_share: score.freed_share,
        }
    }
}

/// A job, and the memory that earlier weeks would have advised for it.
#[derive(Serialize)]
pub struct AdvisedJob {
    pub id: String,
    pub cluster: String,
    pub user: String,
    pub week: Week,
    pub advised_mem_bytes: Bytes,
    pub firm: bool,
    pub mem_bytes: Bytes,
    pub mem_peak_bytes: Bytes,
}

impl From<&backtest::AdvisedJob<'_>> for AdvisedJob {
    fn from(job: &backtest::AdvisedJob) -> Self {
        Self {
            id: job.id.to_string(),
            cluster: job.cluster.to_string(),
            user: job.user.to_string(),
            week: job.week,
            advised_mem_bytes: job.advised_mem_bytes,
            firm: job.firm,
            mem_bytes: job.mem_bytes,
            mem_peak_bytes: job.mem_peak_bytes,
        }
    }
}
