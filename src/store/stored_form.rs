//! The database holds the model's own types as JSON. If this snapshot changes, rows that are already
//! stored may no longer be read: add a migration, or a default for the new field.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Store;
use super::columns::json;
use crate::model::{Case, FamilyWeek, Finding, Setback, WeekSummary};
use crate::records::Records;

const FIRST_RELEASE: &str = include_str!("../../tests/data/release-0.1.0/database.sql");

/// The first value that the query gives, as it is written now. Every value must be readable.
fn written<T: Serialize + DeserializeOwned>(store: &Store, query: &str) -> Value {
    let all: Vec<T> = store.rows(query, [], |row| json(row, 0)).unwrap();
    serde_json::to_value(&all[0]).unwrap()
}

#[test]
fn is_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let old = rusqlite::Connection::open(super::path_in(folder.path())).unwrap();
    old.execute_batch(FIRST_RELEASE).unwrap();
    let store = Store::open(folder.path()).unwrap();

    let forms = serde_json::json!({
        "finding": written::<Finding>(&store, "SELECT detail FROM findings"),
        "peaks": written::<Vec<FamilyWeek>>(&store, "SELECT families FROM peaks"),
        "setback": written::<Setback>(&store, "SELECT detail FROM setbacks"),
        "case": written::<Case>(&store, "SELECT once_sent FROM decisions WHERE once_sent NOT NULL"),
        "about": written::<Vec<crate::model::Told>>(&store, "SELECT about FROM cases"),
        "summary": written::<WeekSummary>(&store, "SELECT summary FROM weeks"),
        "records": written::<Records>(&store, "SELECT records FROM weeks"),
    });
    insta::assert_snapshot!(serde_json::to_string_pretty(&forms).unwrap());
}
