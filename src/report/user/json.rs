//! `user` and `exempt list` for scripts.

use chrono::NaiveDate;
use serde::Serialize;

use super::record::{UserRecord, WeekOnRecord};
use crate::model::{Reason, Timestamp, Week};
use crate::report::cases::CaseRow;
use crate::report::contacts::json::Contact;
use crate::report::json::finding::Finding;
use crate::report::json::totals::Totals;
use crate::store::{DecisionRow, NoteKind};
use crate::{model, store};

/// Everything on record about one user.
#[derive(Serialize)]
pub struct User {
    pub user: String,
    /// Those in which they ran jobs or something was decided, in order.
    pub weeks: Vec<UserWeek>,
    pub cases: Vec<CaseRow>,
    pub exemptions: Vec<Exemption>,
    pub notes: Vec<Note>,
}

impl From<&UserRecord> for User {
    fn from(record: &UserRecord) -> Self {
        Self {
            user: record.user.clone(),
            weeks: record.weeks.iter().map(Into::into).collect(),
            cases: record.cases.iter().map(Into::into).collect(),
            exemptions: record.exemptions.iter().map(Into::into).collect(),
            notes: record.notes.iter().map(Into::into).collect(),
        }
    }
}

/// All that is stored about one user.
#[derive(Serialize)]
pub struct Export {
    #[serde(flatten)]
    pub record: User,
    /// Their rows as the database holds them, by table. These may change with any release.
    pub stored: serde_json::Map<String, serde_json::Value>,
}

/// One week, on all clusters.
#[derive(Serialize)]
pub struct UserWeek {
    pub week: Week,
    #[serde(flatten)]
    pub totals: Totals,
    pub findings: Vec<Finding>,
    pub decisions: Vec<Decision>,
    pub messages: Vec<Contact>,
}

impl From<&WeekOnRecord> for UserWeek {
    fn from(week: &WeekOnRecord) -> Self {
        Self {
            week: week.week,
            totals: (&week.totals).into(),
            findings: week.findings.iter().map(Into::into).collect(),
            decisions: week.decisions.iter().map(Into::into).collect(),
            messages: week.messages.iter().map(Into::into).collect(),
        }
    }
}

/// Why a user was or was not written to about a rule.
#[derive(Serialize)]
pub struct Decision {
    pub week: Week,
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub reason: Reason,
    /// The message that it led to.
    pub contact_id: Option<i64>,
}

impl From<&DecisionRow> for Decision {
    fn from(decision: &DecisionRow) -> Self {
        Self {
            week: decision.week,
            cluster: decision.cluster.clone(),
            user: decision.user.clone(),
            rule: decision.rule.clone(),
            reason: decision.reason,
            contact_id: decision.message,
        }
    }
}

/// Keeps the jobs that match all that it gives from being written about.
#[derive(Serialize)]
pub struct Exemption {
    pub user: Option<String>,
    /// `None` for every rule.
    pub rule: Option<String>,
    /// Its last day.
    pub until: Option<NaiveDate>,
    pub reason: String,
    pub author: String,
    pub added_at: Timestamp,
    pub lifted_at: Option<Timestamp>,
    pub job_name: Option<String>,
    pub account: Option<String>,
    pub cluster: Option<String>,
}

impl From<&model::Exemption> for Exemption {
    fn from(exemption: &model::Exemption) -> Self {
        Self {
            user: exemption.jobs.user.clone(),
            rule: exemption.rule.clone(),
            until: exemption.until,
            reason: exemption.reason.clone(),
            author: exemption.author.clone(),
            added_at: exemption.added_at,
            lifted_at: exemption.lifted_at,
            job_name: exemption.jobs.job_name.as_ref().map(ToString::to_string),
            account: exemption.jobs.account.clone(),
            cluster: exemption.jobs.cluster.clone(),
        }
    }
}

/// What an administrator wrote about a user.
#[derive(Serialize)]
pub struct Note {
    pub user: String,
    pub kind: NoteKind,
    pub text: String,
    pub author: String,
    pub added_at: Timestamp,
}

impl From<&store::Note> for Note {
    fn from(note: &store::Note) -> Self {
        Self {
            user: note.user.clone(),
            kind: note.kind,
            text: note.text.clone(),
            author: note.author.clone(),
            added_at: note.added_at,
        }
    }
}

/// A user's week as a row of CSV.
#[derive(Serialize)]
pub struct UserWeekRow {
    pub user: String,
    pub week: Week,
    pub jobs: u64,
    pub core_hours: f64,
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    /// Each as `rule:reason`.
    pub decisions: Vec<String>,
    /// Each as `kind:status`.
    pub messages: Vec<String>,
}

impl UserWeekRow {
    pub fn new(user: &str, week: &WeekOnRecord) -> Self {
        let decisions = week.decisions.iter().map(|one| format!("{}:{}", one.rule, one.reason));
        let messages = week.messages.iter().map(|one| format!("{}:{}", one.kind, one.status));
        Self {
            user: user.to_owned(),
            week: week.week,
            jobs: week.totals.jobs,
            core_hours: week.totals.core_hours,
            cpu_efficiency: week.totals.cpu_efficiency(),
            mem_efficiency: week.totals.memory_efficiency(),
            decisions: decisions.collect(),
            messages: messages.collect(),
        }
    }
}
