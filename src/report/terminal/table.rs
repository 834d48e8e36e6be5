//! Aligned columns that fit the screen.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::text;

const GAP: usize = 2;
/// A text column is cut to this before any column is dropped.
const COMFORTABLE: usize = 24;
const LONGEST_CELL: usize = 200;

struct Column {
    heading: String,
    right: bool,
    optional: bool,
}

pub struct Table {
    columns: Vec<Column>,
    rows: Vec<Vec<String>>,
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

impl Table {
    /// A heading that starts with `>` is of figures, which align right. One that ends with `?` is
    /// left out when it has no values or there is no room, the rightmost first.
    pub fn new(headings: &[&str]) -> Self {
        let column = |heading: &&str| Column {
            heading: heading.trim_start_matches('>').trim_end_matches('?').to_owned(),
            right: heading.starts_with('>'),
            optional: heading.ends_with('?'),
        };
        Self { columns: headings.iter().map(column).collect(), rows: Vec::new() }
    }

    pub fn with(mut self, rows: impl IntoIterator<Item = Vec<String>>) -> Self {
        rows.into_iter().for_each(|row| self.add(row));
        self
    }

    pub fn add(&mut self, row: Vec<String>) {
        self.rows.push(row.iter().map(|cell| text::brief(cell, LONGEST_CELL)).collect());
    }

    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    pub fn clear(&mut self) {
        self.rows.clear();
    }

    /// The columns to show, each with its width.
    fn fit(&self, room: usize) -> Vec<(usize, usize)> {
        let cells = |at: usize| self.rows.iter().filter_map(move |row| row.get(at));
        let wanted = |at: &usize| {
            !self.columns[*at].optional || cells(*at).any(|cell| !matches!(cell.as_str(), "" | "-"))
        };
        let natural = |at: usize| {
            cells(at).chain([&self.columns[at].heading]).map(|cell| cell.width()).max().unwrap_or(0)
        };
        let mut shown: Vec<_> =
            (0..self.columns.len()).filter(wanted).map(|at| (at, natural(at))).collect();
        let total = |shown: &[(usize, usize)], most: usize| {
            shown.iter().map(|(_, width)| most.min(*width) + GAP).sum::<usize>().saturating_sub(GAP)
        };
        while total(&shown, COMFORTABLE) > room {
            let Some(last) = shown.iter().rposition(|(at, _)| self.columns[*at].optional) else {
                break;
            };
            shown.remove(last);
        }
        // A figure that is cut would be another figure, so text gives way first.
        while total(&shown, usize::MAX) > room {
            let widest = shown
                .iter_mut()
                .filter(|(_, width)| *width > 3)
                .max_by_key(|(at, width)| (!self.columns[*at].right, *width));
            let Some((_, width)) = widest else { break };
            *width -= 1;
        }
        shown
    }

    /// The heading, then the rows.
    pub fn lines(&self, room: Option<usize>) -> Vec<String> {
        let shown = self.fit(room.unwrap_or(usize::MAX));
        let line = |row: &Vec<String>| {
            let mut line = String::new();
            for &(at, width) in &shown {
                let cell = cut(row.get(at).map_or("", String::as_str), width);
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                line.extend(if self.columns[at].right {
                    [padding.as_str(), &cell, "  "]
                } else {
                    [cell.as_str(), &padding, "  "]
                });
            }
            line.trim_end().to_owned()
        };
        let headings = self.columns.iter().map(|column| column.heading.clone()).collect();
        std::iter::once(&headings).chain(&self.rows).map(line).collect()
    }
}
