//! What one person's later runs say of the advice on an earlier week.

use std::collections::BTreeMap;

use crate::model::{Advice, Bytes, Seconds, Size, State, Timestamp, Week};
use crate::tally::Run;

/// Enough for any person whose names say anything.
const MOST_STEMS: usize = 2000;
/// A later peak above this part of our figure leaves too little room.
const TOO_NEAR: f64 = 0.9;
/// Helper threads can take a program a little past its cores.
const PAST_ITS_CORES: f64 = 1.05;
/// Runs that took less than this part of the earlier ones' time are only a test.
const REAL_WORK: f64 = 0.1;

/// The runs of one name with one request in one week.
#[derive(Default)]
struct Ran {
    first_end: Option<Timestamp>,
    last_end: Timestamp,
    hours: f64,
    longest: Seconds,
    busy_cores: f64,
    busy_gpus: f64,
    /// A run that was killed for memory needed more than it held.
    peak: Bytes,
    gpu_memory_peak: Bytes,
}

type OfAStem = BTreeMap<(Size, Week), Ran>;

/// By cluster and name stem.
#[derive(Default)]
pub struct LaterRuns(BTreeMap<(String, String), OfAStem>);

impl LaterRuns {
    pub fn add(&mut self, cluster: &str, stem: &str, week: Week, run: &Run) {
        let (key, job) = ((cluster.to_owned(), stem.to_owned()), run.job);
        if self.0.len() >= MOST_STEMS && !self.0.contains_key(&key) {
            return;
        }
        let killed_at = job.request.memory.filter(|_| job.state == State::OutOfMemory);
        let busy_gpus = job.gpu_use.unwrap_or(0.0) * f64::from(job.request.gpu_count());

        let ran = self.0.entry(key).or_default().entry((job.request.size(), week)).or_default();
        ran.first_end = Some(ran.first_end.map_or(job.end, |first| first.min(job.end)));
        ran.last_end = ran.last_end.max(job.end);
        ran.hours += job.elapsed.hours();
        ran.longest = ran.longest.max(job.elapsed);
        ran.busy_cores = ran.busy_cores.max(f64::from(run.usage.most_busy_millicores) / 1000.0);
        ran.busy_gpus = ran.busy_gpus.max(busy_gpus);
        ran.peak = ran.peak.max(run.seen_peak().max(killed_at).unwrap_or_default());
        ran.gpu_memory_peak = ran.gpu_memory_peak.max(run.usage.gpu_memory_peak);
    }

    fn of(&self, cluster: &str, stem: &str) -> impl Iterator<Item = (Size, Week, &Ran)> + Clone {
        let runs = self.0.get(&(cluster.to_owned(), stem.to_owned())).into_iter().flatten();
        runs.map(|((size, week), ran)| (*size, *week, ran))
    }

    /// Whether a run of its name after `week` needed more than the advice leaves it.
    pub fn have_outgrown(&self, cluster: &str, week: Week, advice: &Advice) -> bool {
        let (held, edit) = (advice.request.size(), &advice.edit);
        let all = self.of(cluster, &advice.family);
        let in_its_week = all.clone().filter(|(_, then, _)| *then == week);
        let gpu_memory_then = in_its_week.map(|(.., ran)| ran.gpu_memory_peak).max();

        let memory = edit.memory.filter(|cut| Some(*cut) < held.memory);
        let cores = edit.cores.filter(|cut| *cut < held.cores);
        all.filter(|(_, later, _)| *later > week).any(|(.., ran)| {
            memory.is_some_and(|cut| ran.peak > cut.times(TOO_NEAR))
                || cores.is_some_and(|cut| ran.busy_cores > f64::from(cut) * PAST_ITS_CORES)
                || edit.gpus.is_some_and(|cut| ran.busy_gpus > f64::from(cut))
                || edit.time_limit.is_some_and(|cut| ran.longest >= cut)
                || (edit.gpu_model.is_some() && Some(ran.gpu_memory_peak) > gpu_memory_then)
        })
    }

    /// Whether its name has since done real work with requests that are new, and that `differs` holds of.
    pub fn have_replaced(
        &self,
        cluster: &str,
        (stem, size): (&str, Size),
        differs: impl Fn(Size) -> bool,
    ) -> bool {
        let all = self.of(cluster, stem);
        let with_it = all.clone().filter(|(other, ..)| *other == size);
        let Some((.., last)) = with_it.max_by_key(|(_, week, _)| *week) else { return false };

        let ran_before = |size: Size| {
            all.clone().any(|(other, _, ran)| other == size && ran.first_end <= Some(last.last_end))
        };
        let since = all.clone().filter(|(other, ..)| differs(*other) && !ran_before(*other));
        since.map(|(.., ran)| ran.hours).sum::<f64>() > last.hours * REAL_WORK
    }
}
