//! Each kind of JSON that a release stored must pass through the domain type and lose nothing.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::store::stored;
use crate::{model, scheduler};

const DATABASE: &str = include_str!("../../../tests/data/release-0.1.0/database.sql");

/// New fields may have been added.
fn keeps(before: &Value, after: &Value) -> bool {
    match (before, after) {
        (Value::Object(fields), _) => {
            fields.iter().all(|(key, value)| after.get(key).is_some_and(|kept| keeps(value, kept)))
        }
        (Value::Array(before), Value::Array(after)) => {
            before.len() == after.len() && before.iter().zip(after).all(|(a, b)| keeps(a, b))
        }
        _ => before == after,
    }
}

fn assert_kept<Stored, Domain>(query: &str)
where
    Stored: Serialize + DeserializeOwned + for<'a> From<&'a Domain>,
    Domain: From<Stored>,
{
    let database = rusqlite::Connection::open_in_memory().unwrap();
    database.execute_batch(DATABASE).unwrap();
    let mut statement = database.prepare(query).unwrap();
    let texts: Vec<String> =
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    assert!(!texts.is_empty(), "{query}");

    for text in texts {
        let domain = Domain::from(serde_json::from_str::<Stored>(&text).unwrap());
        let again = serde_json::to_value(Stored::from(&domain)).unwrap();
        assert!(keeps(&serde_json::from_str(&text).unwrap(), &again), "{text}\nbecame\n{again}");
    }
}

#[test]
fn what_the_first_release_stored_is_kept() {
    assert_kept::<stored::Finding, model::Finding>("SELECT detail FROM findings");
    assert_kept::<stored::Peak, model::FamilyWeek>("SELECT value FROM peaks, json_each(families)");
    assert_kept::<stored::Setback, model::Setback>("SELECT detail FROM setbacks");
    assert_kept::<stored::Case, model::Case>(
        "SELECT once_sent FROM decisions WHERE once_sent NOT NULL",
    );
    assert_kept::<stored::WeekSummary, model::WeekSummary>("SELECT summary FROM weeks");
    assert_kept::<stored::Records, scheduler::Records>("SELECT records FROM weeks");
}
