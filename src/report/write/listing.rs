//! Rows as JSON lines or CSV.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::model::text::printable;

/// Whom output is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    People,
    Json,
    Csv,
}

/// One line. JSON lets through some characters that a terminal obeys, so those are escaped too.
fn json_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
    let mut text = serde_json::to_string(value)?;
    if !text.is_ascii() || text.contains('\x7f') {
        let escape = |c: char| match printable(c.encode_utf8(&mut [0; 4])) {
            std::borrow::Cow::Borrowed(_) => c.to_string(),
            std::borrow::Cow::Owned(_) => format!("\\u{:04x}", u32::from(c)),
        };
        text = text.chars().map(escape).collect();
    }
    Ok(writeln!(out, "{text}")?)
}

/// Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.
fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => return String::new(),
        Value::Number(_) | Value::Bool(_) => return value.to_string(),
        Value::String(text) => text.clone(),
        Value::Array(items) if items.iter().all(Value::is_string) => {
            items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
        }
        Value::Object(fields) if fields.is_empty() => String::new(),
        nested => nested.to_string(),
    };
    let text = printable(&text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into_owned()
    }
}

/// Writes rows one at a time: as CSV with a header before the first, or else as JSON.
pub struct Listing {
    form: Form,
    started: bool,
}

impl Listing {
    pub fn new(form: Form) -> Self {
        Self { form, started: false }
    }

    pub fn row(&mut self, out: &mut impl Write, value: &impl Serialize) -> Result<()> {
        if self.form != Form::Csv {
            return json_line(out, value);
        }

        let Value::Object(fields) = serde_json::to_value(value)? else { return Ok(()) };
        let mut csv = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
        if !std::mem::replace(&mut self.started, true) {
            csv.write_record(fields.keys())?;
        }
        csv.write_record(fields.values().map(cell))?;
        Ok(out.write_all(&csv.into_inner()?)?)
    }
}
