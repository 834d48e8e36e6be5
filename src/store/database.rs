//! The open database, and the few ways in which SQL is run on it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use rusqlite::types::FromSql;
use rusqlite::{Connection, OpenFlags, Params, Row};

pub struct Store {
    pub(super) db: Connection,
    pub(super) path: PathBuf,
}

pub fn path_in(state_dir: &Path) -> PathBuf {
    state_dir.join("jobaudit.db")
}

pub(super) fn connect(path: &Path) -> Result<Connection> {
    // Without write access SQLite falls back to reading, which is enough to review.
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    db.busy_timeout(Duration::from_secs(10))?;
    db.set_prepared_statement_cache_capacity(64);
    // Not WAL, which needs memory shared on one host. EXTRA also makes the journal's removal durable.
    db.execute_batch(
        "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON",
    )?;
    Ok(db)
}

impl Store {
    /// Does all of `work` or none of it.
    pub fn atomically<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if !self.db.is_autocommit() {
            return work();
        }
        let transaction = rusqlite::Transaction::new_unchecked(
            &self.db,
            rusqlite::TransactionBehavior::Immediate,
        )?;
        let outcome = work()?;
        transaction.commit()?;
        Ok(outcome)
    }

    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    pub(super) fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }
}
