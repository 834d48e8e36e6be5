//! `me --json` and `me --csv`, and a table that its terminal output and its page share.

use serde::Serialize;

use super::finding::Finding;
use super::job::Job;
use super::phrases::{Phrase, Remark};
use super::table::{Cell, Table};
use super::totals::Totals;
use super::words;
use crate::analysis::inspect::{FamilyTotals, Inspection};
use crate::model::{self, Bytes, Seconds, Unit, Week};

/// One person's jobs, as the weekly run would judge them.
#[derive(Serialize)]
pub struct OwnReport {
    pub user: String,
    pub jobs: u64,
    pub core_hours: f64,
    /// Of core-hours.
    pub judged_share: Option<f64>,
    pub weeks: Vec<OwnWeek>,
    pub findings: Vec<Finding>,
    pub families: Vec<Family>,
    pub notes: Vec<String>,
    pub running: Vec<Job>,
}

impl OwnReport {
    pub fn new(user: &str, own: &Inspection) -> Self {
        let mut weeks = Vec::new();
        let mut findings = Vec::new();
        for (cluster, week) in &own.user_weeks {
            weeks.push(OwnWeek {
                cluster: cluster.clone(),
                week: week.week,
                totals: (&week.totals).into(),
                standings: week.standings.iter().map(Standing::from).collect(),
            });
            findings.extend(week.findings.iter().map(Finding::with_lines));
        }

        let mut notes = words::overview_notes(&own.overview);
        notes.push(Remark::BlindSpots.phrase().into());

        let totals = own.totals();
        Self {
            user: user.to_owned(),
            jobs: totals.jobs,
            core_hours: totals.core_hours,
            judged_share: totals.judged_share(),
            weeks,
            findings,
            families: own.families.iter().map(Family::from).collect(),
            notes,
            running: own.running.iter().map(Job::from).collect(),
        }
    }
}

/// One week on one cluster.
#[derive(Serialize)]
pub struct OwnWeek {
    pub cluster: String,
    pub week: Week,
    pub totals: Totals,
    /// A rule that lacked its input has none.
    pub standings: Vec<Standing>,
}

/// How near a user came to one rule's floors.
#[derive(Serialize)]
pub struct Standing {
    pub rule: &'static str,
    pub waste: f64,
    pub unit: Unit,
    pub min_waste: f64,
    pub share: f64,
    pub min_share: f64,
}

impl From<&model::Standing> for Standing {
    fn from(standing: &model::Standing) -> Self {
        Self {
            rule: standing.rule,
            waste: standing.waste,
            unit: standing.unit,
            min_waste: standing.min_waste,
            share: standing.share,
            min_share: standing.min_share,
        }
    }
}

/// Jobs with one name stem and request. It is also a row of CSV.
#[derive(Serialize)]
pub struct Family {
    pub family: String,
    pub cores: u32,
    pub mem_bytes: Option<Bytes>,
    pub gpus: u32,
    pub mem_peak_bytes: Option<Bytes>,
    #[serde(flatten)]
    pub totals: Totals,
    pub cluster: String,
}

impl From<&FamilyTotals> for Family {
    fn from(family: &FamilyTotals) -> Self {
        Self {
            family: family.family.clone(),
            cores: family.cores,
            mem_bytes: family.mem_bytes,
            gpus: family.gpus,
            mem_peak_bytes: family.mem_peak_bytes,
            totals: (&family.totals).into(),
            cluster: family.cluster.clone(),
        }
    }
}

pub fn running_table(own: &Inspection) -> Table {
    let mut table = Table::new(&[
        "Job",
        "Name",
        ">Ran",
        ">Limit?",
        ">Cores",
        ">GPUs?",
        ">CPU used",
        ">Memory used?",
    ]);
    let time = |time: Option<Seconds>| {
        time.map_or(Cell::unknown(), |time| Cell::figure(time.as_f64(), time.to_string()))
    };
    let number = |count: Option<u32>| {
        count.filter(|count| *count > 0).map_or(Cell::unknown(), |count| Cell::amount(count.into()))
    };
    for job in &own.running {
        table.add([
            Cell::text(&job.id),
            Cell::text(words::job_name(job.name.as_deref().unwrap_or_default())),
            time(Some(job.elapsed_s)),
            time(job.time_limit_s),
            number(job.cores),
            number(job.gpus),
            Cell::share(job.cpu_efficiency),
            Cell::share(job.mem_efficiency),
        ]);
    }
    table
}
