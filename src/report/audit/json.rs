//! `audit --json` and `audit --csv`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::launcher::Launched;
use crate::model::{Action, NotJudged, Unit, Week};
use crate::records::Skip;
use crate::report::advice::tool;
use crate::report::book::phrases::Phrase;
use crate::report::json::finding::Finding;
use crate::report::json::totals::Totals;
use crate::report::reading::overview::Overview;
use crate::report::words;
use crate::{model, records, scheduler};

/// All that an audit found.
#[derive(Serialize)]
pub struct Audit {
    pub records: Records,
    /// Of core-hours.
    pub judged_share: Option<f64>,
    pub not_judged: BTreeMap<NotJudged, Unjudged>,
    /// The first few jobs that may have been measured on one node only, as `id (user)`.
    pub possibly_unmeasured: Vec<String>,
    /// What was assumed, and which rules lacked their input.
    pub notes: Vec<String>,
    pub users: Vec<UserTotals>,
    /// Worst first.
    pub findings: Vec<Finding>,
}

impl From<&Overview> for Audit {
    fn from(overview: &Overview) -> Self {
        let summary = &overview.summary;
        let mut not_judged = BTreeMap::new();
        for (reason, sums) in &summary.not_judged {
            not_judged.insert(*reason, Unjudged { jobs: sums.jobs, core_hours: sums.core_hours });
        }

        Self {
            records: (&overview.records).into(),
            judged_share: summary.totals.judged_share(),
            not_judged,
            possibly_unmeasured: summary.possibly_unmeasured.clone(),
            notes: words::overview_notes(overview),
            users: overview
                .users
                .iter()
                .map(|(user, totals)| UserTotals::new(user, totals))
                .collect(),
            findings: overview.findings.iter().map(Finding::with_lines).collect(),
        }
    }
}

/// The jobs that were not judged for one reason.
#[derive(Serialize)]
pub struct Unjudged {
    pub jobs: u64,
    pub core_hours: f64,
}

/// One user's jobs. Shares are from 0 to 1.
#[derive(Serialize)]
pub struct UserTotals {
    /// `None` where the records name nobody.
    pub user: Option<String>,
    #[serde(flatten)]
    pub totals: Totals,
    pub judged_share: Option<f64>,
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub gpu_efficiency: Option<f64>,
}

impl UserTotals {
    fn new(user: &str, totals: &model::Totals) -> Self {
        Self {
            user: (!user.is_empty()).then(|| user.to_owned()),
            totals: totals.into(),
            judged_share: totals.judged_share(),
            cpu_efficiency: totals.cpu_efficiency(),
            mem_efficiency: totals.memory_efficiency(),
            gpu_efficiency: totals.gpu_efficiency(),
        }
    }
}

/// The account of a read.
#[derive(Serialize)]
pub struct Records {
    /// Those used plus those skipped.
    pub read: u64,
    pub used: u64,
    pub skipped: BTreeMap<Skip, u64>,
    /// The first few skipped records of each reason.
    pub problems: Vec<Problem>,
    /// What had to be assumed, and how to settle it.
    pub notes: BTreeSet<String>,
    /// Files that could not be read to their end.
    pub failures: Vec<String>,
}

impl From<&records::Records> for Records {
    fn from(records: &records::Records) -> Self {
        Self {
            read: records.read,
            used: records.used,
            skipped: records.skipped.clone(),
            problems: records.problems.iter().map(Into::into).collect(),
            notes: words::reading_notes(records).into_iter().collect(),
            failures: records.failures.clone(),
        }
    }
}

/// Where a skipped record is, and what was wrong.
#[derive(Serialize)]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub reason: Skip,
    pub detail: String,
}

impl From<&records::Problem> for Problem {
    fn from(problem: &records::Problem) -> Self {
        Self {
            file: problem.file.clone(),
            line: problem.line,
            reason: problem.reason,
            detail: problem.detail.clone(),
        }
    }
}

/// A finding as a row of CSV.
#[derive(Serialize)]
pub struct FindingRow {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub week: Week,
    pub action: Action,
    pub jobs: u64,
    pub waste: f64,
    pub unit: Unit,
    pub cost: Option<f64>,
    pub share: f64,
    /// What to change first.
    pub advice: String,
}

impl From<&model::Finding> for FindingRow {
    fn from(finding: &model::Finding) -> Self {
        Self {
            cluster: finding.cluster.clone(),
            user: finding.user.clone(),
            rule: finding.rule.clone(),
            week: finding.week,
            action: finding.action,
            jobs: finding.jobs,
            waste: finding.waste,
            unit: finding.unit,
            cost: finding.cost,
            share: finding.share,
            advice: first_change(finding),
        }
    }
}

/// The first family's change, or else what is the matter with it.
pub fn first_change(finding: &model::Finding) -> String {
    let Some(advice) = finding.advice.first() else { return String::new() };
    let name = words::family_name(advice);

    if Launched::by_a_tool(&advice.family).is_some() {
        let figures =
            tool::figures(&advice.edit, crate::report::book::english()).join(", ").replace(':', "");
        return format!(
            "{name}: {}",
            if figures.is_empty() { advice.cause.phrase() } else { &figures }
        );
    }
    if let Some(bundle) = &advice.edit.bundle {
        return format!("{name}: bundle {} a job", bundle.tasks_a_job);
    }

    let options = scheduler::lines(&advice.request, &advice.edit, &advice.name).options;
    let options = options.join(" ").replace("--ntasks=1 ", "");
    format!("{name}: {}", if options.is_empty() { advice.cause.phrase() } else { &options })
}
