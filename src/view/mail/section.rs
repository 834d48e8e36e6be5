//! The variables of `parts/sections`.

use serde::Serialize;

use crate::model::text::printable;
use crate::view::table::Table;

const MOST_ROWS: usize = 100;

/// A title, with a table and a list under it.
#[derive(Serialize)]
pub struct Section {
    pub title: &'static str,
    pub items: Vec<Item>,
    #[serde(rename = "grid", serialize_with = "Table::in_mail")]
    pub table: Table,
}

/// An entry of a list.
#[derive(Serialize)]
pub struct Item {
    pub text: String,
    /// Lines to paste.
    pub code: Vec<String>,
}

impl Item {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { text: printable(text.as_ref()).into_owned(), code: Vec::new() }
    }
}

impl Section {
    pub fn list(title: &'static str, items: Vec<Item>) -> Self {
        Self { title, items, table: Table::default() }
    }

    /// A long table is cut short, and says so.
    pub fn table(title: &'static str, mut table: Table) -> Self {
        let left_out = table.rows.len().saturating_sub(MOST_ROWS);
        table.rows.truncate(MOST_ROWS);

        let mut items = Vec::new();
        if left_out > 0 {
            items.push(Item::new(format!(
                "The first {MOST_ROWS} are shown, and {left_out} are not."
            )));
        }
        Self { title, items, table }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty() && self.table.is_empty()
    }
}
