//! Recording an audited week, and what it leaves for later verdicts.

use std::collections::BTreeMap;

use anyhow::Result;
use rusqlite::params;

use super::columns::{Json, json};
use super::messages::TO_USER;
use super::{Store, WeekStatus};
use crate::followup::Delivery;
use crate::model::{
    Advised, Bytes, FamilyWeek, History, Seconds, Size, Timestamp, UserWeek, Week, WeekSummary,
};
use crate::records::Records;

/// One cluster's week.
#[derive(Clone, Debug)]
pub struct WeekRow {
    pub week: Week,
    pub cluster: String,
    pub status: WeekStatus,
    pub delivery: Delivery,
    /// Why it is fused or empty, or partial though it was over.
    pub cause: Option<String>,
    pub recorded_at: Timestamp,
    pub recorded_in: Week,
    /// Whether administrators have been told of it.
    pub digested: bool,
    pub summary: WeekSummary,
    pub records: Records,
}

impl Store {
    /// In order of week.
    pub fn weeks(&self) -> Result<Vec<WeekRow>> {
        let sql =
            "SELECT week, cluster, status, delivery, cause, recorded_at, digested, summary, records, recorded_in
                   FROM weeks ORDER BY week, cluster";
        self.rows(sql, [], |row| {
            Ok(WeekRow {
                week: row.get(0)?,
                cluster: row.get(1)?,
                status: row.get(2)?,
                delivery: row.get(3)?,
                cause: row.get(4)?,
                recorded_at: row.get(5)?,
                digested: row.get(6)?,
                summary: json(row, 7)?,
                records: json(row, 8)?,
                recorded_in: row.get(9)?,
            })
        })
    }

    /// Its decisions and messages stay on record.
    pub fn drop_week(&self, week: Week, cluster: &str) -> Result<()> {
        self.atomically(|| {
            for table in ["weeks", "usage", "standings", "peaks", "findings"] {
                let sql = format!("DELETE FROM {table} WHERE week = ? AND cluster = ?");
                self.run(&sql, params![week, cluster])?;
            }
            Ok(())
        })
    }

    /// Records a week, in place of any earlier audit of it.
    pub fn record_week(&self, row: &WeekRow, user_weeks: &[UserWeek]) -> Result<()> {
        let (week, cluster) = (row.week, &row.cluster);
        self.drop_week(week, cluster)?;
        self.run(
            "INSERT INTO weeks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                week,
                cluster,
                row.status,
                row.delivery,
                row.cause,
                row.recorded_at,
                row.digested,
                Json(&row.summary),
                Json(&row.records),
                row.recorded_in
            ],
        )?;

