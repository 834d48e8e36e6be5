//! `peaks.families` and `setbacks.detail`.

use serde::{Deserialize, Serialize};

use super::request::{Change, Request};
use crate::model::{self, Bytes, Seconds, Shortage};

/// What is remembered of a family for later advice.
#[derive(Serialize, Deserialize)]
pub struct Peak {
    stem: String,
    cores: u32,
    mem_bytes: Option<Bytes>,
    peak_bytes: Option<Bytes>,
    longest_s: Seconds,
    measured_jobs: u32,
    judged_jobs: u32,
    out_of_memory: bool,
    timed_out: bool,
}

impl From<&model::Peak> for Peak {
    fn from(peak: &model::Peak) -> Self {
        Self {
            stem: peak.stem.clone(),
            cores: peak.cores,
            mem_bytes: peak.memory,
            peak_bytes: peak.peak,
            longest_s: peak.longest,
            measured_jobs: peak.measured_jobs,
            judged_jobs: peak.judged_jobs,
            out_of_memory: peak.out_of_memory,
            timed_out: peak.timed_out,
        }
    }
}

impl From<Peak> for model::Peak {
    fn from(stored: Peak) -> Self {
        Self {
            stem: stored.stem,
            cores: stored.cores,
            memory: stored.mem_bytes,
            peak: stored.peak_bytes,
            longest: stored.longest_s,
            measured_jobs: stored.measured_jobs,
            judged_jobs: stored.judged_jobs,
            out_of_memory: stored.out_of_memory,
            timed_out: stored.timed_out,
        }
    }
}

/// A family that followed our advice and then ran short.
#[derive(Serialize, Deserialize)]
pub struct Setback {
    family: String,
    name: String,
    shortage: Shortage,
    request: Request,
    many_tasks: bool,
    change: Change,
}

impl From<&model::Setback> for Setback {
    fn from(setback: &model::Setback) -> Self {
        Self {
            family: setback.family.clone(),
            name: setback.name.clone(),
            shortage: setback.shortage,
            request: (&setback.request).into(),
            many_tasks: setback.many_tasks,
            change: (&setback.change).into(),
        }
    }
}

impl From<Setback> for model::Setback {
    fn from(stored: Setback) -> Self {
        Self {
            family: stored.family,
            name: stored.name,
            shortage: stored.shortage,
            request: stored.request.into(),
            many_tasks: stored.many_tasks,
            change: stored.change.into(),
        }
    }
}
