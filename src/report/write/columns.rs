//! Fits a table to the width of a screen.

use crate::model::text::brief;
use crate::report::document::table::{ColumnWidth, Table};

/// A text column is cut to this before any column is dropped.
const COMFORTABLE: usize = 24;
const NARROWEST: usize = 3;
const LONGEST_CELL: usize = 200;

/// The headings, then the rows.
pub fn lines(mut table: Table, room: usize) -> Vec<String> {
    for cell in table.rows.iter_mut().flatten() {
        cell.text = brief(&cell.text, LONGEST_CELL);
    }

    let mut shown = table.full_widths();
    drop_optional(&table, &mut shown, room);
    narrow(&table, &mut shown, room);
    table.lines(&shown)
}

/// The width of a line if no column is wider than `most`.
fn line_width(shown: &[ColumnWidth], most: usize) -> usize {
    let with_gaps: usize = shown.iter().map(|column| column.width.min(most) + Table::GAP).sum();
    with_gaps.saturating_sub(Table::GAP)
}

/// Those with no values go first, and then the rightmost.
fn drop_optional(table: &Table, shown: &mut Vec<ColumnWidth>, room: usize) {
    let is_optional = |column: &ColumnWidth| table.columns[column.at].optional;
    let has_values =
        |column: &ColumnWidth| table.texts_in(column.at).any(|text| !matches!(text, "" | "-"));
    shown.retain(|column| !is_optional(column) || has_values(column));

    while line_width(shown, COMFORTABLE) > room
        && let Some(last) = shown.iter().rposition(is_optional)
    {
        shown.remove(last);
    }
}

/// A figure that is cut would be another figure, so text gives way first.
fn narrow(table: &Table, shown: &mut [ColumnWidth], room: usize) {
    while line_width(shown, usize::MAX) > room {
        let can_give = shown.iter_mut().filter(|column| column.width > NARROWEST);
        let widest = can_give.max_by_key(|column| (!table.columns[column.at].figure, column.width));
        let Some(widest) = widest else { break };
        widest.width -= 1;
    }
}
