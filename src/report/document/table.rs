//! The one table, for the terminal, mail and pages.

use serde::{Serialize, Serializer};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text::{self, amount, printable};

/// Only a page shows more of it than `text`.
#[derive(Clone, Default, Serialize)]
pub struct Cell {
    pub text: String,
    /// What it sorts by, if it is a figure.
    value: Option<f64>,
    href: Option<String>,
    /// The length of a bar behind it, in percent.
    bar: Option<String>,
    /// A class that sets it off.
    badge: Option<&'static str>,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self { text: printable(&text.to_string()).into_owned(), ..Self::default() }
    }

    pub fn link(text: &str, href: String) -> Self {
        Self { href: Some(href), ..Self::text(if text.is_empty() { "(none)" } else { text }) }
    }

    pub fn figure(value: f64, text: String) -> Self {
        Self { value: Some(value), ..Self::text(text) }
    }

    /// A dash, which sorts below every figure.
    pub fn unknown() -> Self {
        Self::figure(-1.0, "-".into())
    }

    pub fn amount(value: f64) -> Self {
        Self::figure(value, amount(value))
    }

    pub fn share(share: Option<f64>) -> Self {
        Self {
            bar: share.map(|share| format!("{:.0}", share.min(1.0) * 100.0)),
            ..Self::figure(share.unwrap_or(-1.0), text::share(share))
        }
    }

    pub fn badge(name: &'static str) -> Self {
        Self { badge: Some(name), ..Self::text(name) }
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::text(text)
    }
}

#[derive(Clone, Serialize)]
pub struct Column {
    pub name: String,
    /// It holds figures, which align right.
    pub figure: bool,
    /// The rows come in its order, so a narrow page must keep it in sight.
    pub sorted: bool,
    /// A terminal leaves it out when it has no values or there is no room.
    #[serde(skip)]
    pub optional: bool,
}

/// A column's position, and the width that it is given in plain text.
#[derive(Clone, Copy)]
pub struct ColumnWidth {
    pub at: usize,
    pub width: usize,
}

#[derive(Clone, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
    /// A page puts a search box above it.
    pub filter: bool,
    /// On a phone, a page shows each row as a list of its own.
    pub stacks: bool,
    /// The id of the data that a page's script fills it from.
    pub source: Option<&'static str>,
}

impl Table {
    /// The spaces between two columns in plain text.
    pub const GAP: usize = 2;

    /// A heading that starts with `>` is of figures. One that ends with `?` is optional.
    pub fn new(headings: &[&str]) -> Self {
        let column = |heading: &&str| Column {
            name: heading.trim_start_matches('>').trim_end_matches('?').to_owned(),
            figure: heading.starts_with('>'),
            sorted: false,
            optional: heading.ends_with('?'),
        };
        Self { columns: headings.iter().map(column).collect(), ..Self::default() }
    }

    pub fn add(&mut self, row: impl IntoIterator<Item: Into<Cell>>) {
        self.rows.push(row.into_iter().map(Into::into).collect());
    }

    /// For a terminal.
    pub fn in_capitals(mut self) -> Self {
        self.columns.iter_mut().for_each(|column| column.name = column.name.to_uppercase());
        self
    }

    /// Names the column in whose order the rows were added.
    pub fn sorted_by(mut self, name: &str) -> Self {
        self.columns.iter_mut().for_each(|column| column.sorted = column.name == name);
        self
    }

    /// For where there is little room.
    pub fn without_the_optional(mut self) -> Self {
        for row in &mut self.rows {
            let mut columns = self.columns.iter();
            row.retain(|_| columns.next().is_none_or(|column| !column.optional));
        }
        self.columns.retain(|column| !column.optional);
        self
    }

    pub fn filterable(self) -> Self {
        Self { filter: true, ..self }
    }

    pub fn stacking(self) -> Self {
        Self { stacks: true, ..self }
    }

    pub fn filled_from(self, source: &'static str) -> Self {
        Self { source: Some(source), ..self.filterable() }
    }

    /// Leaves its rows to a page's script, and returns them as the JSON for `source`.
    pub fn hand_over(&mut self, source: &'static str) -> serde_json::Result<String> {
        *self = std::mem::take(self).filled_from(source);
        serde_json::to_string(&std::mem::take(&mut self.rows))
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.source.is_none()
    }

    pub fn texts_in(&self, column: usize) -> impl Iterator<Item = &str> {
        self.rows.iter().filter_map(move |row| row.get(column)).map(|cell| cell.text.as_str())
    }

    /// Every column, as wide as its widest text.
    pub fn full_widths(&self) -> Vec<ColumnWidth> {
        let full_width = |(at, column): (usize, &Column)| {
            let width = self.texts_in(at).map(str::width).fold(column.name.width(), usize::max);
            ColumnWidth { at, width }
        };
        self.columns.iter().enumerate().map(full_width).collect()
    }

    /// The headings and then the rows, aligned in the given columns.
    pub fn lines(&self, shown: &[ColumnWidth]) -> Vec<String> {
        let headings: Vec<_> = self.columns.iter().map(|column| Cell::text(&column.name)).collect();
        std::iter::once(&headings).chain(&self.rows).map(|row| self.line(row, shown)).collect()
    }

    fn line(&self, row: &[Cell], shown: &[ColumnWidth]) -> String {
        let mut line = String::new();
        for &ColumnWidth { at, width } in shown {
            let text = cut(row.get(at).map_or("", |cell| &cell.text), width);
            let padding = " ".repeat(width.saturating_sub(text.width()));

            line.extend(if self.columns[at].figure { [padding, text] } else { [text, padding] });
            line.extend([' '; Self::GAP]);
        }
        line.trim_end().to_owned()
    }

    /// For `serialize_with`: the variables of `report/table.html`.
    pub fn on_page<S: Serializer>(table: &Option<Self>, out: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Variables<'a> {
            head: &'a [Column],
            rows: &'a [Vec<Cell>],
            filter: bool,
            stacks: bool,
            source: Option<&'a str>,
        }

        let variables = table.as_ref().map(|table| Variables {
            head: &table.columns,
            rows: &table.rows,
            filter: table.filter,
            stacks: table.stacks,
            source: table.source,
        });
        variables.serialize(out)
    }
}

fn cut(cell: &str, width: usize) -> String {
    if cell.width() <= width {
        return cell.to_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    cell.chars().take_while(fits).chain(['…']).collect()
}
