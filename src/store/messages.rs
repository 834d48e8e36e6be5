//! The outbox, which is also the record of contact.

use std::collections::BTreeSet;

use anyhow::Result;
use rusqlite::{Row, params};

use super::Store;
use super::columns::json;
use crate::model::{Audience, Kind, Status, Timestamp, Week};

#[derive(Clone, Copy)]
pub struct NewMessage<'a> {
    pub audience: Audience,
    pub user: Option<&'a str>,
    /// Other logins with the same address, which it is about as well.
    pub other_logins: &'a [&'a str],
    pub week: Week,
    pub kind: Kind,
    pub rules: &'a [&'a str],
    /// A message with this key is queued once for each address. It is the column `topic`.
    pub once_key: Option<&'a str>,
    pub copy_of: Option<i64>,
    /// It waits for an administrator's approval.
    pub held: bool,
}

impl NewMessage<'_> {
    /// About nobody, and with nothing to wait for.
    pub fn new(audience: Audience, kind: Kind, week: Week) -> Self {
        Self {
            audience,
            user: None,
            other_logins: &[],
            week,
            kind,
            rules: &[],
            once_key: None,
            copy_of: None,
            held: false,
        }
    }
}

#[derive(Clone, Debug)]
pub struct MessageRow {
    pub id: i64,
    pub user: Option<String>,
    pub week: Week,
    pub kind: Kind,
    pub rules: Vec<String>,
    pub address: String,
    pub status: Status,
    pub message_id: String,
    pub subject: String,
    pub audience: Audience,
    pub queued_at: Timestamp,
    pub settled_at: Option<Timestamp>,
    pub attempts: u32,
    /// The relay's last word, or why there was none.
    pub reply: Option<String>,
    pub copy_of: Option<i64>,
    pub other_logins: Vec<String>,
    /// It was withdrawn, or an administrator has let mail go to its address again.
    pub dealt_with: bool,
}

#[derive(Clone, Default)]
pub struct MessageFilter<'a> {
    pub audience: Option<Audience>,
    pub user: Option<&'a str>,
    pub rule: Option<&'a str>,
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub first: Option<Week>,
    pub last: Option<Week>,
}

/// Messages about the user `?1`, under whichever of their logins.
pub(super) const TO_USER: &str = "id IN (SELECT id FROM messages WHERE user = ?1 \
    UNION ALL SELECT message FROM other_logins WHERE user = ?1)";
pub(super) const BY_HAND: &str = "by an administrator";
const WITHDRAWN: &str = "withdrawn";

const COLUMNS: &str = "id, user, week, kind, rules, address, \
    CASE WHEN status = 'sending' THEN 'unknown' WHEN status = 'queued' AND review = 'held' THEN 'held' \
    WHEN review = 'dropped' THEN 'dropped' ELSE status END, \
    message_id, subject, audience, queued_at, settled_at, attempts, reply, copy_of, \
    (SELECT json_group_array(other.user) FROM other_logins AS other WHERE message = id), released";

/// The values of the column `status` behind one of ours.
fn stored_as(status: Status) -> [&'static str; 2] {
    match status {
        Status::Unknown => ["unknown", "sending"],
        Status::Held => ["queued"; 2],
        Status::Dropped => ["expired"; 2],
        other => [other.name(); 2],
    }
}

fn message(row: &Row) -> rusqlite::Result<MessageRow> {
    let reply: Option<String> = row.get(13)?;
    let is_withdrawn = reply.as_ref().is_some_and(|reply| reply.starts_with(WITHDRAWN));
    Ok(MessageRow {
        id: row.get(0)?,
        user: row.get(1)?,
        week: row.get(2)?,
        kind: row.get(3)?,
        rules: row.get_ref(4)?.as_str()?.split_terminator(',').map(str::to_owned).collect(),
        address: row.get(5)?,
        status: row.get(6)?,
        message_id: row.get(7)?,
        subject: row.get(8)?,
        audience: row.get(9)?,
        queued_at: row.get(10)?,
        settled_at: row.get(11)?,
        attempts: row.get(12)?,
        reply,
        copy_of: row.get(14)?,
        other_logins: json(row, 15)?,
        dealt_with: is_withdrawn || row.get(16)?,
    })
}

/// A message with its headers, as it goes on the wire.
pub struct Letter<'a> {
    pub address: &'a str,
    pub message_id: &'a str,
    pub subject: &'a str,
    pub text: &'a str,
    pub raw: &'a [u8],
}

impl Store {
    /// `None` if its `once_key` has been queued for that address before.
    pub fn queue(&self, new: &NewMessage, letter: &Letter, now: Timestamp) -> Result<Option<i64>> {
        self.atomically(|| {
            let added = self.run(
                "INSERT INTO messages (message_id, audience, user, week, kind, rules, address, subject, status, topic, copy_of, queued_at, review)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'queued', ?, ?, ?, iif(?, 'held', NULL)) ON CONFLICT (topic, address) DO NOTHING",
                params![
                    letter.message_id, new.audience, new.user, new.week, new.kind, new.rules.join(","),
                    letter.address, letter.subject, new.once_key, new.copy_of, now, new.held
                ],
            )?;
            let id = (added == 1).then(|| self.db.last_insert_rowid());
            if let Some(id) = id {
                self.run("INSERT INTO bodies VALUES (?, ?, ?)", params![id, letter.text, letter.raw])?;
                for login in new.other_logins {
                    self.run("INSERT INTO other_logins VALUES (?, ?)", params![id, login])?;
                }
            }
            Ok(id)
        })
    }

