//! Removing what is no longer to be kept.

use anyhow::Result;
use rusqlite::params;

use super::Store;
use crate::model::{Timestamp, Week};

const WEEKLY_TABLES: &[&str] =
    &["usage", "standings", "peaks", "findings", "decisions", "setbacks", "draws", "weeks"];
/// Advice uses eight weeks of peaks, and they are most of the database's size.
const WEEKS_OF_PEAKS: i32 = 26;

/// What was removed.
#[derive(Default)]
pub struct Removed {
    pub rows: usize,
    /// Messages whose files, if they have any, should go too.
    pub messages: Vec<i64>,
}

impl Store {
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
            for table in WEEKLY_TABLES {
                removed.rows += self.run(&format!("DELETE FROM {table} WHERE week < ?"), [week])?;
            }
            removed.rows += self.run(&format!("DELETE {old}"), [week])?;
            removed.rows += self.run("DELETE FROM cases WHERE since < ? AND stage IN ('resolved', 'lapsed', 'closed')", [week])?;
            removed.rows += self.run(&format!("DELETE FROM notes WHERE added_at < ? AND NOT EXISTS ({open} notes.user)"), [moment])?;
            removed.rows += self.run("DELETE FROM bounces WHERE coalesce(lifted_at, added_at) < ?", [moment])?;
            let ended = "DELETE FROM exemptions WHERE lifted_at < ? OR until < ?";
            removed.rows += self.run(ended, params![moment, week.monday().to_string()])?;
            Ok(removed)
        })
    }
}
