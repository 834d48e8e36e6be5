//! Erasing one person, and nothing of anyone else's.

use std::path::Path;

use anyhow::Result;
use rusqlite::params;
use serde_json::Value;

use super::Store;
use super::columns::{Json, json};
use super::messages::TO_USER;
use super::upkeep::Removed;

/// Stands where their name did, and holds their part of their accounts' totals. No login has brackets.
const FORGOTTEN: &str = "(forgotten)";
/// Every table with a column `user`, but for messages and their other logins.
pub(super) const PERSONAL_TABLES: &[&str] = &[
    "usage",
    "standings",
    "peaks",
    "findings",
    "decisions",
    "cases",
    "setbacks",
    "exemptions",
    "notes",
    "bounces",
    "draws",
    "warnings",
];
const SUMS: [&str; 15] = [
    "jobs",
    "judged_jobs",
    "core_hours",
    "judged_core_hours",
    "cpu_held_hours",
    "cpu_used_hours",
    "gib_hours",
    "gib_held_hours",
    "gib_used_hours",
    "gpu_hours",
    "gpu_held_hours",
    "gpu_used_hours",
    "idle_one_core_hours",
    "cost",
    "unused_cost",
];

impl Store {
    pub fn forget(&self, user: &str) -> Result<Removed> {
        self.atomically(|| {
            let mut messages = self.redact_messages(user)?;
            messages.extend(
                self.column::<i64>(&format!("SELECT id FROM messages WHERE {TO_USER}"), [user])?,
            );
            self.keep_totals(user)?;
            self.redact_weeks(user)?;

            let mut rows = self.run(&format!("DELETE FROM messages WHERE {TO_USER}"), [user])?;
            self.run("UPDATE draws SET person = user WHERE person = ?", [user])?;
            for table in PERSONAL_TABLES {
                rows += self.run(&format!("DELETE FROM {table} WHERE user = ?"), [user])?;
            }
            Ok(Removed { rows, messages })
        })
    }

    /// The same in a copy of the database, which stays in the format that its release reads.
    pub fn forget_in_copy(&self, copy: &Path, user: &str) -> Result<Removed> {
        self.open_copy(copy)?.forget(user)
    }

    fn keep_totals(&self, user: &str) -> Result<()> {
        let (columns, added) =
            (SUMS.join(", "), SUMS.map(|sum| format!("{sum} = {sum} + excluded.{sum}")));
        let sql = format!(
            "INSERT INTO usage SELECT week, cluster, ?2, account, partition_name, {columns}
             FROM usage WHERE user = ?1 AND user != ?2 ON CONFLICT DO UPDATE SET {}",
            added.join(", ")
        );
        self.run(&sql, [user, FORGOTTEN]).map(drop)
    }

    /// Takes them out of the text of digests and summaries. Those as they were sent cannot be edited,
    /// and go. Returns the messages that changed.
    fn redact_messages(&self, user: &str) -> Result<Vec<i64>> {
        let addresses: Vec<String> = self.column(
            &format!("SELECT DISTINCT address FROM messages WHERE {TO_USER} AND audience = 'user'"),
            [user],
        )?;
        let advice = "SELECT value ->> 'name', value ->> 'family' FROM findings, json_each(detail, '$.advice') WHERE user = ?";
        let jobs = self
            .rows(advice, [user], |row| Ok(names_of_a_job(row.get(0)?, row.get_ref(1)?.as_str()?)))?
            .concat();

        let mut changed = Vec::new();
        for (id, text) in self.texts_about_several()? {
            let redacted: String = text
                .split_inclusive('\n')
                .map(|line| redact(line, user, &addresses, &jobs))
                .collect();
            if redacted != text {
                self.run(
                    "UPDATE bodies SET text = ?, raw = x'' WHERE message = ?",
                    params![redacted, id],
                )?;
                self.run(
                    "UPDATE messages SET status = 'expired' WHERE id = ? AND status = 'queued'",
                    [id],
                )?;
                changed.push(id);
            }
        }
        Ok(changed)
    }

    /// Those of digests, alerts and summaries, with their numbers.
    pub(super) fn texts_about_several(&self) -> Result<Vec<(i64, String)>> {
        let sql =
            "SELECT id, text FROM messages CROSS JOIN bodies ON message = id WHERE user IS NULL";
        self.rows(sql, [], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// A copy may be in any format, so this goes by the fields that all of them have.
    fn redact_weeks(&self, user: &str) -> Result<()> {
        let lists = [("summary", "possibly_unmeasured", ""), ("records", "problems", "/detail")];
        for (column, list, text_at) in lists {
            let sql = format!("SELECT rowid, {column} FROM weeks");
            let rows: Vec<(i64, Value)> =
                self.rows(&sql, [], |row| Ok((row.get(0)?, json(row, 1)?)))?;
            for (id, mut value) in rows {
                let Some(entries) = value.get_mut(list).and_then(Value::as_array_mut) else {
                    continue;
                };
                let names_them = |entry: &mut Value| {
                    entry.pointer(text_at).and_then(Value::as_str).is_some_and(|it| names(it, user))
                };
                if entries.extract_if(.., names_them).count() > 0 {
                    let sql = format!("UPDATE weeks SET {column} = ? WHERE rowid = ?");
                    self.run(&sql, params![Json(value), id])?;
                }
            }
        }
        Ok(())
    }
}

/// A digest shows a family by a job's name, its stem or its launcher's unit.
fn names_of_a_job(name: String, stem: &str) -> [String; 2] {
    [name, stem.split_once(':').map_or(stem, |(_, unit)| unit).to_owned()]
}

/// Other people's jobs may have the same names, so theirs go only from the lines that name them.
fn redact(line: &str, user: &str, addresses: &[String], jobs: &[String]) -> String {
    let is_about_them = names(line, user);
    // A relay may repeat an address in its own capitals.
    let in_any_case = |address: &String| {
        let start = line.to_ascii_lowercase().find(&address.to_ascii_lowercase())?;
        line.get(start..start + address.len())
    };
    let words = addresses.iter().filter_map(in_any_case).chain([user]);
    let words = words.chain(jobs.iter().map(String::as_str).filter(|_| is_about_them));
    words.fold(line.to_owned(), |line, word| without(&line, word))
}

pub(super) fn names(text: &str, user: &str) -> bool {
    without(text, user) != text
}

/// `word` is replaced where it stands alone, and not in `word.two` or `word-2`.
fn without(text: &str, word: &str) -> String {
    fn goes_on(mut beside: impl Iterator<Item = char>) -> bool {
        let is_name_part = |c: char| c.is_alphanumeric() || c == '_';
        match beside.next() {
            Some('.' | '-') => beside.next().is_some_and(is_name_part),
            next => next.is_some_and(is_name_part),
        }
    }

    let (mut kept, mut from) = (String::new(), 0);
    for (at, _) in text.match_indices(word).filter(|_| !word.is_empty()) {
        if !goes_on(text[..at].chars().rev()) && !goes_on(text[at + word.len()..].chars()) {
            kept.extend([&text[from..at], FORGOTTEN]);
            from = at + word.len();
        }
    }
    kept + &text[from..]
}

#[test]
fn no_table_of_people_is_overlooked() {
    let folder = tempfile::tempdir().unwrap();
    let sql = "SELECT t.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
               WHERE t.type = 'table' AND c.name = 'user' ORDER BY 1";
    let found: Vec<String> = Store::create(folder.path()).unwrap().column(sql, []).unwrap();

    let mut known = [PERSONAL_TABLES, &["messages", "other_logins"]].concat();
    known.sort_unstable();
    assert_eq!(found, known);
}
