//! `backtest` for scripts.

use serde::Serialize;

use super::replay;
use crate::model::{Bytes, Firmness, Week};

/// How one kind of advice did on one part of the log.
#[derive(Serialize)]
pub struct Score {
    pub advice: &'static str,
    pub part: &'static str,
    pub jobs_advised: u64,
    pub jobs_exceeding: u64,
    /// Of `jobs_advised`.
    pub exceed_share: Option<f64>,
    pub freed_gib_hours: Option<f64>,
    pub wasted_gib_hours: Option<f64>,
    /// Of the wasted hours.
    pub freed_share: Option<f64>,
    pub freed_core_hours: Option<f64>,
    pub wasted_core_hours: Option<f64>,
}

impl From<&replay::Score> for Score {
    fn from(score: &replay::Score) -> Self {
        let (of_cores, of_memory) = (score.is_of_cores, !score.is_of_cores);
        Self {
            advice: score.advice,
            part: score.part,
            jobs_advised: score.jobs_advised,
            jobs_exceeding: score.jobs_exceeding,
            exceed_share: score.exceed_share(),
            freed_gib_hours: of_memory.then_some(score.freed),
            wasted_gib_hours: of_memory.then_some(score.wasted),
            freed_share: score.freed_share(),
            freed_core_hours: of_cores.then_some(score.freed),
            wasted_core_hours: of_cores.then_some(score.wasted),
        }
    }
}

/// A job, and the cuts that stood for its script when it was submitted.
#[derive(Serialize)]
pub struct AdvisedJob {
    pub id: String,
    pub cluster: String,
    pub user: String,
    pub week: Week,
    pub advised_mem_bytes: Option<Bytes>,
    pub firm: bool,
    pub mem_bytes: Option<Bytes>,
    pub mem_peak_bytes: Option<Bytes>,
    pub advised_cores: Option<u32>,
    pub cores: u32,
    pub busy_cores: Option<f64>,
}

impl From<&replay::AdvisedJob<'_>> for AdvisedJob {
    fn from(advised: &replay::AdvisedJob) -> Self {
        let (job, (memory, firmness)) = (advised.job, advised.cuts.memory.unzip());
        Self {
            id: job.full_id().into(),
            cluster: advised.cluster.to_owned(),
            user: job.user.to_owned(),
            week: advised.week,
            advised_mem_bytes: memory,
            firm: firmness == Some(Firmness::Firm),
            mem_bytes: job.request.memory,
            mem_peak_bytes: advised.peak,
            advised_cores: advised.cuts.cores,
            cores: job.request.cores,
            busy_cores: job.busy_cores(),
        }
    }
}
