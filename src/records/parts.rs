//! Joins parallel tasks to their job, where each task has a row of its own,
//! written before the job's. Each repeats the job's whole slot count, and the job's own usage
//! leaves the tasks out.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::model::{Bytes, Doubt, Job, Per, Spread, Timestamp};

/// Far more parallel jobs than run at once. Past this, the half that ended first is forgotten.
const MOST_WAITING: usize = 50_000;

#[derive(Default)]
struct Tasks {
    rows: u64,
    rows_in_period: u64,
    last_end: Timestamp,
    cpu_seconds: f64,
    /// Summed, which overstates if tasks ran in turn.
    peak_by_host: BTreeMap<String, u64>,
    address_space: u64,
    doubt: Option<Doubt>,
}

#[derive(Default)]
pub struct WaitingTasks {
    by_job: HashMap<String, Tasks>,
    forgotten_rows: u64,
    /// Tasks that ended before this moment may not have been seen.
    pub complete_from: Timestamp,
}

impl WaitingTasks {
    pub fn is_empty(&self) -> bool {
        self.by_job.is_empty()
    }

    pub fn hold(&mut self, task: &Job, in_period: bool) {
        if self.by_job.len() >= MOST_WAITING {
            self.forget_oldest();
        }
        let tasks = self.by_job.entry(task.full_id().into()).or_default();
        tasks.rows += 1;
        tasks.rows_in_period += u64::from(in_period);
        tasks.last_end = tasks.last_end.max(task.end);
        tasks.cpu_seconds += task.cpu_seconds.unwrap_or(0.0);
        let on_host = tasks.peak_by_host.entry(task.hosts.to_string()).or_default();
        *on_host = on_host.saturating_add(task.memory_peak.unwrap_or_default().0);
        tasks.address_space =
            tasks.address_space.saturating_add(task.address_space_peak.unwrap_or_default().0);
        tasks.doubt = tasks.doubt.or(task.doubt);
    }

    fn forget_oldest(&mut self) {
        let mut ends: Vec<_> = self.by_job.values().map(|tasks| tasks.last_end).collect();
        let middle = *ends.select_nth_unstable(MOST_WAITING / 2).1;
        let forgotten = self.by_job.extract_if(|_, tasks| tasks.last_end <= middle);
        self.forgotten_rows += forgotten.map(|(_, tasks)| tasks.rows_in_period).sum::<u64>();
        self.complete_from = self.complete_from.max(middle + 1);
    }

    /// Adds the job's tasks to it, and returns how many rows they were.
    #[inline]
    pub fn add_to(&mut self, job: &mut Job) -> u64 {
        if job.request.parallel_env.is_empty() || self.by_job.is_empty() {
            return 0;
        }
        if job.start < self.complete_from && job.spread != Spread::Measured {
            job.doubt = Some(Doubt::PartsMissing);
        }
        let Some(mut tasks) = self.by_job.remove(&*job.full_id()) else { return 0 };
        // Job numbers wrap.
        if tasks.last_end < job.start {
            self.forgotten_rows += tasks.rows_in_period;
            return 0;
        }
        let own = tasks.peak_by_host.entry(job.hosts.to_string()).or_default();
        *own = own.saturating_add(job.memory_peak.unwrap_or_default().0);
        let peaks = tasks.peak_by_host.values().copied();
        job.memory_peak = Bytes(peaks.clone().fold(0, u64::saturating_add)).nonzero();
        job.host_peak = peaks.max().map(Bytes);
        job.address_space_peak =
            job.address_space_peak.map(|own| Bytes(own.0.saturating_add(tasks.address_space)));
        job.cpu_seconds =
            Some(job.cpu_seconds.unwrap_or(0.0) + tasks.cpu_seconds).filter(|cpu| *cpu > 0.0);
        job.request.nodes = tasks.peak_by_host.len() as u32;
        if job.request.memory_request.per == Some(Per::Node) {
            job.request.memory =
                job.request.memory.map(|each| each.times(job.request.nodes.into()));
        }
        job.hosts = Vec::from_iter(tasks.peak_by_host.into_keys()).join(",").into();
        job.request.ranks = Some(job.request.cores);
        job.spread = Spread::Measured;
        job.doubt = job.doubt.or(tasks.doubt);
        tasks.rows
    }

    /// The rows in the period whose job never came.
    pub fn orphans(&self) -> u64 {
        self.forgotten_rows + self.by_job.values().map(|tasks| tasks.rows_in_period).sum::<u64>()
    }
}
