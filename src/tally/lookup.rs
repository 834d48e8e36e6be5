//! A job, ready to be looked up among the groups.

use super::key::{Asked, JobKey, Key};
use super::run::Run;
use super::scheme::{ResourceUse, Scheme};
use crate::model::{Job, Morning, Period, Value, Week, WeekFinder};

const OLDEST: i64 = 60;

pub struct Lookup<'j, 'a> {
    pub cluster: &'j str,
    pub run: Run<'j, 'a>,
    week: Week,
    age: u8,
}

impl<'j, 'a> Lookup<'j, 'a> {
    #[inline(always)]
    pub fn new(cluster: &'j str, run: Run<'j, 'a>, weeks: &mut WeekFinder) -> Self {
        let job = run.job;
        let last_seen =
            if job.is_finished() { job.end } else { job.start + i64::from(job.elapsed.0) };
        let (week, period) = weeks.week_and_period_of(last_seen);
        Self { cluster, run, week, age: age(job, period) }
    }

    #[inline(always)]
    pub fn key<'k>(
        &'k self,
        stem: &'k str,
        label: &'k str,
        morning: Option<Morning>,
        scheme: &Scheme,
    ) -> JobKey<'k> {
        let (run, job) = (&self.run, self.run.job);
        Key {
            week: self.week,
            stem,
            partition: job.partition,
            request: &job.request,
            account: job.account,
            qos: job.qos,
            age: self.age,
            placement: run.placement,
            gpu_type: run.gpu_type,
            node_price: run.node_price.map(f64::to_bits),
            filters: scheme.filters_matching(job),
            resources: self.for_each_resource(scheme, |(asked, _)| asked),
            class: run.class,
            label,
            morning,
        }
    }

    /// Its use of each of the scheme's resources.
    #[inline(always)]
    pub fn resource_peaks(&self, scheme: &Scheme) -> Vec<f64> {
        self.for_each_resource(scheme, |(_, used)| used)
    }

    #[inline(always)]
    fn for_each_resource<T>(&self, scheme: &Scheme, pick: fn((Option<Asked>, f64)) -> T) -> Vec<T> {
        match scheme.resources.as_slice() {
            [] => Vec::new(),
            all => all.iter().map(|names| pick(use_of(self.run.job, names))).collect(),
        }
    }
}

/// How many weeks before the one that `period` covers it was submitted.
#[inline]
fn age(job: &Job, period: Period) -> u8 {
    match period.from - job.submit.unwrap_or(job.start) {
        ..=0 => 0,
        early => (1 + (early - 1) / (7 * 86_400)).min(OLDEST) as u8,
    }
}

/// A job's request for a resource and its use of it, if both are recorded.
fn use_of(job: &Job, names: &ResourceUse) -> (Option<Asked>, f64) {
    let both = || {
        let asked = job.resource(&names.requested)?.requested.as_ref()?;
        let used = job.resource(&names.used)?.used.as_ref()?;
        let is_size = matches!(asked, Value::Size(_));
        // A size with no unit is in bytes.
        let scale = if is_size && !matches!(used, Value::Size(_)) { 1024f64.powi(-3) } else { 1.0 };
        let thousandths = (asked.quantity()? * 1000.0).round() as u64;
        Some((Some(Asked { thousandths, is_size }), used.quantity()? * scale))
    };
    both().unwrap_or_default()
}
