//! The contact database. All SQL is here or in `migrations/`.

mod cases;
mod lock;
mod messages;
mod open;
mod people;
mod upkeep;
mod weeks;

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, Params, Row, ToSql};
use serde::de::DeserializeOwned;

pub use cases::DecisionRow;
pub use lock::Lock;
pub use messages::{Letter, MessageFilter, MessageRow, NewMessage};
pub use open::{explain, network_filesystem};
pub use people::{Exemption, Note, NoteKind};
pub use weeks::{Grouping, UsageFilter, WeekRow, WeekStatus};

use crate::followup::Delivery;
use crate::model::{Action, Audience, Kind, Reason, Stage, Status, Week};

pub struct Store {
    db: Connection,
    path: PathBuf,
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

    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn column<T: FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.get(0))
    }
}

/// A value kept as JSON text.
struct Json<T>(T);

impl<T: serde::Serialize> ToSql for Json<T> {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.into_sql(slot)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

fn json<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    Ok(row.get::<_, Json<T>>(index)?.0)
}

/// Stores types by the names that they have everywhere else.
macro_rules! stored_by_name {
    ($($kind:ty),+) => {$(
        impl ToSql for $kind {
            fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
                self.to_string().into_sql(slot)
            }
        }

        impl FromSql for $kind {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_str()?.parse().map_err(|cause: String| FromSqlError::Other(cause.into()))
            }
        }
    )+};
}

stored_by_name!(
    Week, Action, Audience, Kind, Reason, Stage, Status, Delivery, WeekStatus, NoteKind
);
