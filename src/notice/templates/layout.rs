//! Plain text that reads well in any mail program.

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

const WIDTH: usize = 74;

/// Wraps paragraphs and leaves indented lines alone, so that they can be pasted.
pub fn wrap(text: &str) -> String {
    let mut out = String::new();
    for line in text.trim_matches('\n').lines().map(str::trim_end) {
        let hanging = if line.starts_with("- ") { "  " } else { "" };
        let options = textwrap::Options::new(WIDTH)
            .break_words(false)
            .subsequent_indent(hanging)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        match line {
            "" if out.ends_with("\n\n") => continue,
            _ if line.starts_with(' ') => out.push_str(line),
            _ => out.push_str(&textwrap::fill(line, options)),
        }
        out.push('\n');
    }
    out
}

/// A small table: cells for HTML, and the same as aligned lines for text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Grid {
    pub head: Vec<String>,
    pub rows: Vec<Vec<String>>,
    pub lines: Vec<String>,
}

impl Grid {
    pub fn new<'h>(head: impl IntoIterator<Item = &'h str>, mut rows: Vec<Vec<String>>) -> Self {
        let head: Vec<_> = head.into_iter().map(str::to_owned).collect();
        rows.iter_mut()
            .flatten()
            .for_each(|cell| *cell = crate::model::text::printable(cell).into_owned());
        let all = || std::iter::once(&head).chain(&rows);
        let width = |column: usize| {
            all().filter_map(|row| row.get(column)).map(|cell| cell.width()).max().unwrap_or(0)
        };
        let widths: Vec<_> = (0..head.len()).map(width).collect();
        let line = |row: &Vec<String>| {
            let cells = row
                .iter()
                .zip(&widths)
                .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width())));
            cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
        };
        let lines = if rows.is_empty() { Vec::new() } else { all().map(line).collect() };
        Self { head, rows, lines }
    }
}
