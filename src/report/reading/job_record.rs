//! One job, with what it made of its request.

use std::collections::BTreeMap;

use crate::model::{Bytes, Exit, NotJudged, Prices, Resource, Seconds, State, Timestamp, text};
use crate::tally::{Run, stem_of};

/// A job as `jobs` lists it.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct JobRecord {
    pub cluster: String,
    pub id: String,
    pub user: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    pub name: Option<String>,
    /// As advice names its family.
    pub family: String,
    pub state: State,
    pub exit: Option<Exit>,
    pub submit: Option<Timestamp>,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub elapsed_s: Seconds,
    pub time_limit_s: Option<Seconds>,
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub cpu_s: Option<f64>,
    pub mem_bytes: Option<Bytes>,
    pub mem_peak_bytes: Option<Bytes>,
    pub gpu_util: Option<f64>,
    /// Of physical cores.
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub physical_cores: Option<u32>,
    pub hosts: Option<String>,
    pub energy_joules: Option<f64>,
    pub not_judged: Option<NotJudged>,
    #[serde(skip)]
    pub resources: BTreeMap<String, Resource>,
    pub ran_out_of_memory: bool,
    pub is_full_of_cache: bool,
}

impl JobRecord {
    pub fn new(cluster: &str, run: &Run) -> Self {
        let (job, request) = (run.job, &run.job.request);
        let named = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        let counted = |count: u32| (count > 0).then_some(count);
        let time = |moment: Timestamp| (moment > 0).then_some(moment);
        Self {
            cluster: cluster.to_owned(),
            id: job.full_id().into(),
            user: named(job.user),
            account: named(job.account),
            partition: named(job.partition),
            qos: named(job.qos),
            name: named(&job.name),
            family: stem_of(job, &mut String::new()).to_owned(),
            state: job.state,
            exit: job.exit.filter(|_| job.is_finished()),
            submit: job.submit,
            start: if job.is_finished() { Some(job.start) } else { time(job.start) },
            end: if job.is_finished() { Some(job.end) } else { time(job.end) },
            elapsed_s: job.elapsed,
            time_limit_s: request.time_limit,
            cores: counted(request.cores),
            nodes: counted(request.nodes),
            gpus: request.gpus,
            cpu_s: job.cpu_seconds.map(|seconds| (seconds * 1e6).round() / 1e6),
            // By itself, a job does not show whether a limit on its address space reserves anything.
            mem_bytes: request.memory.filter(|_| !request.memory_request.stands_in),
            mem_peak_bytes: job.memory_peak,
            gpu_util: job.gpu_use,
            cpu_efficiency: job
                .busy_cores()
                .and_then(|busy| text::ratio(busy, run.cores.into()))
                .map(|used| {
                    // Both threads of a core can be busy, which is still one full core.
                    if run.has_hyperthreads() { used.min(1.0) } else { used }
                }),
            mem_efficiency: job
                .memory_peak
                .zip(request.memory)
                .map(|(peak, held)| peak.gib() / held.gib()),
            physical_cores: counted(run.cores),
            hosts: named(&job.hosts),
            energy_joules: job.energy_joules,
            ran_out_of_memory: run.class.ran_out_of_memory,
            is_full_of_cache: run.class.is_full_of_cache && job.state != State::OutOfMemory,
            not_judged: run.class.not_judged.filter(|_| job.is_finished()),
            resources: job
                .resources
                .iter()
                .map(|resource| (resource.name.clone(), resource.clone()))
                .collect(),
        }
    }

    pub fn has_the_id(&self, id: &str) -> bool {
        has_the_id(&self.id, id)
    }

    /// As far as its figures show.
    pub fn is_of(&self, cluster: &str, script: &crate::model::ScriptId) -> bool {
        let has_its_memory = self.mem_bytes.is_none() || self.mem_bytes == script.size.memory;
        let has_its_place = self.cluster == cluster
            && self.partition.as_deref().unwrap_or_default() == script.partition;
        has_its_place
            && self.family == script.stem
            && self.cores == Some(script.size.cores)
            && has_its_memory
    }

    /// On average.
    pub fn busy_cores(&self) -> Option<f64> {
        text::ratio(self.cpu_s?, self.elapsed_s.as_f64())
    }

    pub fn time_used(&self) -> Option<f64> {
        text::ratio(self.elapsed_s.as_f64(), self.time_limit_s?.as_f64())
    }
}

/// A job, and what it left idle.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub struct OwnJob {
    pub record: JobRecord,
    pub idleness: f64,
    pub idle_core_hours: f64,
    pub idle_gpu_hours: Option<f64>,
}

impl OwnJob {
    pub fn new(cluster: &str, run: &Run, prices: &Prices) -> Self {
        let own = run.totals(prices);
        Self {
            record: JobRecord::new(cluster, run),
            idleness: own.idleness(),
            idle_core_hours: own.idle_core_hours(),
            idle_gpu_hours: own.gpu_efficiency().map(|_| own.idle_gpu_hours()),
        }
    }
}

/// Also as a task of that array, or with its server's name.
pub fn has_the_id(whole: &str, id: &str) -> bool {
    whole.strip_prefix(id).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '_']))
}
