//! Which of a cluster's running jobs are idle, and whether that can be believed.

use std::collections::BTreeSet;

use super::settings::Settings;
use super::track::{Interval, Samples, track};
use crate::model::{
    GpuReading, IdleJob, RunningJob, Sample, Seconds, Sequel, Sign, Timestamp, Totals, Warning,
};

/// With fewer jobs than this, most of them looking idle is no sign of a fault.
const FEWEST_JOBS: usize = 20;

#[derive(Default)]
pub struct Judged {
    /// To keep for the next pass.
    pub samples: Samples,
    /// Through all of `idle_for`, and over the floor.
    pub idle: Vec<IdleJob>,
    /// The ids of those that were seen to use all that they hold.
    pub at_work: BTreeSet<String>,
    pub measured: usize,
    /// If set, nobody is to be written to.
    pub broken: Option<Broken>,
}

/// So many of the measured jobs look idle that the measuring must be at fault.
#[derive(Clone, Copy, Default)]
pub struct Broken {
    pub idle: usize,
    pub measured: usize,
}

impl Broken {
    fn count(&mut self, looks_idle: bool) {
        self.measured += 1;
        self.idle += usize::from(looks_idle);
    }

    fn is_too_many(&self) -> bool {
        self.measured >= FEWEST_JOBS && self.idle * 2 > self.measured
    }
}

pub fn judge(
    cluster: &str,
    jobs: &[&RunningJob],
    earlier: &Samples,
    settings: &Settings,
) -> Judged {
    // A device that cannot report reads zero too.
    let has_worked =
        |job: &&&RunningJob| matches!(job.gpu_reading, GpuReading::Busy | GpuReading::Paused);
    let reporting: BTreeSet<_> = jobs.iter().filter(has_worked).map(|job| &job.gpu_model).collect();

    let mut judged = Judged::default();
    let (mut all, mut on_gpus) = (Broken::default(), Broken::default());
    for &job in jobs.iter().filter(|job| !job.is_suspended) {
        let tracked =
            job.reading.map(|reading| track(earlier.get(&job.id), job, reading, settings.idle_for));
        let (sample, interval) = tracked.unzip();
        let idle_gpus = match job.gpu_reading {
            GpuReading::Idle { gpus, time } => Some((gpus, time)),
            GpuReading::NeverUsed if reporting.contains(&job.gpu_model) => {
                sample.map(|sample| (job.gpus, Seconds(job.ran.0 - sample.gpus_unused_since.0)))
            }
            _ => None,
        };

        let gpus_are_read = idle_gpus.is_some() || has_worked(&&job);
        if gpus_are_read {
            on_gpus.count(idle_gpus.is_some());
        }
        if gpus_are_read || sample.is_some() {
            all.count(idle_gpus.is_some() || interval == Some(Interval::Still));
        }
        let is_seen_busy =
            interval == Some(Interval::AtWork) && job.gpu_reading != GpuReading::Missing;
        if job.gpu_reading == GpuReading::Busy || (is_seen_busy && idle_gpus.is_none()) {
            judged.at_work.insert(job.id.clone());
        }
        judged.idle.extend(idleness(cluster, job, sample.as_ref(), idle_gpus, settings));
        judged.samples.extend(sample.map(|sample| (job.id.clone(), sample)));
    }

    judged.measured = all.measured;
    judged.broken =
        [all, on_gpus].into_iter().find(Broken::is_too_many).filter(|_| !judged.idle.is_empty());
    judged
}

/// The strongest sign that has lasted, and has wasted enough.
fn idleness(
    cluster: &str,
    job: &RunningJob,
    sample: Option<&Sample>,
    idle_gpus: Option<(u32, Seconds)>,
    settings: &Settings,
) -> Option<IdleJob> {
    let still = sample.and_then(|sample| {
        let time = Seconds(job.ran.0 - sample.still_since.0);
        // One busy core would have moved the counter by now.
        (time.as_f64() > sample.reading.unreported_seconds).then_some((
            Sign::Still,
            time,
            job.cores,
            job.gpus,
        ))
    });
    let on_gpus = idle_gpus.map(|(gpus, time)| {
        let sign = if gpus < job.gpus { Sign::SomeGpusIdle } else { Sign::AllGpusIdle };
        (sign, time.min(job.ran), 0, gpus)
    });

    let is_enough = |(_, time, cores, gpus): &(Sign, Seconds, u32, u32)| {
        let weight = f64::from(*gpus).max(f64::from(*cores) / Totals::CORES_TO_A_GPU);
        *time >= settings.idle_for && weight * time.hours() >= settings.min_waste
    };
    let (sign, time, cores, gpus) = still.filter(is_enough).or(on_gpus.filter(is_enough))?;
    Some(IdleJob { cluster: cluster.to_owned(), job: job.clone(), sign, time, cores, gpus })
}

/// `idle` is from this very pass.
pub fn is_due_for_command(
    warning: &Warning,
    idle: &IdleJob,
    settings: &Settings,
    now: Timestamp,
) -> bool {
    let has_had_time = |sent_at| now - sent_at >= i64::from(settings.command_after.0);
    !settings.command.is_empty()
        && warning.announced
        && warning.sequel == Sequel::StillIdle
        && warning.sent_at.is_some_and(has_had_time)
        && idle.sign != Sign::SomeGpusIdle
}
