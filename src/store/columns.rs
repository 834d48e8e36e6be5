//! How values that are not SQL's own are kept in a column.

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Row, ToSql};
use serde::de::DeserializeOwned;

use crate::followup::Delivery;
use crate::model::{
    Action, Audience, Kind, NamePattern, Reason, Sequel, Sign, Stage, Status, Week, named,
};

named! {
    WeekStatus { Complete = "complete", Partial = "partial", Fused = "fused", Empty = "empty" }
}

impl WeekStatus {
    /// A fused or empty week counts neither way, and blocks no other.
    pub fn counts(self) -> bool {
        self <= Self::Partial
    }
}

named! {
    NoteKind { Note = "note", Action = "action", Close = "close", Bounce = "bounce" }
}

/// A value kept as JSON text.
pub struct Json<T>(pub T);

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

pub fn json<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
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
    Week,
    Action,
    Audience,
    Kind,
    Reason,
    Stage,
    Status,
    Delivery,
    WeekStatus,
    NoteKind,
    NamePattern,
    Sequel,
    Sign
);
