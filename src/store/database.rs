//! The open database, and the few ways in which SQL is run on it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::types::FromSql;
use rusqlite::{Connection, Params, Row};

pub struct Store {
    pub(super) db: Connection,
    pub(super) path: PathBuf,
}

pub fn path_in(state_dir: &Path) -> PathBuf {
    state_dir.join("jobaudit.db")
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
