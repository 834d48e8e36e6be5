//! Exemptions.

use anyhow::Result;
use rusqlite::params;

use super::{MessageFilter, MessageRow, Store};
use crate::model::{Exemption, Finding, JobScope, Timestamp};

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
            self.withdraw_waiting(&about, |message| self.is_covered(message, exemption), *added_at)
        })
    }

    fn is_covered(&self, message: &MessageRow, exemption: &Exemption) -> Result<bool> {
        let jobs = &exemption.jobs;
        if message.user.is_none() || !exemption.holds_on(message.week.monday()) {
            return Ok(false);
        }
        if !jobs.is_narrow() && jobs.cluster.is_none() {
            return Ok(true);
        }

        let is_in_scope = |finding: &Finding| {
            let mut accounts = finding.advice.iter().filter_map(|advice| advice.account.as_deref());
            exemption.holds_in(finding.week, &finding.cluster, &finding.rule)
                && jobs.has_user(&finding.user)
                && (jobs.has_account(&finding.account)
                    || accounts.any(|account| jobs.has_account(account)))
                && finding.job_names().any(|name| jobs.has_name(name))
        };
        Ok(self.findings_behind(message.copy_of.unwrap_or(message.id))?.iter().any(is_in_scope))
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

    /// The names and name stems of the jobs on record that a scope has but for its `job_name`. `None` if
    /// it has no job.
    pub fn names_within(&self, jobs: &JobScope) -> Result<Option<Vec<String>>> {
        let within = "SELECT week, cluster, user FROM usage WHERE (?1 IS NULL OR user = ?1)
                      AND (?2 IS NULL OR account = ?2) AND (?3 IS NULL OR cluster = ?3)";
        let values = params![jobs.user, jobs.account, jobs.cluster];
        if self.rows(&format!("{within} LIMIT 1"), values, |_| Ok(()))?.is_empty() {
            return Ok(None);
        }
        if jobs.job_name.is_none() {
            return Ok(Some(Vec::new()));
        }

        let sql = format!(
            "SELECT value ->> 'stem' FROM peaks, json_each(families) WHERE (week, cluster, user) IN ({within})
             UNION SELECT value ->> 'name' FROM findings, json_each(detail, '$.worst_jobs')
             WHERE (week, cluster, user) IN ({within})"
        );
        Ok(Some(self.column::<Option<String>>(&sql, values)?.into_iter().flatten().collect()))
    }
}
