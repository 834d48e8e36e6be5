//! The GPU use of jobs that have ended. It is fetched a day at a time for everyone, as jobs call for it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::queries::Queries;
use super::server::{Gpu, Point, Readings, Server, names_of};
use super::settings::Settings;
use super::spin;
use crate::model::{Bytes, Gap, Job, Note, Period, Seconds, Timestamp};

const HOUR: i64 = 3600;
const DAY: i64 = 86_400;
/// With samples for less of a run than this, the rest could change the verdict.
const LEAST_COVERED: f64 = 0.8;
/// Up to so many jobs of one user are asked for by name.
const MOST_NAMED: usize = 300;
const LONGEST_RUN: i64 = 92 * DAY;
/// A shorter run may fall between two samples.
const SHORTEST_MISSED: Seconds = Seconds(600);

/// A shorter spin may be a wait that ends.
const SHORTEST_SPIN: Seconds = Seconds(2 * 3600);

pub struct GpuHistory<'a> {
    settings: &'a Settings,
    /// `None` until it is needed. After a failure, it is not asked again.
    server: Option<Result<Server<'a>>>,
    days: BTreeMap<i64, Readings>,
    /// The only jobs that `days` have.
    ids: Option<Vec<String>>,
    measured: u64,
    unmeasured: u64,
}

/// One GPU over one run.
#[derive(Default)]
struct Used {
    sum: f64,
    count: f64,
    covered_seconds: f64,
    most_memory: Option<Bytes>,
    /// By the end of each hour.
    points: BTreeMap<Timestamp, Point>,
}

fn spin_of(gpus: &[Used], run: Period) -> Seconds {
    let hours = gpus.first().into_iter().flat_map(|gpu| gpu.points.keys());
    let stuck = hours.filter(|time| spin::are_stuck(gpus.iter().map(|gpu| gpu.points.get(time))));
    let seconds: i64 = stuck.map(|time| overlap(*time, run)).sum();
    Seconds::checked(seconds as f64).filter(|spin| *spin >= SHORTEST_SPIN).unwrap_or_default()
}

/// The seconds of a run that are in the hour which ends at `time`.
fn overlap(time: Timestamp, run: Period) -> i64 {
    time.min(run.to) - (time - HOUR).max(run.from)
}

impl<'a> GpuHistory<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        Self {
            settings,
            server: None,
            days: BTreeMap::new(),
            ids: None,
            measured: 0,
            unmeasured: 0,
        }
    }

    /// Has the next questions be about these jobs alone, each with its raw id, where that is cheaper.
    pub fn narrow_to<'j>(&mut self, jobs: impl Iterator<Item = (&'j str, &'j Job<'j>)>) {
        let mut ids = BTreeSet::new();
        for (raw_id, job) in jobs.filter(|(_, job)| job.request.gpu_count() > 0) {
            ids.extend(names_of(raw_id, &job.full_id()).map(str::to_owned));
        }
        let ids = Some(Vec::from_iter(ids))
            .filter(|ids| ids.len() <= MOST_NAMED && self.settings.query.is_none());
        if ids != self.ids {
            self.days.clear();
            self.ids = ids;
        }
    }

    /// `counts` is false for a job that is only history, which may well be older than the readings.
    pub fn add_to(&mut self, job: &mut Job, raw_id: &str, counts: bool) {
        let gpus = job.request.gpu_count() as usize;
        if gpus == 0 || !job.is_finished() {
            return;
        }

        let run = Period { from: job.start, to: job.end };
        let length = (run.to - run.from) as f64;
        // A suspended job's GPUs read zero.
        let ran_throughout = length <= job.elapsed.as_f64() * 1.05 + 60.0;
        let is_sound = ran_throughout && (1..LONGEST_RUN).contains(&(run.to - run.from));
        let used = if is_sound { self.used_by(raw_id, &job.full_id(), run) } else { Vec::new() };
        if used.len() != gpus || used.iter().any(|gpu| gpu.covered_seconds < length * LEAST_COVERED)
        {
            self.unmeasured += u64::from(counts && job.elapsed >= SHORTEST_MISSED);
            return;
        }

        job.take_gpu_readings(&Vec::from_iter(
            used.iter().map(|gpu| (gpu.sum / gpu.count).min(100.0)),
        ));
        job.gpu_spin = spin_of(&used, run);
        job.gpu_memory_peak =
            used.iter().filter_map(|gpu| gpu.most_memory).max().or(job.gpu_memory_peak);
        let in_use = used.iter().filter(|gpu| gpu.sum > 0.0).filter_map(|gpu| gpu.most_memory);
        job.gpu_memory_in_all = in_use
            .reduce(|all, more| Bytes(all.0.saturating_add(more.0)))
            .or(job.gpu_memory_in_all);
        self.measured += u64::from(counts);
    }

    fn used_by(&mut self, raw_id: &str, id: &str, run: Period) -> Vec<Used> {
        let days = run.from.div_euclid(DAY)..=(run.to - 1).div_euclid(DAY);
        days.clone().for_each(|day| self.fetch(day));

        let mut gpus = BTreeMap::<&Gpu, Used>::new();
        for readings in days.filter_map(|day| self.days.get(&day)) {
            let own = names_of(raw_id, id).find_map(|name| readings.jobs.get(name));
            for (gpu, points) in own.into_iter().flatten() {
                for (time, point) in points.range(run.from + 1..run.to + HOUR) {
                    gpus.entry(gpu).or_default().add(*time, point, run, readings);
                }
            }
        }
        gpus.into_values().collect()
    }

    fn fetch(&mut self, day: i64) {
        if self.days.contains_key(&day) {
            return;
        }
        let Ok(server) = self.server.get_or_insert_with(|| Server::new(self.settings)) else {
            return;
        };

        let queries =
            Queries { settings: self.settings, step: Seconds::HOUR, ids: self.ids.as_deref() };
        let period = Period { from: day * DAY, to: (day + 1) * DAY };
        match server.readings(&queries, period, true) {
            Ok(mut readings) => {
                spin::mark(server, &queries, period, &mut readings);
                self.days.insert(day, readings);
            }
            Err(error) => self.server = Some(Err(error)),
        }
    }

    /// What administrators should know.
    pub fn note(&self) -> Option<Note> {
        match (&self.server, self.measured, self.unmeasured) {
            (Some(Err(error)), ..) => Some(Note::PrometheusFailed(format!("{error:#}"))),
            (_, _, 0) => None,
            (_, 0, _) => Some(Gap::NoGpuReadings.into()),
            _ => Some(Gap::FewGpuReadings.into()),
        }
    }
}

impl Used {
    fn add(&mut self, time: Timestamp, point: &Point, run: Period, readings: &Readings) {
        // A missed epilog leaves a job's id on an idle GPU. Samples beyond those that the run had room
        // for are taken to be such zeros, which can only raise its average.
        let overlap = overlap(time, run) as f64;
        let room =
            readings.full_count.map_or(f64::MAX, |full| (overlap / HOUR as f64 * full).ceil());
        let count = f64::from(point.count).min(room);

        self.sum += f64::from(point.sum);
        self.count += count;
        self.points.insert(time, *point);
        self.covered_seconds +=
            (count / readings.expected_count(Seconds::HOUR) * HOUR as f64).min(overlap);
        self.most_memory = self.most_memory.max(point.most_memory);
    }
}
