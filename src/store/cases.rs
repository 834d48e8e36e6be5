//! Cases, and the decisions that move them.

use anyhow::Result;
use rusqlite::{Row, params};

use super::Store;
use super::columns::{Json, json};
use crate::model::{Advised, Case, Decision, Reason, Setback, Week};

#[derive(Clone, Debug)]
pub struct DecisionRow {
    pub week: Week,
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub reason: Reason,
    pub message: Option<i64>,
}

impl DecisionRow {
    pub fn is_about(&self, case: &Case) -> bool {
        (&self.user, &self.cluster, &self.rule) == (&case.user, &case.cluster, &case.rule)
    }
}

fn case(row: &Row) -> rusqlite::Result<Case> {
    Ok(Case {
        user: row.get(0)?,
        cluster: row.get(1)?,
        rule: row.get(2)?,
        opened: row.get(3)?,
        stage: row.get(4)?,
        since: row.get(5)?,
        last_message: row.get(6)?,
        grace_from: row.get(7)?,
        last_counted: row.get(8)?,
        last_active: row.get(9)?,
        clean_weeks: row.get(10)?,
        opening_core_hours: row.get(11)?,
        opening_waste: row.get(12)?,
        told_waste: row.get(13)?,
        baseline: row.get(14)?,
        latest_waste: row.get(15)?,
        relapse: row.get(16)?,
        thanks_due: row.get(17)?,
        about: json(row, 18)?,
        improved: row.get(19)?,
    })
}

fn decision(row: &Row) -> rusqlite::Result<DecisionRow> {
    let (week, cluster, user) = (row.get(0)?, row.get(1)?, row.get(2)?);
    Ok(DecisionRow {
        week,
        cluster,
        user,
        rule: row.get(3)?,
        reason: row.get(4)?,
        message: row.get(5)?,
    })
}

impl Store {
    /// In order of user, cluster, rule and opening.
    pub fn cases(&self, ended_too: bool) -> Result<Vec<Case>> {
        let sql = "SELECT * FROM cases WHERE ? OR stage IN ('notified', 'reminded', 'final', 'escalated')";
        self.rows(&format!("{sql} ORDER BY 1, 2, 3, 4"), [ended_too], case)
    }

    pub fn cases_of(&self, user: &str) -> Result<Vec<Case>> {
        self.rows("SELECT * FROM cases WHERE user = ? ORDER BY opened", [user], case)
    }

    /// The last case of each user, cluster and rule.
    pub fn latest_cases(&self) -> Result<Vec<Case>> {
        // SQLite takes the other columns from the row that has the maximum.
        self.rows("SELECT *, max(opened) FROM cases GROUP BY user, cluster, rule", [], case)
    }

