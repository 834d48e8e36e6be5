//! Rows as JSON lines or CSV.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::model::text::printable;

/// One line. JSON lets through some characters that a terminal obeys, so those are escaped too.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> Result<()> {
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

/// Writes the header before the first row.
#[derive(Default)]
pub struct Csv {
    started: bool,
}

impl Csv {
    pub fn row(&mut self, out: &mut impl Write, value: &impl Serialize) -> Result<()> {
        let Value::Object(fields) = serde_json::to_value(value)? else { return Ok(()) };
        let mut csv = csv::WriterBuilder::new().buffer_capacity(512).from_writer(Vec::new());
        if !std::mem::replace(&mut self.started, true) {
            csv.write_record(fields.keys())?;
        }
        csv.write_record(fields.values().map(cell))?;
        Ok(out.write_all(&csv.into_inner()?)?)
    }
}
