//! What administrators ask of an accounting file, by any key.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::histogram::Histogram;
use crate::audit;
use crate::model::{Job, Seconds, State, Totals, text};
use crate::records::{Query, Records};
use crate::report::reading::read::{Judging, Tallied};
use crate::scheduler::Cluster;
use crate::tally::Label;

/// Further keys are added up as one.
const MOST_GROUPS: usize = 20_000;
const EXTREMES: usize = 5;

#[derive(Default)]
struct Group {
    totals: Totals,
    cores: u64,
    failed: u64,
    cpu_seconds: Option<f64>,
    energy_joules: Option<f64>,
    elapsed: Histogram,
    wait: Histogram,
    largest: (f64, String),
    longest_queued: (f64, String),
}

/// The jobs with one value of the key, as JSON and CSV give them too. Shares are from 0 to 1.
#[derive(serde::Serialize)]
pub struct Row {
    /// `None` for jobs that have no such value.
    pub key: Option<String>,
    pub jobs: u64,
    pub core_hours: f64,
    pub cpu_s: Option<f64>,
    pub mean_elapsed_s: Option<f64>,
    pub median_elapsed_s: Option<u32>,
    pub p90_elapsed_s: Option<u32>,
    pub p99_elapsed_s: Option<u32>,
    pub mean_wait_s: Option<f64>,
    pub median_wait_s: Option<u32>,
    pub p90_wait_s: Option<u32>,
    pub max_wait_s: Option<u32>,
    pub mean_cores: f64,
    pub gib_hours: f64,
    pub gpu_hours: f64,
    pub judged_share: Option<f64>,
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub gpu_efficiency: Option<f64>,
    /// Failed, timed out, ran out of memory or lost a node.
    pub failed: u64,
    pub energy_kwh: Option<f64>,
    pub cost: Option<f64>,
    pub unused_cost: Option<f64>,
    pub largest_job: Option<String>,
    pub longest_queued_job: Option<String>,
}

/// One of the largest or longest-queued jobs.
pub struct Extreme {
    /// Core-hours, or seconds of waiting.
    pub amount: f64,
    pub id: String,
    pub user: String,
    pub name: String,
    pub cores: u32,
    pub elapsed: Seconds,
}

#[derive(Default)]
pub struct Stats {
    pub by: Label,
    groups: Vec<Group>,
    /// Of each key's group.
    places: BTreeMap<String, usize>,
    pub totals: Totals,
    pub largest: Vec<Extreme>,
    pub longest_queued: Vec<Extreme>,
    /// The names of the site resources that were met.
    pub resources: BTreeSet<String>,
    pub records: Records,
}

fn rank(list: &mut Vec<Extreme>, amount: f64, job: &Job) {
    if amount > 0.0 && list.get(EXTREMES - 1).is_none_or(|least| amount > least.amount) {
        let (id, user, name) =
            (job.full_id().into(), job.user.to_owned(), text::brief(&job.name, 40));
        let extreme =
            Extreme { amount, id, user, name, cores: job.request.cores, elapsed: job.elapsed };
        list.insert(list.partition_point(|known| known.amount >= amount), extreme);
        list.truncate(EXTREMES);
    }
}

fn add_known(sum: &mut Option<f64>, amount: Option<f64>) {
    if let Some(amount) = amount {
        *sum.get_or_insert(0.0) += amount;
    }
}

impl Stats {
    pub fn new(by: &str) -> Self {
        Self { by: Label(by.to_owned()), ..Self::default() }
    }

