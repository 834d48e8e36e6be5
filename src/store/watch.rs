//! Samples of running jobs, and the warnings about them.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::{Params, Row, params};

use super::{MessageFilter, Store};
use crate::followup::Delivery;
use crate::model::{
    IdleJob, Kind, Reading, Received, Sample, Seconds, Sequel, Status, Timestamp, Warning,
};
use crate::watch::Samples;

fn warning(row: &Row) -> rusqlite::Result<Warning> {
    let received = Option::zip(row.get("received_at")?, row.get("received_ran")?);
    Ok(Warning {
        number: row.get("id")?,
        cluster: row.get("cluster")?,
        id: row.get("job")?,
        start: row.get("start")?,
        user: row.get("user")?,
        name: row.get("name")?,
        rule: row.get("rule")?,
        sign: row.get("sign")?,
        cores: row.get("cores")?,
        gpus: row.get("gpus")?,
        time_limit: row.get::<_, Option<u32>>("time_limit")?.map(Seconds),
        idle: Seconds(row.get("idle")?),
        grace: row.get::<_, Option<u32>>("grace")?.map(Seconds),
        received: received.map(|(at, ran)| Received { at, ran: Seconds(ran) }),
        sequel: row.get("sequel")?,
        seen_at: row.get("seen_at")?,
        ran: Seconds(row.get("ran")?),
        ended_at: row.get("ended_at")?,
        message: row.get("message")?,
        queued_at: row.get("queued_at")?,
        sent_at: row.get("sent_at")?,
    })
}

