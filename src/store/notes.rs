//! What administrators note of a user: remarks, actions, closed cases and bounces.

use anyhow::Result;
use rusqlite::params;

use super::messages::{BY_HAND, TO_USER};
use super::{MessageFilter, NoteKind, Store};
use crate::model::Timestamp;

#[derive(Clone, Debug)]
pub struct Note {
    pub user: String,
    pub kind: NoteKind,
    pub text: String,
    pub author: String,
    pub added_at: Timestamp,
}

impl Store {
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
                let about = MessageFilter { user: Some(&note.user), rule, ..Default::default() };
                self.withdraw_waiting(&about, BY_HAND, |_| Ok(true), note.added_at)?;
                self.add_note(note)?;
            }
            Ok(closed)
        })
    }

    /// Adds the note, and keeps all mail for users from the address. Returns how many messages that withdraws.
    pub fn add_bounce(&self, note: &Note, address: &str) -> Result<usize> {
        self.atomically(|| {
            self.add_note(note)?;
            if !self.bounced_addresses()?.contains(&address.to_lowercase()) {
                self.take_back_stages(&note.user)?;
            }
            let values = params![note.user, address.to_lowercase(), note.added_at];
            self.run("INSERT INTO bounces VALUES (?, ?, ?, NULL)", values)?;

            let theirs = MessageFilter { user: Some(&note.user), ..Default::default() };
            self.withdraw_waiting(
                &theirs,
                BY_HAND,
                |message| Ok(message.address.eq_ignore_ascii_case(address)),
                note.added_at,
            )
        })
    }

    /// Those that a user's last message took their cases to, so that it is sent again once it can be.
    fn take_back_stages(&self, user: &str) -> Result<()> {
        let moved = format!(
            "(user, cluster, rule, last_message) IN (SELECT user, cluster, rule, week FROM decisions WHERE message =
             (SELECT max(id) FROM messages WHERE {TO_USER} AND audience = 'user' AND status IN ('sent', 'unknown')
              AND kind NOT IN ('warning', 'stopped')))"
        );
        self.run(&format!("DELETE FROM cases WHERE stage = 'notified' AND {moved}"), [user])?;
        let back = "stage = iif(stage = 'reminded', 'notified', 'reminded')";
        let sql = format!(
            "UPDATE cases SET {back} WHERE stage IN ('reminded', 'final', 'escalated') AND {moved}"
        );
        self.run(&sql, [user]).map(drop)
    }

    /// In lower case.
    pub fn bounced_addresses(&self) -> Result<Vec<String>> {
        self.column("SELECT address FROM bounces WHERE lifted_at IS NULL", [])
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