    pub fn read(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        let (by, mut spare) = (self.by.clone(), String::new());
        let rules = settings.rules.clone().all_off();
        let settings = audit::Settings {
            label: Some(by.clone()),
            rules,
            most_active: None,
            ..settings.clone()
        };
        let tallied = Tallied::read_in_order(cluster, query, &settings, |job| {
            self.add(by.of(job, cluster.name_for(job), &cluster.calendar, &mut spare), job);
        })?;

        tallied.judge(Judging::default(), |_, own| {
            for (key, totals) in own.weeks.iter().flat_map(|week| &week.by_label) {
                self.group(key).totals.add(totals);
                self.totals.add(totals);
            }
        })?;
        self.records.absorb(tallied.into_records());
        Ok(())
    }

    /// Only a new key is copied, as this is called for every job.
    fn group(&mut self, key: &str) -> &mut Group {
        let place = match self.places.get(key) {
            Some(place) => *place,
            None => {
                let key = if self.groups.len() < MOST_GROUPS { key } else { "(others)" };
                *self.places.entry(key.to_owned()).or_insert_with(|| {
                    self.groups.push(Group::default());
                    self.groups.len() - 1
                })
            }
        };
        &mut self.groups[place]
    }

    fn add(&mut self, key: &str, job: &Job) {
        for resource in &job.resources {
            if self.resources.len() < 100 && !self.resources.contains(&resource.name) {
                self.resources.insert(resource.name.clone());
            }
        }
        let group = self.group(key);
        group.cores += u64::from(job.request.cores);
        group.failed += u64::from(matches!(
            job.state,
            State::Failed | State::Timeout | State::OutOfMemory | State::NodeFailure
        ));
        add_known(&mut group.cpu_seconds, job.cpu_seconds);
        add_known(&mut group.energy_joules, job.energy_joules);
        group.elapsed.add(job.elapsed.0);
        job.wait().inspect(|wait| group.wait.add(wait.0));
        let wait = job.wait().map_or(0.0, Seconds::as_f64);
        for (most, amount) in
            [(&mut group.largest, job.core_hours()), (&mut group.longest_queued, wait)]
        {
            if amount > most.0 {
                *most = (amount, job.full_id().into());
            }
        }
        rank(&mut self.largest, job.core_hours(), job);
        rank(&mut self.longest_queued, wait, job);
    }

    /// In order of time for a key that is one, else largest first.
    pub fn rows(&self, priced: bool) -> Vec<Row> {
        let named = |name: &String| Some(name.clone()).filter(|name| !name.is_empty());
        let row = |(key, group): (&String, &Group)| Row {
            key: named(key),
            jobs: group.totals.jobs,
            core_hours: group.totals.core_hours,
            cpu_s: group.cpu_seconds,
            mean_elapsed_s: group.elapsed.mean(),
            median_elapsed_s: group.elapsed.percentile(50),
            p90_elapsed_s: group.elapsed.percentile(90),
            p99_elapsed_s: group.elapsed.percentile(99),
            mean_wait_s: group.wait.mean(),
            median_wait_s: group.wait.percentile(50),
            p90_wait_s: group.wait.percentile(90),
            max_wait_s: group.wait.largest(),
            mean_cores: group.cores as f64 / group.totals.jobs as f64,
            gib_hours: group.totals.gib_hours,
            gpu_hours: group.totals.gpu_hours,
            judged_share: group.totals.judged_share(),
            cpu_efficiency: group.totals.cpu_efficiency(),
            mem_efficiency: group.totals.memory_efficiency(),
            gpu_efficiency: group.totals.gpu_efficiency(),
            failed: group.failed,
            energy_kwh: group.energy_joules.map(|joules| joules / 3.6e6),
            cost: priced.then_some(group.totals.cost),
            unused_cost: priced.then_some(group.totals.unused_cost),
            largest_job: named(&group.largest.1),
            longest_queued_job: named(&group.longest_queued.1),
        };
        let groups = self.places.iter().map(|(key, place)| (key, &self.groups[*place]));
        let mut rows: Vec<_> = groups.map(row).collect();
        if !self.by.is_a_time() {
            rows.sort_by(|a, b| b.core_hours.total_cmp(&a.core_hours));
        }
        rows
    }
}
