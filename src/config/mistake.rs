//! Points at the line of a mistake in the settings, by the spans that the TOML parser gives. The
//! line itself is never quoted, since someone may have put a password on it.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// A value that can be read, and cannot be used.
pub struct Mistake {
    /// The table to name, or nothing for the top of the file.
    table: String,
    /// The keys and list positions that lead to it from the top of the file.
    path: Vec<String>,
    /// With its fix.
    pub cause: String,
}

impl Mistake {
    /// `table` is the path to a table, and `inside` goes on from there.
    pub fn new(table: &[&str], inside: &[&str], cause: impl Into<String>) -> Self {
        let path = table.iter().chain(inside).map(|step| (*step).to_owned()).collect();
        Self { table: table.join("."), path, cause: cause.into() }
    }
}

/// The settings' text, and the name of its file.
pub struct Document<'a> {
    pub name: &'a str,
    pub text: &'a str,
}

impl Document<'_> {
    pub fn explain(&self, mistake: &Mistake) -> String {
        let Mistake { table, path, cause } = mistake;
        let offset = offset_of(&self.tree(), path);

        let line = offset.map(|offset| format!(":{}", self.line_at(offset))).unwrap_or_default();
        let table = if table.is_empty() { String::new() } else { format!("[{table}] ") };
        format!("{}{line}: {table}{cause}", self.name)
    }

    /// For broken TOML, an unknown key, or a value of the wrong kind.
    pub fn explain_unreadable(&self, error: &toml::de::Error) -> String {
        let offset = error.span().map_or(0, |span| span.start);
        let line = self.line_at(offset);
        let cause =
            error.message().trim().replace("unknown field", "unknown key").replace('\n', "; ");

        let tree = self.tree();
        let key = match key_at(tree.get_ref(), offset) {
            Some(key) if !cause.starts_with("unknown key") => format!("`{key}`: "),
            _ => String::new(),
        };
        format!("{}:{line}: {key}{cause}{}", self.name, self.hint(line, &cause))
    }

    fn hint(&self, line: usize, cause: &str) -> &'static str {
        let written = self.text.lines().nth(line - 1).unwrap_or_default();
        if cause.starts_with("unknown key `password`") {
            ". Put the password in a file of its own, and name that with `password_file`"
        } else if written.contains(['“', '”', '‘', '’']) {
            ". Use straight quotes (\")"
        } else {
            ""
        }
    }

    /// As much of it as can be parsed.
    fn tree(&self) -> Spanned<DeValue<'_>> {
        let (table, _errors) = DeTable::parse_recoverable(self.text);
        Spanned::new(table.span(), DeValue::Table(table.into_inner()))
    }

    fn line_at(&self, offset: usize) -> usize {
        self.text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
    }
}

/// Where the value at `path` starts or, if it is not set, the table that should hold it.
fn offset_of(top: &Spanned<DeValue>, path: &[String]) -> Option<usize> {
    let mut value = top;
    let mut offset = None;

    for step in path {
        let inner = match value.get_ref() {
            DeValue::Array(items) => step.parse().ok().and_then(|at: usize| items.get(at)),
            other => other.get(step.as_str()),
        };
        let Some(inner) = inner else { break };
        value = inner;
        offset = Some(inner.span().start);
    }
    offset
}

/// The innermost key whose value is written at `offset`.
fn key_at<'v>(value: &'v DeValue, offset: usize) -> Option<&'v str> {
    match value {
        DeValue::Array(items) => items.iter().find_map(|item| key_at(item.get_ref(), offset)),
        DeValue::Table(table) => table.iter().find_map(|(key, value)| {
            // The span of a table with a heading is that heading, which holds the key.
            let is_assigned = key.span().end <= value.span().start;
            let is_here = is_assigned && (value.span().start..=value.span().end).contains(&offset);
            key_at(value.get_ref(), offset).or(is_here.then_some(key.get_ref()))
        }),
        _ => None,
    }
}
