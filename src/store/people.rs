//! What administrators add: exemptions and notes.

use anyhow::Result;
use chrono::NaiveDate;
use rusqlite::params;

use super::{NoteKind, Store};
use crate::model::{Timestamp, Week};

#[derive(Clone, Debug)]
pub struct Exemption {
    pub user: String,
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
    /// Jobs that ran under an exemption are not written about, even if it has ended since.
    pub fn covers(&self, week: Week) -> bool {
        self.holds_on(week.monday())
    }

    pub fn applies_to(&self, user: &str, rule: &str, week: Week) -> bool {
        self.user == user && self.rule.as_ref().is_none_or(|own| own == rule) && self.covers(week)
    }

    pub fn holds_on(&self, day: NaiveDate) -> bool {
        self.lifted_at.is_none() && self.until.is_none_or(|until| until >= day)
    }
}

#[derive(Clone, Debug)]
pub struct Note {
    pub user: String,
    pub kind: NoteKind,
    pub text: String,
    pub author: String,
    pub added_at: Timestamp,
}

impl Store {
    /// Also withdraws the queued messages that it covers, and returns how many.
    pub fn add_exemption(&self, e: &Exemption) -> Result<usize> {
        let values = params![
            e.user,
            e.rule,
            e.until.map(|day| day.to_string()),
            e.reason,
            e.author,
            e.added_at
        ];
        self.atomically(|| {
            self.run("INSERT INTO exemptions VALUES (?, ?, ?, ?, ?, ?, NULL)", values)?;
            self.withdraw_queued(&e.user, e.rule.as_deref(), |week| e.covers(week), e.added_at)
        })
    }

    /// Ends a user's exemptions from one rule, or all of them. They stay on record.
    pub fn lift_exemptions(&self, user: &str, rule: Option<&str>, now: Timestamp) -> Result<usize> {
        let sql = "UPDATE exemptions SET lifted_at = ?3 WHERE user = ?1 AND (?2 IS NULL OR rule = ?2) AND lifted_at IS NULL";
        self.run(sql, params![user, rule, now])
    }

    /// Ended ones too.
    pub fn exemptions(&self) -> Result<Vec<Exemption>> {
        self.rows("SELECT * FROM exemptions ORDER BY user, added_at", [], |row| {
            Ok(Exemption {
                user: row.get(0)?,
                rule: row.get(1)?,
                until: row.get::<_, Option<String>>(2)?.and_then(|day| day.parse().ok()),
                reason: row.get(3)?,
                author: row.get(4)?,
                added_at: row.get(5)?,
                lifted_at: row.get(6)?,
            })
        })
    }

    pub fn add_note(&self, note: &Note) -> Result<()> {
        let values = params![note.user, note.kind, note.text, note.author, note.added_at];
        self.run("INSERT INTO notes VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    /// Closes the open cases of the note's user and adds the note, if there are any. Returns how many.
    pub fn close_cases(
        &self,
        note: &Note,
        rule: Option<&str>,
        cluster: Option<&str>,
    ) -> Result<usize> {
        self.atomically(|| {
            let closed = self.run(
                "UPDATE cases SET stage = 'closed', since = max(since, coalesce((SELECT max(week) FROM weeks), ''))
                 WHERE user = ?1 AND (?2 IS NULL OR rule = ?2) AND (?3 IS NULL OR cluster = ?3)
                 AND stage IN ('notified', 'reminded', 'final', 'escalated')",
                params![note.user, rule, cluster],
            )?;
            if closed > 0 {
                // A queued reminder would open the case again.
                self.withdraw_queued(&note.user, rule, |_| true, note.added_at)?;
                self.add_note(note)?;
            }
            Ok(closed)
        })
    }

    /// Oldest first.
    pub fn notes(&self, user: &str) -> Result<Vec<Note>> {
        self.rows("SELECT * FROM notes WHERE user = ? ORDER BY added_at, rowid", [user], |row| {
            Ok(Note {
                user: row.get(0)?,
                kind: row.get(1)?,
                text: row.get(2)?,
                author: row.get(3)?,
                added_at: row.get(4)?,
            })
        })
    }
}
