//! Jobs that an administrator has excused.

use std::fmt;
use std::str::FromStr;

use chrono::NaiveDate;
use serde::Deserialize;

use super::{Job, Timestamp, Week, text};

/// Job names, with `*`, `?` and `[...]` as in a shell.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct NamePattern(glob::Pattern);

impl NamePattern {
    pub fn matches(&self, name: &str) -> bool {
        self.0.matches(name)
    }
}

impl FromStr for NamePattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("a pattern of names cannot be empty; * is any name".into());
        }
        glob::Pattern::new(text).map(Self).map_err(|error| {
            format!(
                "`{}` is not a pattern of names ({}); write one such as bench*, and [[] for a [ itself",
                text::brief(text, 80),
                error.msg
            )
        })
    }
}

impl TryFrom<String> for NamePattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for NamePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The jobs that match all that is given.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobScope {
    pub user: Option<String>,
    pub job_name: Option<NamePattern>,
    pub account: Option<String>,
    pub cluster: Option<String>,
}

fn allows(wanted: &Option<String>, value: &str) -> bool {
    wanted.as_deref().is_none_or(|wanted| wanted == value)
}

impl JobScope {
    /// Whether it may have only some of a user's jobs on a cluster.
    pub fn is_narrow(&self) -> bool {
        self.job_name.is_some() || self.account.is_some()
    }

    pub fn has_user(&self, user: &str) -> bool {
        allows(&self.user, user)
    }

    pub fn has_cluster(&self, cluster: &str) -> bool {
        allows(&self.cluster, cluster)
    }

    /// Whatever its cluster.
    pub fn has(&self, job: &Job) -> bool {
        self.has_user(job.user) && self.has_account(job.account) && self.has_name(&job.name)
    }

    pub fn has_account(&self, account: &str) -> bool {
        allows(&self.account, account)
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.job_name.as_ref().is_none_or(|pattern| pattern.matches(name))
    }
}

#[derive(Clone, Debug)]
pub struct Exemption {
    pub jobs: JobScope,
    /// `None` for every rule.
    pub rule: Option<String>,
    /// Its last day.
    pub until: Option<NaiveDate>,
    pub reason: String,
    pub author: String,
    pub added_at: Timestamp,
    pub lifted_at: Option<Timestamp>,
}

impl Exemption {
    pub fn holds_on(&self, day: NaiveDate) -> bool {
        self.lifted_at.is_none() && self.until.is_none_or(|until| until >= day)
    }

    /// Jobs that ran under an exemption are not written about, even if it has ended since.
    pub fn holds_in(&self, week: Week, cluster: &str, rule: &str) -> bool {
        self.holds_on(week.monday()) && self.jobs.has_cluster(cluster) && allows(&self.rule, rule)
    }

    /// Whether it covers all of a user's jobs there.
    pub fn spares(&self, user: &str, week: Week, cluster: &str, rule: &str) -> bool {
        !self.jobs.is_narrow() && self.jobs.has_user(user) && self.holds_in(week, cluster, rule)
    }
}
