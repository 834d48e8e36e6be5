//! Clusters that could not be read.

use anyhow::Result;
use rusqlite::params;

use super::Store;
use crate::model::{Timestamp, Week};

#[derive(Clone, Debug)]
pub struct Unread {
    pub cluster: String,
    /// The last week that was due.
    pub week: Week,
    pub cause: String,
}

impl Store {
    /// A week that is on record all the same, from an earlier run, is not unread.
    pub fn add_unread(
        &self,
        Unread { cluster, week, cause }: &Unread,
        now: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO unread SELECT ?1, ?2, ?3, ?4 WHERE NOT EXISTS
                   (SELECT 1 FROM weeks WHERE cluster = ?1 AND week = ?2 AND status = 'complete')";
        self.run(sql, params![cluster, week, cause, now]).map(drop)
    }

    pub fn remove_unread(&self, cluster: &str) -> Result<()> {
        self.run("DELETE FROM unread WHERE cluster = ?", [cluster]).map(drop)
    }

    pub fn unread(&self) -> Result<Vec<Unread>> {
        self.rows("SELECT cluster, week, cause FROM unread ORDER BY cluster", [], |row| {
            Ok(Unread { cluster: row.get(0)?, week: row.get(1)?, cause: row.get(2)? })
        })
    }
}
