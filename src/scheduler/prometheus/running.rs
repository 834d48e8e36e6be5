//! For how long the GPUs of running jobs have read zero.

use std::collections::BTreeMap;

use anyhow::{Result, bail};

use super::queries::Queries;
use super::server::{Gpu, Points, Readings, Server, names_of};
use super::settings::Settings;
use crate::model::{GpuReading, Period, RunningJob, Seconds, Timestamp, text};

const STEPS_IN_A_WINDOW: f64 = 8.0;
const MOST_STEPS: f64 = 200.0;
/// A step with less of its samples than this is a gap.
const LEAST_COVERED: f64 = 0.5;

/// The steps that end at `now`.
struct Recent {
    readings: Readings,
    step: Seconds,
    now: Timestamp,
    /// A slice's metric has been seen stuck at zero, so it is believed only once one shows work.
    slices_report: bool,
}

/// Two requests, for all jobs. After a failure, each job with GPUs is marked as lacking its reading.
pub fn add_gpu_readings(
    settings: &Settings,
    jobs: &mut [&mut RunningJob],
    window: Seconds,
    look_back: Seconds,
    now: Timestamp,
) -> Result<()> {
    let mut jobs: Vec<_> =
        jobs.iter_mut().filter(|job| job.gpus > 0 && job.gpu_reading != GpuReading::Busy).collect();
    jobs.iter_mut().for_each(|job| job.gpu_reading = GpuReading::Missing);
    if jobs.is_empty() {
        return Ok(());
    }

    let step = window
        .times(1.0 / STEPS_IN_A_WINDOW)
        .max(look_back.times(1.0 / MOST_STEPS))
        .max(Seconds::MINUTE);
    let period =
        Period { from: now - i64::from(look_back.0.div_ceil(step.0)) * i64::from(step.0), to: now };
    let readings =
        Server::new(settings)?.readings(&Queries { settings, step, ids: None }, period, false)?;
    if readings.jobs.is_empty() {
        bail!("{} has no reading for any job", settings.url);
    }

    let has_worked = |(gpu, points): (&Gpu, &Points)| {
        gpu.is_a_slice && points.values().any(|point| point.sum > 0.0)
    };
    let slices_report = readings.jobs.values().flatten().any(has_worked);
    let recent = Recent { readings, step, now, slices_report };
    jobs.iter_mut().for_each(|job| job.gpu_reading = recent.of(job, window));
    Ok(())
}

impl Recent {
    fn of(&self, job: &RunningJob, window: Seconds) -> GpuReading {
        let of_part =
            |raw_id| names_of(raw_id, &job.id).find_map(|name| self.readings.jobs.get(name));
        let mut gpus: BTreeMap<_, _> =
            job.raw_ids.iter().filter_map(|raw_id| of_part(raw_id)).flatten().collect();
        gpus.retain(|_, points| points.contains_key(&self.now));

        let lately = self.now - i64::from(window.min(job.ran).0) + 1;
        let is_busy = |points: &&&Points| points.range(lately..).any(|(_, point)| point.sum > 0.0);
        let busy = gpus.values().filter(is_busy).count();
        let while_running =
            |time: Seconds| Seconds(time.0.saturating_sub(self.suspended(job))).min(job.ran);
        let times = gpus.iter().map(|(gpu, points)| while_running(self.idle_time(gpu, points)));
        let idle: Vec<_> = times.filter(|time| *time >= window).collect();

        match idle.iter().min() {
            Some(&time) if gpus.len() == job.gpus as usize && idle.len() + busy == gpus.len() => {
                GpuReading::Idle { gpus: idle.len() as u32, time }
            }
            _ if busy > 0 => GpuReading::Busy,
            _ => GpuReading::Missing,
        }
    }

    /// The seconds for which it has been suspended, when its GPUs read zero through no fault of its own.
    fn suspended(&self, job: &RunningJob) -> u32 {
        let lost = if job.start > 0 { self.now - job.start - i64::from(job.ran.0) } else { 0 };
        u32::try_from(lost).ok().filter(|lost| *lost > Seconds::MINUTE.0).unwrap_or(0)
    }

    /// Back to the last step that has any use, or too few samples.
    fn idle_time(&self, gpu: &Gpu, points: &Points) -> Seconds {
        let enough = self.readings.expected_count(self.step) * LEAST_COVERED;
        let is_idle = |time: &Timestamp| {
            points
                .get(time)
                .is_some_and(|point| point.sum == 0.0 && f64::from(point.count) >= enough)
        };
        let times = (0..).map(|back| self.now - back * i64::from(self.step.0));
        let steps = if gpu.is_a_slice && !self.slices_report {
            0
        } else {
            times.take_while(is_idle).count()
        };
        self.step.times(steps as f64)
    }
}

/// What the server has of the last day.
pub fn check(settings: &Settings, now: Timestamp) -> Result<String> {
    let queries = Queries { settings, step: Seconds::HOUR, ids: None };
    let jobs = Server::new(settings)?
        .readings(&queries, Period { from: now - 86_400, to: now }, true)?
        .jobs;
    let Some(example) = jobs.keys().next_back() else {
        bail!(
            "{} has no reading with the label `{}` in the last day. Unless no job used a GPU, check `exporter`, \
             `selector` and the prolog that names each GPU's job",
            settings.url,
            settings.job_label()
        );
    };
    Ok(format!(
        "GPU readings for {} in the last day, such as {}",
        text::count(jobs.len(), "job"),
        text::brief(example, 40)
    ))
}
