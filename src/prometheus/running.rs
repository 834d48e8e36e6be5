//! For how long the GPUs of running jobs have read zero, or have been stuck at full use.

use std::collections::BTreeMap;

use std::time::Instant;

use anyhow::{Result, bail};

use super::queries::Queries;
use super::server::{Gpu, Points, Readings, Server, names_of};
use super::settings::Settings;
use super::spin;
use crate::model::{GpuReading, Period, RunningJob, Seconds, Timestamp, text};

const STEPS_IN_A_WINDOW: f64 = 8.0;
const MOST_STEPS: f64 = 200.0;
/// A step with less of its samples than this is a gap.
const LEAST_COVERED: f64 = 0.5;

/// A job this new may not have been scraped yet.
const NEW: Seconds = Seconds(15 * 60);

/// The last steps up to `now`. They end at multiples of the step, so the very last is seldom whole.
struct Recent {
    readings: Readings,
    step: Seconds,
    now: Timestamp,
    /// A slice's metric has been seen stuck at zero, so it is believed only once one shows work.
    slices_report: bool,
}

/// A few requests, for all jobs. Returns the ids of those that lack a series for each of their GPUs.
/// After a failure, each job with GPUs is marked as lacking its reading.
pub fn add_gpu_readings(
    settings: &Settings,
    jobs: &mut [&mut RunningJob],
    window: Seconds,
    look_back: Seconds,
    now: Timestamp,
    deadline: Instant,
) -> Result<Vec<String>> {
    let mut jobs: Vec<_> = jobs.iter_mut().filter(|job| job.gpus > 0).collect();
    for job in jobs.iter_mut().filter(|job| job.gpu_reading != GpuReading::Busy) {
        job.gpu_reading = GpuReading::Missing;
    }
    if jobs.is_empty() {
        return Ok(Vec::new());
    }

    let step = window
        .times(1.0 / STEPS_IN_A_WINDOW)
        .max(look_back.times(1.0 / MOST_STEPS))
        .max(Seconds::MINUTE);
    let (server, queries) =
        (Server::new(settings)?.until(deadline), Queries { settings, step, ids: None });
    let period = steps_around(now - i64::from(look_back.0), now, step);
    let mut readings = server.readings(&queries, period, false)?;
    if readings.jobs.is_empty() {
        bail!("{} has no reading for any job", settings.url);
    }
    spin::mark(&server, &queries, period, &mut readings);

    let has_worked = |(gpu, points): (&Gpu, &Points)| {
        gpu.is_a_slice && points.values().any(|point| point.sum > 0.0)
    };
    let slices_report = readings.jobs.values().flatten().any(has_worked);
    let recent = Recent { readings, step, now, slices_report };
    let mut unread = Vec::new();
    for job in jobs {
        let gpus = recent.gpus_of(job);
        if gpus.len() != job.gpus as usize && job.ran > NEW {
            unread.push(job.id.clone());
        }
        job.gpu_use = recent.average(job, &gpus, window).or(job.gpu_use);
        match recent.reading(job, &gpus, window) {
            // The scheduler sees the job's own processes, and the monitor may watch a neighbour's GPU.
            GpuReading::Idle { .. } | GpuReading::Missing
                if job.gpu_reading == GpuReading::Busy => {}
            reading => job.gpu_reading = reading,
        }
    }
    Ok(unread)
}

/// The whole steps that cover a time.
fn steps_around(from: Timestamp, to: Timestamp, step: Seconds) -> Period {
    let step = i64::from(step.0);
    Period { from: from - from.rem_euclid(step), to: to + (-to).rem_euclid(step) }
}

impl Recent {
    fn last_whole_step(&self) -> Timestamp {
        self.now - self.now.rem_euclid(self.step.0.into())
    }

    /// Those that still have samples.
    fn gpus_of(&self, job: &RunningJob) -> BTreeMap<&Gpu, &Points> {
        let of_part =
            |raw_id| names_of(raw_id, &job.id).find_map(|name| self.readings.jobs.get(name));
        let all = job.raw_ids.iter().filter_map(|raw_id| of_part(raw_id)).flatten();
        all.filter(|(_, points)| points.range(self.last_whole_step()..).next().is_some()).collect()
    }

