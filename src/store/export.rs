//! Every row that is about one person.

use anyhow::Result;
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use super::Store;
use super::forget::{PERSONAL_TABLES, names};
use super::messages::TO_USER;

/// The columns that hold JSON.
const NESTED: [&str; 7] =
    ["waste", "families", "detail", "once_sent", "about", "replaced", "entries"];

fn object(row: &Row) -> rusqlite::Result<Value> {
    let mut fields = Map::new();
    for (at, name) in row.as_ref().column_names().enumerate() {
        let value = match row.get_ref(at)? {
            ValueRef::Null => Value::Null,
            ValueRef::Integer(number) => number.into(),
            ValueRef::Real(number) => number.into(),
            ValueRef::Text(bytes) if NESTED.contains(&name) => {
                serde_json::from_slice(bytes).unwrap_or_default()
            }
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes).into(),
        };
        fields.insert(name.to_owned(), value);
    }
    Ok(fields.into())
}

impl Store {
    /// Their rows, by table. Of what also names other people, only the lines that name them.
    pub fn export(&self, user: &str) -> Result<Map<String, Value>> {
        let mut tables = Map::new();
        let mut add = |name: &str, sql: &str| {
            tables.insert(name.to_owned(), self.rows(sql, [user], object)?.into());
            anyhow::Ok(())
        };

        for table in PERSONAL_TABLES {
            add(table, &format!("SELECT * FROM {table} WHERE user = ?"))?;
        }
        let with_text = "SELECT messages.*, text FROM messages LEFT JOIN bodies ON message = id";
        add("messages", &format!("{with_text} WHERE {TO_USER} ORDER BY id"))?;
        for table in ["advice", "given"] {
            let theirs = format!("SELECT id FROM messages WHERE {TO_USER}");
            add(table, &format!("SELECT * FROM {table} WHERE message IN ({theirs})"))?;
        }

        let mut mentions = Vec::new();
        for (id, text) in self.texts_about_several()? {
            let lines: Vec<_> =
                text.lines().map(str::trim).filter(|line| names(line, user)).collect();
            if !lines.is_empty() {
                mentions.push(serde_json::json!({ "message": id, "lines": lines }));
            }
        }
        tables.insert("mentions".into(), mentions.into());
        Ok(tables)
    }
}
