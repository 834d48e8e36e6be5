//! Whether one person's later runs show that a request has been changed.

use std::collections::BTreeMap;

use crate::model::{Job, Size, Timestamp, Week};

/// Enough for any person whose names say anything.
const MOST_STEMS: usize = 2000;
/// Runs that took less than this part of the earlier ones' time are only a test.
const REAL_WORK: f64 = 0.1;

/// The runs of one name with one request in one week.
#[derive(Default)]
struct Ran {
    first_end: Option<Timestamp>,
    last_end: Timestamp,
    hours: f64,
}

type OfAStem = BTreeMap<(Size, Week), Ran>;

/// By cluster and name stem.
#[derive(Default)]
pub struct LaterRuns(BTreeMap<(String, String), OfAStem>);

impl LaterRuns {
    pub fn add(&mut self, cluster: &str, stem: &str, week: Week, job: &Job) {
        let key = (cluster.to_owned(), stem.to_owned());
        if self.0.len() >= MOST_STEMS && !self.0.contains_key(&key) {
            return;
        }

        let ran = self.0.entry(key).or_default().entry((job.request.size(), week)).or_default();
        ran.first_end = Some(ran.first_end.map_or(job.end, |first| first.min(job.end)));
        ran.last_end = ran.last_end.max(job.end);
        ran.hours += job.elapsed.hours();
    }

    fn of(&self, cluster: &str, stem: &str) -> impl Iterator<Item = (Size, Week, &Ran)> + Clone {
        let runs = self.0.get(&(cluster.to_owned(), stem.to_owned())).into_iter().flatten();
        runs.map(|((size, week), ran)| (*size, *week, ran))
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