impl Store {
    pub fn samples(&self, cluster: &str) -> Result<Samples> {
        let rows = self.rows("SELECT * FROM samples WHERE cluster = ?", [cluster], |row| {
            let reading = Reading {
                cpu_seconds: row.get("cpu_seconds")?,
                io_bytes: row.get("io_bytes")?,
                steps: row.get("steps")?,
                unreported_seconds: 0.0,
            };
            let sample = Sample {
                start: row.get("start")?,
                ran: Seconds(row.get("ran")?),
                reading,
                still_since: Seconds(row.get("still_since")?),
                gpus_unused_since: Seconds(row.get("gpus_unused_since")?),
                sure_since: Seconds(row.get("sure_since")?),
                was_missed: row.get("was_missed")?,
                is_kept: row.get("is_kept")?,
            };
            Ok((row.get("job")?, sample))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// In place of all that the cluster had.
    pub fn keep_samples(&self, cluster: &str, samples: &Samples) -> Result<()> {
        self.atomically(|| {
            self.run("DELETE FROM samples WHERE cluster = ?", [cluster])?;
            for (job, sample) in samples {
                let Sample { start, ran, reading, still_since, gpus_unused_since, .. } = sample;
                let Reading { cpu_seconds, io_bytes, steps, .. } = reading;
                let values = params![
                    cluster,
                    job,
                    start,
                    ran.0,
                    still_since.0,
                    gpus_unused_since.0,
                    cpu_seconds,
                    io_bytes,
                    steps,
                    sample.sure_since.0,
                    sample.was_missed,
                    sample.is_kept
                ];
                self.run(
                    "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    values,
                )?;
            }
            Ok(())
        })
    }

    /// For a cluster that could not be asked.
    pub fn miss_samples(&self, cluster: &str) -> Result<()> {
        self.run("UPDATE samples SET was_missed = 1 WHERE cluster = ?", [cluster]).map(drop)
    }

    /// The cluster and the id of each job that was idle at the last pass, and marked to be kept.
    pub fn kept_jobs(&self) -> Result<Vec<(String, String)>> {
        self.rows("SELECT cluster, job FROM samples WHERE is_kept", [], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// In place of those of the last pass.
    pub fn keep_watch_faults(&self, faults: &[String]) -> Result<()> {
        self.atomically(|| {
            self.run("DELETE FROM watch_faults", [])?;
            faults.iter().try_for_each(|fault| {
                self.run("INSERT INTO watch_faults VALUES (?)", [fault]).map(drop)
            })
        })
    }

    pub fn watch_faults(&self) -> Result<Vec<String>> {
        self.column("SELECT fault FROM watch_faults", [])
    }

    pub fn add_warning(
        &self,
        message: i64,
        delivery: Delivery,
        idle: &IdleJob,
        grace: Option<Seconds>,
        now: Timestamp,
    ) -> Result<()> {
        let IdleJob { cluster, job, sign, time, .. } = idle;
        self.run(
            "INSERT INTO warnings (message, delivery, cluster, job, start, user, name, rule, sign, cores, gpus,
             time_limit, idle, announced, grace, sequel, seen_at, ran) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                message, delivery, cluster, job.id, job.start, job.user, job.name, job.rule(), sign, job.cores, job.gpus,
                job.time_limit.map(|limit| limit.0), time.0, grace.is_some(), grace.map(|grace| grace.0),
                Sequel::StillIdle, now, job.ran.0
            ],
        ).map(drop)
    }

    /// One whose message expired unread or bounced does not count, so its job can be warned about again.
    fn warnings_where(&self, condition: &str, values: impl Params) -> Result<Vec<Warning>> {
        let sql = format!(
            "SELECT warnings.*, queued_at, iif(status = 'sent' AND delivery = 'live', settled_at, NULL) AS sent_at
             FROM warnings CROSS JOIN messages ON messages.id = message
             WHERE (status NOT IN ('expired', 'failed') OR review = 'dropped') AND (command IS NOT NULL OR NOT EXISTS (
                 SELECT 1 FROM bounces WHERE (bounces.user = warnings.user OR lower(bounces.address) = lower(messages.address))
                 AND (added_at >= queued_at OR (lifted_at IS NULL AND lower(bounces.address) = lower(messages.address)))
             )) AND {condition} ORDER BY warnings.id"
        );
        self.rows(&sql, values, warning)
    }

    /// Those about jobs that are not known to have ended before a moment.
    pub fn recent_warnings(
        &self,
        cluster: &str,
        delivery: Delivery,
        moment: Timestamp,
    ) -> Result<Vec<Warning>> {
        let condition = "(ended_at IS NULL OR ended_at >= ?) AND cluster = ? AND delivery = ?";
        self.warnings_where(condition, params![moment, cluster, delivery])
    }

    pub fn warnings_in(&self, message: i64) -> Result<Vec<Warning>> {
        self.warnings_where("message = ?", [message])
    }

    /// Those that reached their reader from this time on.
    pub fn warnings_sent_since(&self, moment: Timestamp) -> Result<Vec<Warning>> {
        self.warnings_where("delivery = 'live' AND status = 'sent' AND settled_at >= ?", [moment])
    }

    /// Those whose jobs have had the site's command, and whose owners have yet to hear of it.
    pub fn untold_stops(&self) -> Result<Vec<Warning>> {
        self.warnings_where("sequel = ? AND NOT told", [Sequel::Stopped])
    }

    pub fn update_warning(&self, warning: &Warning) -> Result<()> {
        let Warning { number, sequel, seen_at, ran, ended_at, .. } = warning;
        let sql = "UPDATE warnings SET sequel = ?, seen_at = ?, ran = ?, ended_at = ? WHERE id = ?";
        self.run(sql, params![sequel, seen_at, ran.0, ended_at, number]).map(drop)
    }

    pub fn mark_received(&self, warning: &Warning, received: Received) -> Result<()> {
        let sql = "UPDATE warnings SET received_at = ?, received_ran = ? WHERE id = ?";
        self.run(sql, params![received.at, received.ran.0, warning.number]).map(drop)
    }

    /// For a message that no person gets.
    pub fn rule_out_command(&self, message: i64) -> Result<()> {
        self.run("UPDATE warnings SET grace = NULL WHERE message = ?", [message]).map(drop)
    }

    /// Until its outcome is recorded, it counts as having failed, with no cause.
    pub fn begin_command(&self, warning: &Warning, command: &str, now: Timestamp) -> Result<()> {
        let sql = "UPDATE warnings SET sequel = ?, command = ?, command_at = ? WHERE id = ?";
        self.run(sql, params![Sequel::CommandFailed, command, now, warning.number]).map(drop)
    }

    pub fn command_succeeded(&self, warning: &Warning) -> Result<()> {
        self.run(
            "UPDATE warnings SET sequel = ? WHERE id = ?",
            params![Sequel::Stopped, warning.number],
        )
        .map(drop)
    }

    /// Those whose command succeeded before a moment, and whose jobs have not been seen to end.
    pub fn stops_of_jobs_still_there(&self, moment: Timestamp) -> Result<Vec<Warning>> {
        self.warnings_where(
            "sequel = ? AND command_at < ? AND ended_at IS NULL",
            params![Sequel::Stopped, moment],
        )
    }

    /// Those for which a pass began the command, and did not live to see its outcome.
    pub fn commands_in_doubt(&self) -> Result<Vec<Warning>> {
        self.warnings_where("sequel = ? AND failure IS NULL", [Sequel::CommandFailed])
    }

    pub fn command_failed(&self, warning: &Warning, failure: &str) -> Result<()> {
        let sql = "UPDATE warnings SET sequel = ?, failure = ? WHERE id = ?";
        self.run(sql, params![Sequel::CommandFailed, failure, warning.number]).map(drop)
    }

    pub fn command_of(&self, warning: &Warning) -> Result<String> {
        let command = self.column::<Option<String>>(
            "SELECT command FROM warnings WHERE id = ?",
            [warning.number],
        )?;
        Ok(command.into_iter().flatten().collect())
    }

    pub fn mark_told(&self, warning: &Warning) -> Result<()> {
        self.run("UPDATE warnings SET told = 1 WHERE id = ?", [warning.number]).map(drop)
    }

    /// The users who have had a warning since then, or have one waiting, and in lower case their addresses.
    pub fn warned_since(&self, moment: Timestamp, delivery: Delivery) -> Result<BTreeSet<String>> {
        let sql = "SELECT warnings.user, iif(audience = 'user', lower(address), '')
                   FROM warnings CROSS JOIN messages ON messages.id = message WHERE delivery = ?2
                   AND (status = 'queued' OR (settled_at > ?1 AND (status != 'expired' OR review = 'dropped')))";
        let rows =
            self.rows(sql, params![moment, delivery], |row| Ok([row.get(0)?, row.get(1)?]))?;
        Ok(rows.into_iter().flatten().collect())
    }

    /// If it has not gone out, as it is no longer true.
    pub fn withdraw_warning(&self, message: i64, now: Timestamp) -> Result<()> {
        let warnings = MessageFilter { kind: Some(Kind::Warning), ..Default::default() };
        self.withdraw_waiting(
            &warnings,
            "as a job in it is no longer seen to be idle",
            |waiting| Ok(waiting.id == message),
            now,
        )
        .map(drop)
    }

    /// The number of the first queued message of these kinds.
    pub fn first_queued(&self, kinds: &[Kind]) -> Result<Option<i64>> {
        let queued =
            self.messages(&MessageFilter { status: Some(Status::Queued), ..Default::default() })?;
        Ok(queued.iter().find(|message| kinds.contains(&message.kind)).map(|message| message.id))
    }
}
