//! Erasing one person, and nothing of anyone else's.

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::upkeep::{Removed, WEEKLY_TABLES};
use super::{Store, stored};

/// Stands where their name did, and holds their part of their accounts' totals. No login has brackets.
const FORGOTTEN: &str = "(forgotten)";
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
            messages.extend(self.column::<i64>("SELECT id FROM messages WHERE user = ?", [user])?);
            self.keep_totals(user)?;
            self.redact_weeks(user)?;

            let mut rows = 0;
            for table in WEEKLY_TABLES.iter().chain(&[
                "messages",
                "cases",
                "setbacks",
                "exemptions",
                "notes",
            ]) {
                rows += self.run(&format!("DELETE FROM {table} WHERE user = ?"), [user])?;
            }
            Ok(Removed { rows, messages })
        })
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
            "SELECT DISTINCT address FROM messages WHERE user = ? AND audience = 'user'",
            [user],
        )?;
        let advice = self.findings_of(user)?.into_iter().flat_map(|finding| finding.advice);
        let jobs: Vec<_> =
            advice.flat_map(|advice| names_of_a_job(advice.name, &advice.family)).collect();

        let sql =
            "SELECT id, text FROM messages CROSS JOIN bodies ON message = id WHERE user IS NULL";
        let mut changed = Vec::new();
        for (id, text) in
            self.rows(sql, [], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?)))?
        {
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

    fn redact_weeks(&self, user: &str) -> Result<()> {
        for mut row in self.weeks()? {
            row.summary.possibly_unmeasured.retain(|job| !names(job, user));
            row.records.problems.retain(|problem| !names(&problem.detail, user));

            let summary = Json(stored::WeekSummary::from(&row.summary));
            let records = Json(stored::Records::from(&row.records));
            let values = params![summary, records, row.week, row.cluster];
            self.run(
                "UPDATE weeks SET summary = ?, records = ? WHERE week = ? AND cluster = ?",
                values,
            )?;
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

fn names(text: &str, user: &str) -> bool {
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
