//! `me --json` and `me --csv`.

use serde::Serialize;

use crate::model;
use crate::model::{Bytes, Script, Seconds, Unit, Week};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::job::json::Job;
use crate::report::json::finding::Finding;
use crate::report::json::totals::Totals;
use crate::report::reading::inspect::Inspection;
use crate::report::words;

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

        // What is published has no weeks, and so each script that should change stands for itself.
        let to_do = own.scripts.iter().filter(|it| own.published_at.is_some() && it.is_to_do());
        findings.extend(to_do.flat_map(|script| &script.reasons).map(Finding::with_lines));

        let mut notes = words::overview_notes(&own.overview);
        notes.extend(own.published_at.is_none().then(|| Remark::BlindSpots.phrase().into()));

        let totals = own.totals();
        Self {
            user: user.to_owned(),
            jobs: totals.jobs,
            core_hours: totals.core_hours,
            judged_share: totals.judged_share(),
            weeks,
            findings,
            families: own.scripts.iter().map(Family::from).collect(),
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
    pub partition: String,
    /// `fine`, `too-little-to-go-on`, `edit` or `question`.
    pub answer: &'static str,
    /// What its edit changes, if it has one.
    pub advised_cores: Option<u32>,
    pub advised_mem_bytes: Option<Bytes>,
    pub advised_gpus: Option<u32>,
    pub advised_time_limit_s: Option<Seconds>,
    /// Its owner has since moved on to another request.
    pub replaced: bool,
}

impl From<&Script> for Family {
    fn from(script: &Script) -> Self {
        let (size, edit) = (script.id.size, script.answer.edit().cloned().unwrap_or_default());
        Self {
            family: script.id.stem.clone(),
            cores: size.cores,
            mem_bytes: size.memory,
            gpus: size.gpus,
            mem_peak_bytes: script.peak,
            totals: (&script.totals).into(),
            cluster: script.cluster.clone(),
            partition: script.id.partition.clone(),
            answer: script.answer.name(),
            advised_cores: edit.cores,
            advised_mem_bytes: edit.memory,
            advised_gpus: edit.gpus,
            advised_time_limit_s: edit.time_limit,
            replaced: script.is_replaced,
        }
    }
}