    /// Oldest first.
    pub fn messages(&self, filter: &MessageFilter) -> Result<Vec<MessageRow>> {
        // Leaving an unused condition out, rather than making it always true, lets indexes serve.
        let condition = |used: bool, sql: &'static str| if used { sql } else { "1" };
        let sql = format!(
            "SELECT {COLUMNS} FROM messages WHERE {} AND {} AND {} AND (?4 IS NULL OR week <= ?4)
             AND (?5 IS NULL OR audience = ?5) AND (?6 IS NULL OR kind = ?6)
             AND (?8 IS NULL OR instr(',' || rules || ',', ',' || ?8 || ',')) ORDER BY id",
            condition(filter.user.is_some(), TO_USER),
            condition(filter.status.is_some(), "status IN (?2, ?7)"),
            condition(filter.first.is_some(), "week >= ?3"),
        );
        let MessageFilter { user, status, first, last, audience, kind, rule } = filter;
        let [stored, or_stored] = status.map_or([""; 2], stored_as);
        let values = params![user, stored, first, last, audience, kind, or_stored, rule];

        let mut messages = self.rows(&sql, values, message)?;
        messages.retain(|message| status.is_none_or(|status| status == message.status));
        Ok(messages)
    }

    /// By its number or its Message-ID.
    pub fn message(&self, key: &str) -> Result<Option<MessageRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM messages WHERE id = ?1 OR message_id IN (?1, '<' || ?1 || '>')"
        );
        Ok(self.rows(&sql, [key], message)?.pop())
    }

    /// Its plain text, and all its bytes as sent. `forget` takes the bytes of a message that named
    /// someone, and in format 1 took both.
    pub fn body(&self, id: i64) -> Result<Option<(String, Vec<u8>)>> {
        Ok(self
            .rows("SELECT text, raw FROM bodies WHERE message = ?", [id], |row| {
                Ok((row.get(0)?, row.get(1)?))
            })?
            .pop())
    }

    /// The users with a message about this week or a later one, with its address in lower case, and how
    /// many of this week's are first notices. One that was dropped stands for its week.
    pub fn written_since(&self, week: Week) -> Result<(BTreeSet<String>, usize)> {
        let (audience, first) = (Some(Audience::User), Some(week));
        let mut messages =
            self.messages(&MessageFilter { audience, first, ..Default::default() })?;
        messages.retain(|message| {
            message.status.is_waiting()
                || message.status.is_contact()
                || message.status == Status::Dropped
        });
        messages.retain(|message| !message.kind.is_about_running_jobs());

        let is_a_notice =
            |message: &&MessageRow| message.week == week && message.kind == Kind::Notice;
        let notices = messages.iter().filter(is_a_notice).count();
        let mut written = BTreeSet::new();
        for MessageRow { user, other_logins, address, .. } in messages {
            written.extend(user.into_iter().chain(other_logins).chain([address.to_lowercase()]));
        }
        Ok((written, notices))
    }

    /// Each user's last message, where it was refused and no administrator has retried since.
    pub fn undeliverable(&self) -> Result<Vec<MessageRow>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM messages AS refused WHERE status = 'failed' AND audience = 'user' AND NOT released
             AND NOT EXISTS (SELECT 1 FROM messages WHERE user = refused.user AND id > refused.id
                             AND audience = 'user' AND status != 'previewed')"
        );
        self.rows(&sql, [], message)
    }

    /// Each login with every address that its mail has reached, the latest last. They are in lower case.
    pub fn addresses_reached(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT login, lower(address) FROM messages JOIN
                     (SELECT id, user AS login FROM messages UNION ALL SELECT message, user FROM other_logins) USING (id)
                   WHERE audience = 'user' AND status IN ('sent', 'unknown') AND login NOT NULL
                   GROUP BY 1, 2 ORDER BY max(id)";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// In lower case, those that were refused and those that bounced.
    pub fn dead_addresses(&self) -> Result<BTreeSet<String>> {
        let refused =
            self.undeliverable()?.into_iter().map(|message| message.address.to_lowercase());
        Ok(refused.chain(self.bounced_addresses()?).collect())
    }

    /// Commits that the body is about to go out. Returns false if the message is no longer queued.
    pub fn begin_sending(&self, id: i64) -> Result<bool> {
        Ok(self.run(
            "UPDATE messages SET status = 'sending' WHERE id = ? AND status = 'queued' AND review IS NOT 'held'",
            [id],
        )? == 1)
    }

    /// Records how an attempt ended, and moves the cases if the message got through.
    pub fn settle(&self, id: i64, status: Status, reply: &str, now: Timestamp) -> Result<()> {
        self.atomically(|| {
            let changed = self.run(
                "UPDATE messages SET status = iif(doubtful AND ?2 = 'failed', 'unknown', ?2), reply = ?3,
                 attempts = attempts + 1, settled_at = iif(?2 = 'queued', NULL, ?4)
                 WHERE id = ?1 AND status IN ('queued', 'sending')",
                params![id, status, reply, now],
            )?;
            if changed == 1 && status.is_contact() { self.advance_cases(id) } else { Ok(()) }
        })
    }

    /// Settles what a dead process left half sent, and returns how many. The caller holds the outbox lock.
    pub fn recover(&self, now: Timestamp) -> Result<usize> {
        let ids = self.column::<i64>("SELECT id FROM messages WHERE status = 'sending'", [])?;
        for id in &ids {
            self.settle(
                *id,
                Status::Unknown,
                "the process died while the message was going out",
                now,
            )?;
        }
        Ok(ids.len())
    }

    fn expire(
        &self,
        condition: &str,
        value: impl rusqlite::ToSql,
        why: &str,
        now: Timestamp,
    ) -> Result<usize> {
        // A retried `unknown` message may have arrived the first time, so it goes back to that.
        let sql = format!(
            "UPDATE messages SET status = iif(doubtful, 'unknown', 'expired'), settled_at = ?3,
             reply = ?2 || coalesce('; before that: ' || reply, '') WHERE status = 'queued' AND {condition}"
        );
        self.run(&sql, params![value, why, now])
    }

    pub fn expire_queued_before(&self, moment: Timestamp, now: Timestamp) -> Result<usize> {
        let held =
            self.expire("queued_at < ?1 AND review = 'held'", moment, "not approved in time", now)?;
        Ok(held + self.expire("queued_at < ?1", moment, "not delivered in time", now)?)
    }

    /// Queues again what a clock that was ahead made to expire.
    pub fn revive_expired_after(&self, moment: Timestamp) -> Result<usize> {
        let sql = "UPDATE OR IGNORE messages SET status = 'queued', settled_at = NULL, reply = NULL
                   WHERE status = 'expired' AND settled_at > ?1 AND queued_at <= ?1
                   AND (reply LIKE 'not % in time%' OR reply LIKE 'a later week%')";
        self.run(sql, [moment])
    }

    /// Drops unsent messages about users and earlier weeks, which this week's decisions replace.
    pub fn expire_older_than(&self, week: Week, now: Timestamp) -> Result<usize> {
        self.expire(
            "user IS NOT NULL AND week < ?1 AND kind NOT IN ('warning', 'stopped', 'job-end')",
            week,
            "a later week was audited first",
            now,
        )
    }

    /// Of queued and held messages. Returns how many of them were to users themselves.
    pub(super) fn withdraw_waiting(
        &self,
        filter: &MessageFilter,
        why: &str,
        is_covered: impl Fn(&MessageRow) -> Result<bool>,
        now: Timestamp,
    ) -> Result<usize> {
        let mut withdrawn = 0;
        for status in [Status::Queued, Status::Held] {
            for message in
                self.messages(&MessageFilter { status: Some(status), ..filter.clone() })?
            {
                if is_covered(&message)? {
                    self.expire(
                        "?1 IN (id, copy_of)",
                        message.id,
                        &format!("{WITHDRAWN} {why}"),
                        now,
                    )?;
                    withdrawn += usize::from(message.copy_of.is_none());
                }
            }
        }
        Ok(withdrawn)
    }

    /// Queues `unknown` or `failed` messages again, and returns how many. Only those about the
    /// newest week are worth sending; for older failures, the hold on the user is lifted.
    pub fn retry(
        &self,
        status: Status,
        user: Option<&str>,
        is_exempt: impl Fn(&MessageRow) -> Result<bool>,
        now: Timestamp,
    ) -> Result<usize> {
        self.atomically(|| {
            let mine = "status = ?1 AND (?2 IS NULL OR user = ?2)";
            self.run(&format!("UPDATE messages SET released = 1 WHERE {mine}"), params![status, user])?;
            if status == Status::Failed {
                self.run("UPDATE bounces SET lifted_at = ?2 WHERE user = ?1 AND lifted_at IS NULL", params![user, now])?;
            }

            let again = "UPDATE OR IGNORE messages SET status = 'queued', queued_at = ?2, released = 0,
                 doubtful = (status = 'unknown') WHERE id = ?1 AND status != 'sending' AND kind != 'warning'
                 AND week >= (SELECT max(week) FROM weeks) AND id IN (SELECT message FROM bodies WHERE length(raw) > 0)";
            let mut queued = 0;
            for message in self.messages(&MessageFilter { user, status: Some(status), ..Default::default() })? {
                if !is_exempt(&message)? {
                    queued += self.run(again, params![message.id, now])?;
                }
            }
            Ok(queued)
        })
    }
}