    pub fn save_case(&self, c: &Case) -> Result<()> {
        let values = params![
            c.user,
            c.cluster,
            c.rule,
            c.opened,
            c.stage,
            c.since,
            c.last_message,
            c.grace_from,
            c.last_counted,
            c.last_active,
            c.clean_weeks,
            c.opening_core_hours,
            c.opening_waste,
            c.told_waste,
            c.baseline,
            c.latest_waste,
            c.relapse,
            c.thanks_due,
            Json(&c.about),
            c.improved
        ];
        self.run("INSERT OR REPLACE INTO cases VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Makes way for a new audit of a week. Decisions that changed something stay on record.
    pub fn clear_decisions(&self, week: Week, cluster: &str) -> Result<()> {
        let sql = "DELETE FROM decisions WHERE week = ? AND cluster = ?
                   AND reason NOT IN ('escalated', 'lapsed', 'halved', 'clean-week')
                   AND NOT EXISTS (SELECT 1 FROM messages WHERE id = message AND audience = 'user'
                                   AND (status IN ('queued', 'sending', 'sent', 'unknown') OR review = 'dropped'))";
        self.run(sql, params![week, cluster]).map(drop)
    }

    /// `message` is the one that covers the user's decisions of the week.
    pub fn record_decision(
        &self,
        week: Week,
        decision: &Decision,
        message: Option<i64>,
    ) -> Result<()> {
        let Decision { cluster, user, rule, reason, writes, now, once_sent, .. } = decision;
        let once_sent = once_sent.as_ref().map(Json);
        self.run(
            "INSERT INTO decisions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
             ON CONFLICT DO UPDATE SET reason = ?5, message = ?6, once_sent = ?7 WHERE ?6 IS NOT NULL OR reason = 'clean-week'",
            params![week, cluster, user, rule, reason, writes.and(message), once_sent],
        )?;
        now.as_ref().map_or(Ok(()), |case| self.save_case(case))
    }

    /// Moves the cases that waited for a message. It does so once, however often the message is retried.
    pub(super) fn advance_cases(&self, message: i64) -> Result<()> {
        let sql = "SELECT once_sent FROM decisions WHERE message = ? AND once_sent IS NOT NULL";
        for case in self.rows(sql, [message], |row| json::<Case>(row, 0))? {
            self.save_case(&case)?;
        }
        self.run("UPDATE decisions SET once_sent = NULL WHERE message = ?", [message]).map(drop)
    }

    pub fn decisions_in(&self, week: Week) -> Result<Vec<DecisionRow>> {
        self.rows(
            "SELECT * FROM decisions WHERE week = ? ORDER BY user, cluster, rule",
            [week],
            decision,
        )
    }

    /// In order of week.
    pub fn decisions_since(&self, week: Week) -> Result<Vec<DecisionRow>> {
        self.rows("SELECT * FROM decisions WHERE week >= ? ORDER BY week", [week], decision)
    }

    pub fn decisions_of(&self, user: &str) -> Result<Vec<DecisionRow>> {
        let sql = "SELECT decisions.* FROM weeks CROSS JOIN decisions USING (week, cluster) WHERE user = ? ORDER BY weeks.week";
        self.rows(sql, [user], decision)
    }

    pub fn record_advice(
        &self,
        message: i64,
        user: &str,
        cluster: &str,
        advised: &Advised,
    ) -> Result<()> {
        let (memory, limit) =
            (advised.memory.map(|size| size.0 as i64), advised.time_limit.map(|limit| limit.0));
        let replaced = advised.replaced.map(Json);
        let values = params![
            message,
            cluster,
            advised.stem,
            advised.cores,
            memory,
            limit,
            advised.nodes,
            advised.gpus,
            replaced,
            user
        ];
        self.run("INSERT INTO advice VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    /// `entries` is a JSON array.
    pub fn record_given(&self, message: i64, entries: &str) -> Result<()> {
        self.run("INSERT INTO given VALUES (?, ?)", params![message, entries]).map(drop)
    }

    /// `None` for a message that is not about findings, or is older than this record.
    pub fn given_in(&self, message: i64) -> Result<Option<serde_json::Value>> {
        Ok(self
            .rows("SELECT entries FROM given WHERE message = ?", [message], |row| json(row, 0))?
            .pop())
    }

    /// The latest setback of each family that the user has not been told of, with its cluster.
    pub fn untold_setbacks(&self, user: &str, since: Week) -> Result<Vec<(String, Setback)>> {
        let sql = "SELECT cluster, detail, max(week) FROM setbacks WHERE user = ? AND week >= ?
                   AND NOT EXISTS (SELECT 1 FROM messages WHERE id = message AND status IN ('queued', 'sending', 'sent', 'unknown'))
                   GROUP BY cluster, stem";
        self.rows(sql, params![user, since], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn tell_setback(&self, message: i64, user: &str, cluster: &str, stem: &str) -> Result<()> {
        let sql = "UPDATE setbacks SET message = ? WHERE user = ? AND cluster = ? AND stem = ?";
        self.run(sql, params![message, user, cluster, stem]).map(drop)
    }
}
