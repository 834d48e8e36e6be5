//! `jobs` and `job` for scripts.

use std::collections::BTreeMap;

use serde::Serialize;

use super::verdict::verdict;
use crate::model;
use crate::model::{Bytes, Exit, NotJudged, Seconds, State, Timestamp};
use crate::report::book::english;
use crate::report::json::finding::Finding;
use crate::report::reading::inspect::{Inspection, JobRecord};

/// One run of a job. Times are seconds since 1970, and what is unknown is `None`.
#[derive(Serialize)]
pub struct Job {
    pub cluster: String,
    pub id: String,
    pub user: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    pub name: Option<String>,
    pub state: State,
    pub submit: Option<Timestamp>,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub elapsed_s: Seconds,
    pub time_limit_s: Option<Seconds>,
    /// As the scheduler counts them: a hyperthread may be one.
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub cpu_s: Option<f64>,
    pub mem_bytes: Option<Bytes>,
    pub mem_peak_bytes: Option<Bytes>,
    /// From 0 to 1.
    pub gpu_util: Option<f64>,
    /// Of physical cores.
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub physical_cores: Option<u32>,
    pub hosts: Option<String>,
    pub energy_joules: Option<f64>,
    pub not_judged: Option<NotJudged>,
    /// What the site counts beside cores, memory and GPUs.
    pub resources: BTreeMap<String, Resource>,
    /// How its script ended: one of these, where that is recorded.
    pub exit_code: Option<i32>,
    pub signal: Option<u8>,
    /// As entries of advice name it.
    pub family: String,
}

impl From<&JobRecord> for Job {
    fn from(job: &JobRecord) -> Self {
        let (exit_code, signal) = match job.exit {
            Some(Exit::Code(code)) => (Some(code), None),
            Some(Exit::Signal(signal)) => (None, Some(signal)),
            None => (None, None),
        };
        Self {
            cluster: job.cluster.clone(),
            id: job.id.clone(),
            user: job.user.clone(),
            account: job.account.clone(),
            partition: job.partition.clone(),
            qos: job.qos.clone(),
            name: job.name.clone(),
            state: job.state,
            submit: job.submit,
            start: job.start,
            end: job.end,
            elapsed_s: job.elapsed_s,
            time_limit_s: job.time_limit_s,
            cores: job.cores,
            nodes: job.nodes,
            gpus: job.gpus,
            cpu_s: job.cpu_s,
            mem_bytes: job.mem_bytes,
            mem_peak_bytes: job.mem_peak_bytes,
            gpu_util: job.gpu_util,
            cpu_efficiency: job.cpu_efficiency,
            mem_efficiency: job.mem_efficiency,
            physical_cores: job.physical_cores,
            hosts: job.hosts.clone(),
            energy_joules: job.energy_joules,
            not_judged: job.not_judged,
            resources: resources_of(job),
            exit_code,
            signal,
            family: job.family.clone(),
        }
    }
}

/// A site resource.
#[derive(Serialize)]
pub struct Resource {
    pub requested: Option<Amount>,
    pub used: Option<Amount>,
}

/// Written bare, and a size in bytes.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Amount {
    Whole(u64),
    Number(f64),
    Text(String),
}

impl From<&model::Value> for Amount {
    fn from(value: &model::Value) -> Self {
        match value {
            model::Value::Size(size) => Self::Whole(size.0),
            model::Value::Whole(whole) => Self::Whole(*whole),
            model::Value::Number(number) => Self::Number(*number),
            model::Value::Text(text) => Self::Text(text.clone()),
        }
    }
}

fn resources_of(job: &JobRecord) -> BTreeMap<String, Resource> {
    let mut resources = BTreeMap::new();
    for (name, resource) in &job.resources {
        let requested = resource.requested.as_ref().map(Amount::from);
        let used = resource.used.as_ref().map(Amount::from);
        resources.insert(name.clone(), Resource { requested, used });
    }
    resources
}

/// The runs under one id, and what to change.
#[derive(Serialize)]
pub struct JobReport {
    pub id: String,
    /// One sentence.
    pub verdict: String,
    pub jobs: Vec<Job>,
    /// As if no rule had a floor.
    pub findings: Vec<Finding>,
}

impl JobReport {
    pub fn new(id: &str, found: &Inspection) -> Self {
        Self {
            id: id.to_owned(),
            verdict: verdict(found, english()),
            jobs: found.records().into_iter().map(Job::from).collect(),
            findings: found.reasons().map(Finding::with_lines).collect(),
        }
    }
}
