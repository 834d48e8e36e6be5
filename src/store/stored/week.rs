//! `weeks.summary` and `weeks.records`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::note::{Note, SettingWaste};
use crate::model::{self, Dialect, NotJudged};
use crate::scheduler::{self, Skip};

/// What is known of a whole cluster's week.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WeekSummary {
    scheduler: Dialect,
    users: u64,
    totals: Totals,
    not_judged: BTreeMap<NotJudged, Unjudged>,
    possibly_unmeasured: Vec<String>,
    notes: Vec<Note>,
    setting_waste: Vec<SettingWaste>,
    jobs_by_day: [u64; 7],
}

#[derive(Serialize, Deserialize)]
struct Unjudged {
    jobs: u64,
    core_hours: f64,
}

impl From<&model::WeekSummary> for WeekSummary {
    fn from(summary: &model::WeekSummary) -> Self {
        let mut not_judged = BTreeMap::new();
        for (reason, sums) in &summary.not_judged {
            not_judged.insert(*reason, Unjudged { jobs: sums.jobs, core_hours: sums.core_hours });
        }

        Self {
            scheduler: summary.dialect,
            users: summary.users,
            jobs_by_day: summary.jobs_by_day,
            totals: (&summary.totals).into(),
            not_judged,
            possibly_unmeasured: summary.possibly_unmeasured.clone(),
            notes: summary.notes.iter().map(Note::from).collect(),
            setting_waste: summary.setting_waste.iter().map(Into::into).collect(),
        }
    }
}

impl From<WeekSummary> for model::WeekSummary {
    fn from(stored: WeekSummary) -> Self {
        let mut summary = Self {
            dialect: stored.scheduler,
            setting_waste: stored.setting_waste.into_iter().map(Into::into).collect(),
            users: stored.users,
            jobs_by_day: stored.jobs_by_day,
            totals: stored.totals.into(),
            not_judged: BTreeMap::new(),
            possibly_unmeasured: stored.possibly_unmeasured,
            notes: stored.notes.into_iter().map(Into::into).collect(),
        };

        for (reason, unjudged) in stored.not_judged {
            let sums = summary.not_judged.entry(reason).or_default();
            sums.jobs = unjudged.jobs;
            sums.core_hours = unjudged.core_hours;
        }
        summary
    }
}

/// Sums over jobs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    jobs: u64,
    judged_jobs: u64,
    core_hours: f64,
    judged_core_hours: f64,
    cpu_held_hours: f64,
    cpu_used_hours: f64,
    gib_hours: f64,
    gib_held_hours: f64,
    gib_used_hours: f64,
    gpu_hours: f64,
    gpu_held_hours: f64,
    gpu_used_hours: f64,
    idle_one_core_hours: f64,
    cost: f64,
    unused_cost: f64,
}

impl From<&model::Totals> for Totals {
    fn from(totals: &model::Totals) -> Self {
        Self {
            jobs: totals.jobs,
            judged_jobs: totals.judged_jobs,
            core_hours: totals.core_hours,
            judged_core_hours: totals.judged_core_hours,
            cpu_held_hours: totals.cpu_held_hours,
            cpu_used_hours: totals.cpu_used_hours,
            gib_hours: totals.gib_hours,
            gib_held_hours: totals.gib_held_hours,
            gib_used_hours: totals.gib_used_hours,
            gpu_hours: totals.gpu_hours,
            gpu_held_hours: totals.gpu_held_hours,
            gpu_used_hours: totals.gpu_used_hours,
            idle_one_core_hours: totals.idle_one_core_hours,
            cost: totals.cost,
            unused_cost: totals.unused_cost,
        }
    }
}

impl From<Totals> for model::Totals {
    fn from(stored: Totals) -> Self {
        Self {
            jobs: stored.jobs,
            judged_jobs: stored.judged_jobs,
            core_hours: stored.core_hours,
            judged_core_hours: stored.judged_core_hours,
            cpu_held_hours: stored.cpu_held_hours,
            cpu_used_hours: stored.cpu_used_hours,
            gib_hours: stored.gib_hours,
            gib_held_hours: stored.gib_held_hours,
            gib_used_hours: stored.gib_used_hours,
            gpu_hours: stored.gpu_hours,
            gpu_held_hours: stored.gpu_held_hours,
            gpu_used_hours: stored.gpu_used_hours,
            idle_one_core_hours: stored.idle_one_core_hours,
            cost: stored.cost,
            unused_cost: stored.unused_cost,
        }
    }
}

/// The account of a read.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Records {
    read: u64,
    used: u64,
    skipped: BTreeMap<Skip, u64>,
    problems: Vec<Problem>,
    notes: Vec<Note>,
    failures: Vec<String>,
}

impl From<&scheduler::Records> for Records {
    fn from(records: &scheduler::Records) -> Self {
        Self {
            read: records.read,
            used: records.used,
            skipped: records.skipped.clone(),
            problems: records.problems.iter().map(Into::into).collect(),
            notes: records.notes.iter().map(Note::from).collect(),
            failures: records.failures.clone(),
        }
    }
}

impl From<Records> for scheduler::Records {
    fn from(stored: Records) -> Self {
        Self {
            read: stored.read,
            used: stored.used,
            skipped: stored.skipped,
            problems: stored.problems.into_iter().map(Into::into).collect(),
            notes: stored.notes.into_iter().map(Into::into).collect(),
            failures: stored.failures,
            ..Self::default()
        }
    }
}

/// A skipped record.
#[derive(Serialize, Deserialize)]
pub struct Problem {
    file: String,
    line: u64,
    reason: Skip,
    detail: String,
}

impl From<&scheduler::Problem> for Problem {
    fn from(problem: &scheduler::Problem) -> Self {
        Self {
            file: problem.file.clone(),
            line: problem.line,
            reason: problem.reason,
            detail: problem.detail.clone(),
        }
    }
}

impl From<Problem> for scheduler::Problem {
    fn from(stored: Problem) -> Self {
        Self { file: stored.file, line: stored.line, reason: stored.reason, detail: stored.detail }
    }
}
