//! Which of a cluster's running jobs are idle, and whether that can be believed.

use std::collections::BTreeSet;

use super::settings::Settings;
use super::track::{Interval, STILL_CPU, Samples, track};
use crate::model::text::ratio;
use crate::model::{
    GpuReading, IdleJob, Reading, RunningJob, Sample, Seconds, Sign, Totals, Warning,
};

/// With fewer jobs than this, most of them looking idle is no sign of a fault.
const FEWEST_JOBS: usize = 20;
const FEWEST_OWNERS: usize = 3;
/// The bytes that loading a large program can take.
const IO_OF_A_START: f64 = 1e9;

#[derive(Default)]
pub struct Judged {
    /// To keep for the next pass.
    pub samples: Samples,
    /// Through all of `idle_for`, and over the floor.
    pub idle: Vec<IdleJob>,
    /// The ids of those that were seen at work in any way, and of those whose GPUs were.
    at_work: BTreeSet<String>,
    gpus_at_work: BTreeSet<String>,
    pub measured: usize,
    /// If set, nobody is to be written to.
    pub broken: Option<Broken>,
}

impl Judged {
    /// Keeps the last sample of each of these jobs that has no new one, to show later whether it worked.
    pub fn remember_the_missed<'j>(
        &mut self,
        ids: impl Iterator<Item = &'j String>,
        earlier: &Samples,
    ) {
        for (id, last) in ids.filter_map(|id| earlier.get_key_value(id)) {
            let missed = Sample { was_missed: true, is_kept: false, ..*last };
            self.samples.entry(id.clone()).or_insert(missed);
        }
    }

    /// Whether what a warning said of its job has stopped being so.
    pub fn has_resumed(&self, warning: &Warning) -> bool {
        let seen = if warning.sign == Sign::Still { &self.at_work } else { &self.gpus_at_work };
        seen.contains(&warning.id)
    }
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

/// `jobs` are all that are watched, whether or not they were measured.
pub fn judge(
    cluster: &str,
    jobs: &[&RunningJob],
    earlier: &Samples,
    settings: &Settings,
) -> Judged {
    // A device that cannot report reads zero too.
    let has_worked = |job: &&&RunningJob| {
        matches!(
            job.gpu_reading,
            GpuReading::Busy | GpuReading::Paused | GpuReading::Spinning { .. }
        )
    };
    let reporting: BTreeSet<_> = jobs.iter().filter(has_worked).map(|job| &job.gpu_model).collect();

    let mut judged = Judged::default();
    let (mut all, mut on_gpus) = (Broken::default(), Broken::default());
    let mut owners = BTreeSet::new();
    for &job in jobs {
        let last = earlier.get(&job.id);
        let tracked = job.reading.map(|reading| track(last, job, reading, settings.idle_for));
        let (mut sample, interval) = tracked.unzip();
        if job.gpu_reading == GpuReading::NeverUsed && !reporting.contains(&job.gpu_model) {
            sample.iter_mut().for_each(|sample| sample.sure_since = sample.ran);
        }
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
            let looks_idle = idle_gpus.is_some() || interval == Some(Interval::Still);
            all.count(looks_idle);
            owners.extend(looks_idle.then_some(&job.user));
        }
        if job.gpu_reading == GpuReading::Busy || idle_gpus.is_some_and(|(idle, _)| idle < job.gpus)
        {
            judged.gpus_at_work.insert(job.id.clone());
        }
        if judged.gpus_at_work.contains(&job.id) || interval == Some(Interval::AtWork) {
            judged.at_work.insert(job.id.clone());
        }
        let mut idle = idleness(cluster, job, sample.as_ref(), idle_gpus, settings);
        // A host that is down leaves its jobs' figures frozen, their clocks too.
        if let Some(idle) = idle.as_mut().filter(|_| last.is_some_and(|last| last.ran == job.ran)) {
            idle.sure_since = idle.sure_since.map(|_| job.ran);
        }
        let is_kept = idle.is_some() && job.is_marked_to_keep();
        judged.samples.extend(sample.map(|sample| (job.id.clone(), Sample { is_kept, ..sample })));
        judged.idle.extend(idle);
    }

    judged.measured = all.measured;
    // Where only the largest are measured, one person's array can be most of those.
    let is_widespread = owners.len() >= FEWEST_OWNERS || all.idle * 2 > jobs.len();
    let too_many = [all, on_gpus].into_iter().find(Broken::is_too_many);
    judged.broken = too_many.filter(|_| is_widespread && !judged.idle.is_empty());
    if judged.broken.is_some() {
        judged.samples.values_mut().for_each(|sample| sample.sure_since = sample.ran);
    }
    judged
}

/// For a job that is asked about between passes, or where there are none. It is also idle if all the
/// CPU time that it ever used would not make one window a busy one.
pub fn judge_one(
    cluster: &str,
    job: &RunningJob,
    earlier: &Samples,
    settings: &Settings,
) -> Option<IdleJob> {
    let from_its_start = || {
        let reading = job
            .reading
            .filter(|reading| reading.cpu_seconds <= STILL_CPU * settings.idle_for.as_f64())?;
        let has_samples = earlier.get(&job.id).is_some_and(|last| last.start == job.start);
        (!has_samples && reading.io_bytes <= Some(IO_OF_A_START)).then_some(())?;
        let reading = Reading { io_bytes: None, ..reading };
        let job = RunningJob { reading: Some(reading), ..job.clone() };
        let (sample, _) = track(None, &job, reading, settings.idle_for);
        let earlier =
            Samples::from([(job.id.clone(), Sample { still_since: Seconds(0), ..sample })]);
        judge(cluster, &[&job], &earlier, settings).idle.pop().filter(|_| !job.has_no_step)
    };
    judge(cluster, &[job], earlier, settings).idle.pop().or_else(from_its_start)
}

/// Whether work at its earlier pace, on one core at most, would have shown in the counter by now.
fn would_have_moved(sample: &Sample, time: Seconds) -> bool {
    let pace = ratio(sample.reading.cpu_seconds, sample.still_since.as_f64()).unwrap_or(0.0);
    time.as_f64() * pace.clamp(STILL_CPU, 1.0) > sample.reading.unreported_seconds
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
        would_have_moved(sample, time).then_some((Sign::Still, time, job.cores, job.gpus))
    });
    let on_gpus = idle_gpus.map(|(gpus, time)| {
        let sign = if gpus < job.gpus { Sign::SomeGpusIdle } else { Sign::AllGpusIdle };
        (sign, time.min(job.ran), 0, gpus)
    });

    let spinning = match job.gpu_reading {
        GpuReading::Spinning { time } => Some((Sign::GpusSpin, time, 0, job.gpus)),
        _ => None,
    };
    let is_enough = |(_, time, cores, gpus): &(Sign, Seconds, u32, u32)| {
        let weight = f64::from(*gpus).max(f64::from(*cores) / Totals::CORES_TO_A_GPU);
        *time >= settings.idle_for && weight * time.hours() >= settings.min_waste
    };
    let (sign, time, cores, gpus) =
        [still, on_gpus, spinning].into_iter().flatten().find(is_enough)?;
    let sure_since = sample
        .map(|sample| sample.sure_since)
        .filter(|since| sign == Sign::Still && *since < job.ran);
    Some(IdleJob {
        cluster: cluster.to_owned(),
        job: job.clone(),
        sign,
        time,
        cores,
        gpus,
        sure_since,
    })
}
