//! Removing what is no longer to be kept.

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::{Store, stored};
use crate::model::{Timestamp, Week};

const WEEKLY_TABLES: [&str; 5] = ["usage", "standings", "peaks", "findings", "decisions"];
/// Advice uses eight weeks of peaks, and they are most of the database's size.
const WEEKS_OF_PEAKS: i32 = 26;

/// What was removed.
#[derive(Default)]
pub struct Removed {
    pub rows: usize,
    /// Messages whose files, if they have any, should go too.
    pub messages: Vec<i64>,
}

fn names(text: &str, user: &str) -> bool {
    let is_name_part = |c: char| c.is_alphanumeric() || c == '_' || c == '-';
    text.match_indices(user).any(|(at, _)| {
        !text[..at].ends_with(is_name_part) && !text[at + user.len()..].starts_with(is_name_part)
    })
}

impl Store {
    /// Removes every trace of a user, including the text of digests that name them.
    pub fn forget(&self, user: &str) -> Result<Removed> {
        self.atomically(|| {
            let mut removed = Removed { rows: 0, messages: self.column("SELECT id FROM messages WHERE user = ?", [user])? };
            for table in WEEKLY_TABLES.iter().chain(&["messages", "cases", "setbacks", "exemptions", "notes"]) {
                removed.rows += self.run(&format!("DELETE FROM {table} WHERE user = ?"), [user])?;
            }
            let sql = "SELECT id, text FROM messages CROSS JOIN bodies ON message = id WHERE user IS NULL AND instr(text, ?)";
            for (id, text) in self.rows(sql, [user], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))? {
                if names(&text, user) {
                    self.run("DELETE FROM bodies WHERE message = ?", [id])?;
                    self.run("UPDATE messages SET status = 'expired' WHERE id = ? AND status = 'queued'", [id])?;
                    removed.messages.push(id);
                }
            }
            for mut row in self.weeks()? {
                row.summary.possibly_unmeasured.retain(|job| !names(job, user));
                row.records.problems.retain(|problem| !names(&problem.detail, user));

                let summary = Json(stored::WeekSummary::from(&row.summary));
                let records = Json(stored::Records::from(&row.records));
                let values = params![summary, records, row.week, row.cluster];
                self.run("UPDATE weeks SET summary = ?, records = ? WHERE week = ? AND cluster = ?", values)?;
            }
            Ok(removed)
        })
    }

    pub fn drop_old_peaks(&self, newest: Week) -> Result<()> {
        self.run("DELETE FROM peaks WHERE week < ?", [newest - WEEKS_OF_PEAKS]).map(drop)
    }

    /// Removes what is from before a week. An open case keeps its messages and notes, which are
    /// the evidence for any escalation.
    pub fn retain_from(&self, week: Week, moment: Timestamp) -> Result<Removed> {
        self.atomically(|| {
            let open = "SELECT 1 FROM cases WHERE stage IN ('notified', 'reminded', 'final', 'escalated') AND cases.user =";
            let old = format!("FROM messages WHERE week < ? AND NOT EXISTS ({open} messages.user AND opened <= week)");
            let mut removed = Removed { rows: 0, messages: self.column(&format!("SELECT id {old}"), [week])? };
            for table in WEEKLY_TABLES.iter().chain(&["setbacks", "weeks"]) {
                removed.rows += self.run(&format!("DELETE FROM {table} WHERE week < ?"), [week])?;
            }
            removed.rows += self.run(&format!("DELETE {old}"), [week])?;
            removed.rows += self.run("DELETE FROM cases WHERE since < ? AND stage IN ('resolved', 'lapsed', 'closed')", [week])?;
            removed.rows += self.run(&format!("DELETE FROM notes WHERE added_at < ? AND NOT EXISTS ({open} notes.user)"), [moment])?;
            let ended = "DELETE FROM exemptions WHERE lifted_at < ? OR until < ?";
            removed.rows += self.run(ended, params![moment, week.monday().to_string()])?;
            Ok(removed)
        })
    }
}
