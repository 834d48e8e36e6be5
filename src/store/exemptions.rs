//! Exemptions.

use anyhow::Result;
use rusqlite::params;

use super::messages::BY_HAND;
use super::{Grouping, MessageFilter, MessageRow, Store, UsageFilter};
use crate::launcher::Launched;
use crate::model::{Exemption, Finding, JobScope, Kind, NamePattern, Timestamp};
use crate::tally::stem_of_name;

/// Of most jobs only the stem of the name is kept, so a pattern is also tried without its numbers.
fn may_have_name(jobs: &JobScope, name_or_stem: &str) -> bool {
    let Some(text) = jobs.job_name.as_ref().map(ToString::to_string) else { return true };
    let stem = stem_of_name(text.trim_end_matches(['*', '?'])).parse::<NamePattern>();
    match Launched::from_stem(name_or_stem).and_then(|tool| tool.unit) {
        Some(unit) => text.contains(unit),
        None => jobs.has_name(name_or_stem) || stem.is_ok_and(|stem| stem.matches(name_or_stem)),
    }
}

impl Store {
    /// Also withdraws the waiting messages that it covers, in whole or in part, and returns how many.
    pub fn add_exemption(&self, exemption: &Exemption) -> Result<usize> {
        let Exemption { jobs, rule, until, reason, author, added_at, .. } = exemption;
        let user = jobs.user.as_deref().unwrap_or_default();
        let until = until.map(|day| day.to_string());
        let job_name = jobs.job_name.as_ref().map(ToString::to_string);
        let values = params![
            user,
            rule,
            until,
            reason,
            author,
            added_at,
            job_name,
            jobs.account,
            jobs.cluster
        ];

        self.atomically(|| {
            self.run("INSERT INTO exemptions VALUES (?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)", values)?;
            let about = MessageFilter {
                user: jobs.user.as_deref(),
                rule: rule.as_deref(),
                ..Default::default()
            };
            self.withdraw_waiting(
                &about,
                BY_HAND,
                |message| self.is_covered(message, exemption),
                *added_at,
            )
        })
    }

    /// Whether an exemption has been added since it was queued that would have withdrawn it.
    pub fn has_become_exempt(&self, message: &MessageRow) -> Result<bool> {
        for exemption in self.exemptions()?.iter().filter(|one| one.added_at >= message.queued_at) {
            let is_theirs = message
                .user
                .iter()
                .chain(&message.other_logins)
                .any(|user| exemption.jobs.has_user(user));
            let has_its_rule =
                exemption.rule.as_ref().is_none_or(|rule| message.rules.contains(rule));
            if is_theirs && has_its_rule && self.is_covered(message, exemption)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Not every job of a message is on record, so it errs towards yes.
    fn is_covered(&self, message: &MessageRow, exemption: &Exemption) -> Result<bool> {
        let jobs = &exemption.jobs;
        if message.user.is_none() || !exemption.holds_on(message.week.monday()) {
            return Ok(false);
        }
        if matches!(message.kind, Kind::Stopped | Kind::JobEnd) {
            return Ok(false);
        }
        // `watch` warns again about whatever is not exempt.
        if message.kind == Kind::Warning || (!jobs.is_narrow() && jobs.cluster.is_none()) {
            return Ok(true);
        }

        for finding in self.findings_behind(message.copy_of.unwrap_or(message.id))? {
            let Finding { week, cluster, user, rule, .. } = &finding;
            let in_the_account = UsageFilter {
                user: Some(user),
                cluster: Some(cluster),
                account: jobs.account.as_deref(),
                ..UsageFilter::weeks(*week, *week)
            };
            if exemption.holds_in(*week, cluster, rule)
                && jobs.has_user(user)
                && finding.job_names().any(|name| may_have_name(jobs, name))
                && !self.usage(Grouping::User, in_the_account)?.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Ends the exemptions that have all that is given, and a user only if one is. They stay on record.
    pub fn lift_exemptions(
        &self,
        jobs: &JobScope,
        rule: Option<&str>,
        now: Timestamp,
    ) -> Result<usize> {
        let sql = "UPDATE exemptions SET lifted_at = ?1 WHERE lifted_at IS NULL AND user = ?2
                   AND (?3 IS NULL OR rule = ?3) AND (?4 IS NULL OR job_name = ?4)
                   AND (?5 IS NULL OR account = ?5) AND (?6 IS NULL OR cluster = ?6)";
        let user = jobs.user.as_deref().unwrap_or_default();
        let job_name = jobs.job_name.as_ref().map(ToString::to_string);
        self.run(sql, params![now, user, rule, job_name, jobs.account, jobs.cluster])
    }

    /// Ended ones too.
    pub fn exemptions(&self) -> Result<Vec<Exemption>> {
        self.rows("SELECT * FROM v_exemptions ORDER BY user, added_at", [], |row| {
            let jobs = JobScope {
                user: row.get("user")?,
                job_name: row.get("job_name")?,
                account: row.get("account")?,
                cluster: row.get("cluster")?,
            };
            Ok(Exemption {
                jobs,
                rule: row.get("rule")?,
                until: row.get::<_, Option<String>>("until")?.and_then(|day| day.parse().ok()),
                reason: row.get("reason")?,
                author: row.get("author")?,
                added_at: row.get("added_at")?,
                lifted_at: row.get("lifted_at")?,
            })
        })
    }

    /// Whether any job on record may be in a scope.
    pub fn has_jobs_in(&self, jobs: &JobScope) -> Result<bool> {
        let within = "SELECT week, cluster, user FROM usage WHERE (?1 IS NULL OR user = ?1)
                      AND (?2 IS NULL OR account = ?2) AND (?3 IS NULL OR cluster = ?3)";
        let values = params![jobs.user, jobs.account, jobs.cluster];
        if self.rows(&format!("{within} LIMIT 1"), values, |_| Ok(()))?.is_empty() {
            return Ok(false);
        }
        if jobs.job_name.is_none() {
            return Ok(true);
        }

        let sql = format!(
            "SELECT value ->> 'stem' FROM peaks, json_each(families) WHERE (week, cluster, user) IN ({within})
             UNION SELECT value ->> 'name' FROM findings, json_each(detail, '$.worst_jobs')
             WHERE (week, cluster, user) IN ({within})"
        );
        Ok(self
            .column::<Option<String>>(&sql, values)?
            .iter()
            .flatten()
            .any(|name| may_have_name(jobs, name)))
    }
}
