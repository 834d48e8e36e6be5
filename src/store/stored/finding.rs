//! `findings.detail`.

use serde::{Deserialize, Serialize};

use super::bounds::Bounds;
use super::request::{Change, Request};
use crate::model::{
    self, Action, Bytes, Cause, Caveat, Exception, PeakDoubt, Pressure, Seconds, SiteSetting, Unit,
    Week,
};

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
    #[serde(default)]
    charged_by_request: bool,
    /// By its name, or in format 1 as a sentence.
    caveat: Option<String>,
    #[serde(default)]
    pressure: Option<Pressure>,
    #[serde(default)]
    families: u32,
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
            charged_by_request: finding.charged_by_request,
            caveat: finding.caveat.map(|caveat| caveat.to_string()),
            pressure: Some(finding.pressure),
            families: finding.families,
            account: finding.account.clone(),
            waste_by_age: finding.waste_by_age.clone(),
            advice: finding.advice.iter().map(Into::into).collect(),
            worst_jobs: finding.worst_jobs.iter().map(Into::into).collect(),
        }
    }
}

fn caveat(stored: &str) -> Caveat {
    let in_words =
        if stored.starts_with("node sizes") { Caveat::ShareAssumed } else { Caveat::MemoryAssumed };
    stored.parse().unwrap_or(in_words)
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
            charged_by_request: stored.charged_by_request,
            caveat: stored.caveat.as_deref().map(caveat),
            pressure: stored.pressure.unwrap_or(if stored.justified {
                Pressure::Notice
            } else {
                Pressure::Lines
            }),
            families: stored.families.max(stored.advice.len() as u32),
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
    cause: Cause,
    change: Change,
    frees: f64,
    many_tasks: bool,
    most_busy_cores: Option<f64>,
    mem_peak_bytes: Option<Bytes>,
    earlier_peak_bytes: Option<Bytes>,
    longest_s: Seconds,
    gpu_util: Option<f64>,
    #[serde(default)]
    family_jobs: Option<u64>,
    #[serde(default)]
    affected_jobs: Option<u64>,
    #[serde(default)]
    default: Option<SiteSetting>,
    /// Each id, and whether it was memory that the job needed.
    #[serde(default)]
    exceptions: Vec<(String, bool)>,
    #[serde(default)]
    still_running: bool,
    #[serde(default)]
    has_several_names: Option<bool>,
    #[serde(default)]
    earlier_busy_cores: Option<f64>,
    #[serde(default)]
    idle_gpus: u32,
    #[serde(default)]
    is_retried: bool,
    #[serde(default)]
    is_a_step: bool,
    #[serde(default, skip_serializing)]
    namesake: Option<String>,
    #[serde(default, skip_serializing_if = "Bounds::is_empty")]
    bounds: Bounds,
    #[serde(default)]
    waste_by_account: Vec<(String, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    peak_doubt: Option<PeakDoubt>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    keeps_fewest_cores: bool,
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
            cause: advice.cause,
            change: (&advice.edit).into(),
            frees: advice.frees,
            many_tasks: advice.request.rank_count() > 1,
            most_busy_cores: advice.most_busy_cores,
            mem_peak_bytes: advice.peak,
            earlier_peak_bytes: advice.earlier_peak,
            longest_s: advice.longest,
            gpu_util: advice.gpu_use,
            family_jobs: Some(advice.family_jobs),
            affected_jobs: Some(advice.affected_jobs),
            default: advice.default,
            exceptions: advice
                .exceptions
                .iter()
                .map(|job| (job.id.clone(), job.needed_memory))
                .collect(),
            still_running: advice.still_running,
            has_several_names: Some(advice.has_several_names),
            earlier_busy_cores: advice.earlier_busy_cores,
            idle_gpus: advice.idle_gpus,
            is_retried: advice.is_retried,
            is_a_step: advice.is_a_step,
            namesake: None,
            bounds: (&advice.bounds).into(),
            waste_by_account: advice.waste_by_account.clone(),
            peak_doubt: advice.peak_doubt,
            keeps_fewest_cores: advice.keeps_fewest_cores,
        }
    }
}

impl From<Advice> for model::Advice {
    fn from(stored: Advice) -> Self {
        Self {
            family: stored.family,
            name: stored.name,
            partition: stored.partition,
            request: stored.request.read(stored.many_tasks),
            jobs: stored.jobs,
            waste: stored.waste,
            cause: stored.cause,
            edit: stored.change.into(),
            frees: stored.frees,
            most_busy_cores: stored.most_busy_cores,
            peak: stored.mem_peak_bytes,
            earlier_peak: stored.earlier_peak_bytes,
            longest: stored.longest_s,
            family_jobs: stored.family_jobs.unwrap_or(stored.jobs),
            affected_jobs: stored.affected_jobs.unwrap_or(stored.jobs),
            default: stored.default,
            exceptions: stored
                .exceptions
                .into_iter()
                .map(|(id, needed_memory)| Exception { id, needed_memory })
                .collect(),
            still_running: stored.still_running,
            has_several_names: stored.has_several_names.unwrap_or(stored.jobs > 1),
            earlier_busy_cores: stored.earlier_busy_cores,
            idle_gpus: stored.idle_gpus,
            is_retried: stored.is_retried,
            is_a_step: stored.is_a_step,
            bounds: stored.bounds.read(stored.namesake),
            waste_by_account: stored.waste_by_account,
            peak_doubt: stored.peak_doubt,
            keeps_fewest_cores: stored.keeps_fewest_cores,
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