    fn reading(
        &self,
        job: &RunningJob,
        gpus: &BTreeMap<&Gpu, &Points>,
        window: Seconds,
    ) -> GpuReading {
        let lately = self.now - i64::from(window.min(job.ran).0) + 1;
        let is_busy = |points: &&&Points| points.range(lately..).any(|(_, point)| point.sum > 0.0);
        let busy = gpus.values().filter(is_busy).count();
        let has_all = gpus.len() == job.gpus as usize;

        let while_running =
            |time: Seconds| Seconds(time.0.saturating_sub(self.suspended(job))).min(job.ran);
        let spin = while_running(self.spin_time(gpus));
        let times = gpus.iter().map(|(gpu, points)| while_running(self.idle_time(gpu, points)));
        let idle: Vec<_> = times.filter(|time| *time >= window).collect();
        match idle.iter().min() {
            _ if has_all && spin >= window => GpuReading::Spinning { time: spin },
            Some(&time) if has_all && idle.len() + busy == gpus.len() => {
                GpuReading::Idle { gpus: idle.len() as u32, time }
            }
            _ if busy > 0 => GpuReading::Busy,
            _ => GpuReading::Missing,
        }
    }

    fn average(
        &self,
        job: &RunningJob,
        gpus: &BTreeMap<&Gpu, &Points>,
        window: Seconds,
    ) -> Option<f64> {
        let lately = self.now - i64::from(window.min(job.ran).0) + 1;
        let points =
            || gpus.values().flat_map(|points| points.range(lately..)).map(|(_, point)| point);
        let (sum, count): (f32, f32) =
            (points().map(|it| it.sum).sum(), points().map(|it| it.count).sum());
        text::ratio(f64::from(sum) / 100.0, count.into())
            .filter(|_| gpus.len() == job.gpus as usize)
    }

    /// The seconds for which it has been suspended, when its GPUs read zero through no fault of its own.
    fn suspended(&self, job: &RunningJob) -> u32 {
        let lost = if job.start > 0 { self.now - job.start - i64::from(job.ran.0) } else { 0 };
        u32::try_from(lost).ok().filter(|lost| *lost > Seconds::MINUTE.0).unwrap_or(0)
    }

    /// Back to the last step that has any use, or too few samples.
    fn idle_time(&self, gpu: &Gpu, points: &Points) -> Seconds {
        if gpu.is_a_slice && !self.slices_report {
            return Seconds(0);
        }
        self.time_back(points, |time| points.get(&time).is_some_and(|point| point.sum == 0.0))
    }

    fn spin_time(&self, gpus: &BTreeMap<&Gpu, &Points>) -> Seconds {
        let are_stuck = |time| spin::are_stuck(gpus.values().map(move |points| points.get(&time)));
        gpus.values().map(|points| self.time_back(points, are_stuck)).min().unwrap_or_default()
    }

    /// For how long up to now something has held of each step of a GPU, with enough samples.
    fn time_back(&self, points: &Points, holds: impl Fn(Timestamp) -> bool) -> Seconds {
        let (step, last_whole) = (i64::from(self.step.0), self.last_whole_step());
        // A server may refuse to look ahead, and the last step may have no sample yet.
        let under_way = last_whole + step;
        let seconds_under_way = match points.contains_key(&under_way) {
            true if !holds(under_way) => return Seconds(0),
            true => self.now - last_whole,
            false => 0,
        };
        let enough = self.readings.expected_count(self.step) * LEAST_COVERED;
        let is_covered =
            |time| points.get(&time).is_some_and(|point| f64::from(point.count) >= enough);
        let times = (0..).map(|back| last_whole - back * step);
        let steps = times.take_while(|time| is_covered(*time) && holds(*time)).count();
        Seconds::checked((steps as i64 * step + seconds_under_way) as f64).unwrap_or_default()
    }
}

/// What the server has of the last day.
pub fn check(settings: &Settings, now: Timestamp) -> Result<String> {
    let queries = Queries { settings, step: Seconds::HOUR, ids: None };
    let jobs = Server::new(settings)?
        .readings(&queries, steps_around(now - 86_400, now, Seconds::HOUR), true)?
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
