//! What one person's running jobs have used so far.

use std::time::{Duration, Instant};

use anyhow::Result;

use super::job_record::JobRecord;
use crate::model::{Job, Request, RunningJob, State, Timestamp, text};
use crate::scheduler::{Asking, Cluster};
use crate::tally::{Run, Scheme};

/// Each question goes to every node of a job.
const MOST_ASKED_AFTER: usize = 10;
/// A page is worth more without them than late.
const PATIENCE: Duration = Duration::from_secs(10);

/// A scheduler records a step's usage when it ends; for those under way it must be asked.
/// `asked` is the id by which they were found, if they were.
pub fn add_usage_so_far(jobs: Vec<&mut JobRecord>, asked: Option<&str>, cluster: &Cluster) {
    // A task of an array that asks about itself gives its own number, which saves looking that up.
    let is_its_own = |id: &&str| jobs.len() == 1 && !jobs[0].id.starts_with(id);
    let own_number = asked.filter(is_its_own);
    let start = Instant::now();
    for (place, job) in jobs.into_iter().filter(|job| job.state == State::Running).enumerate() {
        let may_ask = place < MOST_ASKED_AFTER && start.elapsed() < PATIENCE;
        let answer = may_ask.then(|| cluster.usage_so_far(own_number.unwrap_or(&job.id))).flatten();
        // Without them, the ended steps alone would make it look idle.
        let so_far = answer.and_then(|answer| {
            answer.inspect_err(|error| tracing::info!("no live figures: {error:#}")).ok()
        });
        let (cpu, memory) =
            so_far.map(|so_far| (so_far.cpu_seconds, so_far.memory)).unwrap_or_default();
        job.cpu_s = cpu.map(|cpu| cpu + job.cpu_s.unwrap_or(0.0));
        job.mem_peak_bytes = memory.and(memory.max(job.mem_peak_bytes));
        let held = job.elapsed_s.as_f64() * f64::from(job.physical_cores.unwrap_or(0));
        job.cpu_efficiency = job.cpu_s.and_then(|cpu| text::ratio(cpu, held));
        job.mem_efficiency =
            job.mem_peak_bytes.zip(job.mem_bytes).map(|(peak, held)| peak.gib() / held.gib());
    }
}

/// For a scheduler whose records have only the jobs that have ended.
pub fn from_the_queue(user: &str, cluster: &Cluster, now: Timestamp) -> Result<Vec<JobRecord>> {
    let (settings, calendar) = (&cluster.settings, &cluster.calendar);
    let asking = Asking { settings, calendar, now, deadline: Instant::now() + PATIENCE };
    let running = settings.queue()?.running(&asking)?;

    Ok(running.iter().filter(|job| job.user == user).map(|job| record_of(job, cluster)).collect())
}

pub fn record_of(running: &RunningJob, cluster: &Cluster) -> JobRecord {
    let RunningJob { cores, gpus, time_limit, .. } = *running;
    let job = Job {
        id: running.id.as_str().into(),
        state: State::Running,
        elapsed: running.ran,
        cpu_seconds: running.reading.map(|reading| reading.cpu_seconds),
        request: Request { cores, gpus: Some(gpus), time_limit, ..Request::default() }.into(),
        ..running.as_job()
    };
    let run = Run::of(&job, &cluster.site.inventory, &Scheme::default());
    JobRecord { gpu_util: running.gpu_use, ..JobRecord::new(&cluster.settings.name, &run) }
}