        for own in user_weeks {
            self.record_usage(row, own)?;
            self.record_findings(row, own)?;

            // Figures that blew the fuse must not shape later advice or verdicts.
            if row.status != WeekStatus::Fused {
                self.record_history(row, own)?;
            }
        }
        Ok(())
    }

    fn record_usage(&self, row: &WeekRow, own: &UserWeek) -> Result<()> {
        for slice in &own.slices {
            let t = &slice.totals;
            self.run(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    row.week, row.cluster, own.user, slice.account, slice.partition,
                    t.jobs as i64, t.judged_jobs as i64, t.core_hours, t.judged_core_hours,
                    t.cpu_held_hours, t.cpu_used_hours,
                    t.gib_hours, t.gib_held_hours, t.gib_used_hours,
                    t.gpu_hours, t.gpu_held_hours, t.gpu_used_hours,
                    t.idle_one_core_hours, t.cost, t.unused_cost
                ],
            )?;
        }
        Ok(())
    }

    fn record_findings(&self, row: &WeekRow, own: &UserWeek) -> Result<()> {
        for finding in &own.findings {
            let values = params![
                row.week,
                row.cluster,
                own.user,
                finding.rule,
                finding.action,
                finding.jobs as i64,
                finding.waste,
                finding.unit.name(),
                finding.cost,
                Json(finding)
            ];
            self.run("INSERT INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        }
        Ok(())
    }

    fn record_history(&self, row: &WeekRow, own: &UserWeek) -> Result<()> {
        let WeekRow { week, cluster, .. } = row;
        let user = &own.user;

        // An exemption must not look like an improvement.
        let waste: BTreeMap<_, _> = own
            .standings
            .iter()
            .map(|standing| (standing.rule, (standing.waste + standing.excused) as f32))
            .collect();
        self.run(
            "INSERT INTO standings VALUES (?, ?, ?, ?)",
            params![week, cluster, user, Json(waste)],
        )?;

        self.run(
            "INSERT INTO peaks VALUES (?, ?, ?, ?)",
            params![week, cluster, user, Json(&own.families)],
        )?;

        for setback in &own.setbacks {
            let detail = Json(setback);
            self.run(
                "INSERT OR IGNORE INTO setbacks VALUES (?, ?, ?, ?, ?, NULL)",
                params![user, cluster, setback.family, week, detail],
            )?;
        }
        Ok(())
    }

    /// A user's runs under one name stem, in order of week, as far as peaks are kept.
    pub fn runs_after(
        &self,
        cluster: &str,
        user: &str,
        stem: &str,
        week: Week,
    ) -> Result<Vec<(Week, FamilyWeek)>> {
        let sql = "SELECT week, value FROM weeks CROSS JOIN peaks USING (week, cluster), json_each(families)
                   WHERE weeks.week > ? AND cluster = ? AND user = ? AND value ->> 'stem' = ? ORDER BY weeks.week";
        self.rows(sql, params![week, cluster, user, stem], |row| Ok((row.get(0)?, json(row, 1)?)))
    }

    pub fn mark_digested(&self) -> Result<()> {
        self.run("UPDATE weeks SET digested = 1 WHERE NOT digested", []).map(drop)
    }

    /// What bears on a user's advice in the weeks from `first` to `last`.
    pub fn history(&self, cluster: &str, user: &str, first: Week, last: Week) -> Result<History> {
        // Going through `weeks` turns a scan of the table into one look-up a week.
        let peaks = self.rows(
            "SELECT week, families FROM weeks CROSS JOIN peaks USING (week, cluster)
             WHERE weeks.week > ? AND weeks.week < ? AND cluster = ? AND user = ? ORDER BY weeks.week",
            params![first - History::WEEKS, last, cluster, user],
            |row| Ok((row.get(0)?, json(row, 1)?)),
        )?;
        let advised = self.rows(
            &format!(
                "SELECT stem, week, cores, mem_bytes, time_limit_s, nodes, gpus, replaced
             FROM messages CROSS JOIN advice ON advice.message = messages.id
             WHERE {TO_USER} AND coalesce(login, user) = ?1 AND cluster = ?2 AND +week >= ?3
             AND +status IN ('sending', 'sent', 'unknown') ORDER BY +week DESC"
            ),
            params![user, cluster, first - History::ADVICE_WEEKS],
            |row| {
                let memory = row.get::<_, Option<i64>>(3)?.map(|bytes| Bytes(bytes.unsigned_abs()));
                let time_limit = row.get::<_, Option<u32>>(4)?.map(Seconds);
                let replaced = row.get::<_, Option<Json<Size>>>(7)?.map(|size| size.0);
                let (cores, nodes, gpus) = (row.get(2)?, row.get(5)?, row.get(6)?);
                Ok(Advised {
                    stem: row.get(0)?,
                    week: row.get(1)?,
                    cores,
                    nodes,
                    gpus,
                    memory,
                    time_limit,
                    replaced,
                })
            },
        )?;
        let mut cases = self.cases_of(user)?;
        cases.retain(|case| case.cluster == cluster && case.stage.is_open());

        let mut history = History::default();
        history.advised = advised;
        history.open_cases = cases.into_iter().map(|case| case.rule).collect();
        peaks.into_iter().for_each(|(week, families)| history.add_week(week, families));
        Ok(history)
    }
}
