//! `peaks.families` and `setbacks.detail`.

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::request::{Change, Request};
use crate::model::{self, Bytes, Seconds, Shortage};

/// What is remembered of a family for later verdicts and advice.
#[derive(Serialize, Deserialize)]
pub struct Peak {
    stem: String,
    cores: u32,
    mem_bytes: Option<Bytes>,
    /// For a request that is spread evenly over its nodes.
    peak_bytes: Option<Bytes>,
    longest_s: Seconds,
    measured_jobs: u32,
    judged_jobs: u32,
    out_of_memory: bool,
    timed_out: bool,
    /// Where that is not `peak_bytes`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    total_peak_bytes: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    time_limit_s: Option<Seconds>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    busy_cores: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    busy_gpus: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    gpu_memory_peak_bytes: Option<Bytes>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    had_exceptions: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    peak_with_files_bytes: Option<Bytes>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    resident_peak_bytes: Option<Bytes>,
}

impl From<&model::FamilyWeek> for Peak {
    fn from(family: &model::FamilyWeek) -> Self {
        Self {
            stem: family.stem.clone(),
            cores: family.cores,
            mem_bytes: family.memory,
            peak_bytes: family.even_peak,
            longest_s: family.longest,
            measured_jobs: family.vouching_jobs,
            judged_jobs: family.judged_jobs,
            out_of_memory: family.out_of_memory,
            timed_out: family.timed_out,
            total_peak_bytes: family.peak.filter(|_| family.peak != family.even_peak),
            time_limit_s: family.time_limit,
            busy_cores: family.busy_cores,
            busy_gpus: family.busy_gpus,
            gpu_memory_peak_bytes: family.gpu_memory_peak,
            had_exceptions: family.had_exceptions,
            peak_with_files_bytes: family.peak_with_files,
            resident_peak_bytes: family.resident_peak,
        }
    }
}

impl From<Peak> for model::FamilyWeek {
    fn from(stored: Peak) -> Self {
        Self {
            stem: stored.stem,
            cores: stored.cores,
            memory: stored.mem_bytes,
            time_limit: stored.time_limit_s,
            peak: stored.total_peak_bytes.or(stored.peak_bytes),
            even_peak: stored.peak_bytes,
            busy_cores: stored.busy_cores,
            busy_gpus: stored.busy_gpus,
            gpu_memory_peak: stored.gpu_memory_peak_bytes,
            longest: stored.longest_s,
            vouching_jobs: stored.measured_jobs,
            judged_jobs: stored.judged_jobs,
            out_of_memory: stored.out_of_memory,
            timed_out: stored.timed_out,
            had_exceptions: stored.had_exceptions,
            peak_with_files: stored.peak_with_files_bytes,
            resident_peak: stored.resident_peak_bytes,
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
    #[serde(default, skip_serializing_if = "Bounds::is_empty")]
    bounds: Bounds,
}

impl From<&model::Setback> for Setback {
    fn from(setback: &model::Setback) -> Self {
        Self {
            family: setback.family.clone(),
            name: setback.name.clone(),
            shortage: setback.shortage,
            request: (&setback.request).into(),
            many_tasks: setback.request.rank_count() > 1,
            change: (&setback.edit).into(),
            bounds: (&setback.bounds).into(),
        }
    }
}

impl From<Setback> for model::Setback {
    fn from(stored: Setback) -> Self {
        Self {
            family: stored.family,
            name: stored.name,
            shortage: stored.shortage,
            request: stored.request.read(stored.many_tasks),
            edit: stored.change.into(),
            bounds: stored.bounds.read(None),
        }
    }
}
