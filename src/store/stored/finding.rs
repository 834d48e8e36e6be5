//! `findings.detail`.

use serde::{Deserialize, Serialize};

use super::request::{Change, Request};
use crate::model::{self, Action, Bytes, Seconds, Unit, Week};

/// One rule's waste for one user and week.
#[derive(Serialize, Deserialize)]
pub struct Finding {
    cluster: String,
    user: String,
    rule: String,
    week: Week,
    action: Action,
    jobs: u64,
    waste: f64,
    unit: Unit,
    cost: Option<f64>,
    min_waste: f64,
    severity: f64,
    share: f64,
    justified: bool,
    caveat: Option<String>,
    account: String,
    waste_by_age: Vec<(u8, f64)>,
    advice: Vec<Advice>,
    worst_jobs: Vec<WorstJob>,
}

impl From<&model::Finding> for Finding {
    fn from(finding: &model::Finding) -> Self {
        Self {
            cluster: finding.cluster.clone(),
            user: finding.user.clone(),
            rule: finding.rule.clone(),
            week: finding.week,
            action: finding.action,
            jobs: finding.jobs,
            waste: finding.waste,
            unit: finding.unit,
            cost: finding.cost,
            min_waste: finding.min_waste,
            severity: finding.severity,
            share: finding.share,
            justified: finding.justified,
            caveat: finding.caveat.clone(),
            account: finding.account.clone(),
            waste_by_age: finding.waste_by_age.clone(),
            advice: finding.advice.iter().map(Into::into).collect(),
            worst_jobs: finding.worst_jobs.iter().map(Into::into).collect(),
        }
    }
}

impl From<Finding> for model::Finding {
    fn from(stored: Finding) -> Self {
        Self {
            cluster: stored.cluster,
            user: stored.user,
            rule: stored.rule,
            week: stored.week,
            action: stored.action,
            jobs: stored.jobs,
            waste: stored.waste,
            unit: stored.unit,
            cost: stored.cost,
            min_waste: stored.min_waste,
            severity: stored.severity,
            share: stored.share,
            justified: stored.justified,
            caveat: stored.caveat,
            account: stored.account,
            waste_by_age: stored.waste_by_age,
            advice: stored.advice.into_iter().map(Into::into).collect(),
            worst_jobs: stored.worst_jobs.into_iter().map(Into::into).collect(),
        }
    }
}

/// One family of a finding.
#[derive(Serialize, Deserialize)]
pub struct Advice {
    family: String,
    name: String,
    partition: String,
    request: Request,
    jobs: u64,
    waste: f64,
    cause: String,
    change: Change,
    frees: f64,
    many_tasks: bool,
    most_busy_cores: Option<f64>,
    mem_peak_bytes: Option<Bytes>,
    earlier_peak_bytes: Option<Bytes>,
    longest_s: Seconds,
    gpu_util: Option<f64>,
}

impl From<&model::Advice> for Advice {
    fn from(advice: &model::Advice) -> Self {
        Self {
            family: advice.family.clone(),
            name: advice.name.clone(),
            partition: advice.partition.clone(),
            request: (&advice.request).into(),
            jobs: advice.jobs,
            waste: advice.waste,
            cause: advice.cause.to_string(),
            change: (&advice.change).into(),
            frees: advice.frees,
            many_tasks: advice.many_tasks,
            most_busy_cores: advice.most_busy_cores,
            mem_peak_bytes: advice.peak,
            earlier_peak_bytes: advice.earlier_peak,
            longest_s: advice.longest,
            gpu_util: advice.gpu_use,
        }
    }
}

impl From<Advice> for model::Advice {
    fn from(stored: Advice) -> Self {
        Self {
            family: stored.family,
            name: stored.name,
            partition: stored.partition,
            request: stored.request.into(),
            jobs: stored.jobs,
            waste: stored.waste,
            cause: stored.cause.into(),
            change: stored.change.into(),
            frees: stored.frees,
            many_tasks: stored.many_tasks,
            most_busy_cores: stored.most_busy_cores,
            peak: stored.mem_peak_bytes,
            earlier_peak: stored.earlier_peak_bytes,
            longest: stored.longest_s,
            gpu_use: stored.gpu_util,
        }
    }
}

/// One of a finding's worst jobs.
#[derive(Serialize, Deserialize)]
pub struct WorstJob {
    id: String,
    name: String,
    elapsed_s: Seconds,
    cores: f64,
    busy_cores: Option<f64>,
    mem_bytes: Option<Bytes>,
    mem_peak_bytes: Option<Bytes>,
    gpus: u32,
    gpu_util: Option<f64>,
    time_limit_s: Option<Seconds>,
    waste: f64,
}

impl From<&model::Example> for WorstJob {
    fn from(job: &model::Example) -> Self {
        Self {
            id: job.id.clone(),
            name: job.name.clone(),
            elapsed_s: job.elapsed,
            cores: job.cores,
            busy_cores: job.busy_cores,
            mem_bytes: job.memory,
            mem_peak_bytes: job.peak,
            gpus: job.gpus,
            gpu_util: job.gpu_use,
            time_limit_s: job.time_limit,
            waste: job.waste,
        }
    }
}

impl From<WorstJob> for model::Example {
    fn from(stored: WorstJob) -> Self {
        Self {
            id: stored.id,
            name: stored.name,
            elapsed: stored.elapsed_s,
            cores: stored.cores,
            busy_cores: stored.busy_cores,
            memory: stored.mem_bytes,
            peak: stored.mem_peak_bytes,
            gpus: stored.gpus,
            gpu_use: stored.gpu_util,
            time_limit: stored.time_limit_s,
            waste: stored.waste,
        }
    }
}
