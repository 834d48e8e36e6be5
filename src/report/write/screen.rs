//! Standard output.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;

use super::listing::{Form, Listing};
use super::{columns, file};
use crate::model::text;
use crate::report::document::table::Table;
use crate::report::document::{Block, Document, Tile};

/// Prose is hard to read when it is wider than this.
const WIDEST_PROSE: usize = 100;
const BAR: usize = 20;

/// Standard output. Everything written through its methods is made printable first.
pub struct Screen {
    out: BufWriter<Stdout>,
    /// `None` in a pipe, where nothing should be cut.
    width: Option<usize>,
    styled: bool,
    closed: bool,
}

impl Screen {
    pub fn new() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let measured =
            || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
        Self {
            out: BufWriter::with_capacity(1 << 16, io::stdout()),
            width: variable("COLUMNS")
                .and_then(|width| width.parse().ok())
                .or_else(measured)
                .map(|width| width.max(20)),
            closed: false,
            styled: io::stdout().is_terminal()
                && variable("NO_COLOR").is_none()
                && variable("TERM").is_none_or(|term| term != "dumb"),
        }
    }

    fn watch<T>(&mut self, outcome: io::Result<T>) -> io::Result<T> {
        outcome.inspect_err(|error| self.closed |= error.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Whether the reader has gone, as `head` does.
    pub fn was_closed(&self) -> bool {
        self.closed
    }

    pub fn show(&mut self, document: Document) -> Result<()> {
        let mut has_begun = !document.title.is_empty();
        self.title(&document.title)?;
        self.say_if_any(&document.subtitle)?;

        for (at, section) in document.sections.into_iter().enumerate() {
            let is_for_pages = |block: &Block| matches!(block, Block::Charts(_));
            if section.blocks.iter().all(is_for_pages)
                && (section.title.is_empty() || !section.blocks.is_empty())
            {
                continue;
            }
            if has_begun && (at > 0 || !section.title.is_empty()) {
                self.line("")?;
            }
            has_begun = true;
            self.title(&section.title)?;
            self.say_if_any(&section.note)?;
            section.blocks.into_iter().try_for_each(|block| self.block(block))?;
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result<()> {
        match block {
            Block::Item(item) => {
                if !item.text.is_empty() {
                    self.item(&item.marker, item.plain())?;
                }
                item.code.iter().try_for_each(|line| self.line(format!("    {line}")))
            }
            Block::Line(line) => self.line(line),
            Block::Table(table) => self.table(table),
            Block::Tiles(tiles) => tiles.iter().try_for_each(|Tile { label, value, detail }| {
                let detail = if detail.is_empty() { String::new() } else { format!(" ({detail})") };
                self.item("  ", format!("{label}: {value}{detail}"))
            }),
            Block::Charts(_) => Ok(()),
            Block::Gauge { label, share, reading, detail } => {
                self.bar(&label, share, &reading, &detail)
            }
        }
    }

    fn say_if_any(&mut self, text: &str) -> Result<()> {
        if text.is_empty() { Ok(()) } else { self.say(text) }
    }

    /// As CSV if that is the form, and otherwise as JSON.
    pub fn rows(&mut self, form: Form, rows: impl IntoIterator<Item: Serialize>) -> Result<()> {
        let mut listing = Listing::new(form);
        rows.into_iter().try_for_each(|row| listing.row(self, &row))
    }

    pub fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.rows(Form::Json, [value])
    }

    /// Writes a page to a file and says so, or for `-` prints it.
    pub fn page(&mut self, html: &str, path: &Path, mode: u32) -> Result<()> {
        if path == Path::new("-") {
            return Ok(self.write_all(html.as_bytes())?);
        }
        file::write_through(path, html, mode)?;
        self.line(format!("Open {} in a browser.", path.display()))
    }

    /// A line that is never wrapped, such as one to paste.
    pub fn line(&mut self, line: impl AsRef<str>) -> Result<()> {
        Ok(writeln!(self, "{}", text::printable(line.as_ref()))?)
    }

    fn strong(&mut self, line: &str) -> Result<()> {
        let (on, off) = if self.styled { ("\x1b[1m", "\x1b[0m") } else { ("", "") };
        Ok(writeln!(self, "{on}{}{off}", text::printable(line))?)
    }

    fn wrapped(&self, first: &str, paragraph: &str) -> Vec<String> {
        let rest = " ".repeat(first.chars().count());
        let options = textwrap::Options::new(self.width.unwrap_or(WIDEST_PROSE).min(WIDEST_PROSE));
        let options = options
            .initial_indent(first)
            .subsequent_indent(&rest)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        textwrap::wrap(&text::printable(paragraph), options.break_words(false))
            .into_iter()
            .map(String::from)
            .collect()
    }

    fn title(&mut self, title: &str) -> Result<()> {
        let lines = if title.is_empty() { Vec::new() } else { self.wrapped("", title) };
        lines.iter().try_for_each(|line| self.strong(line))
    }

    /// A wrapped paragraph whose first line starts with `lead`.
    pub fn item(&mut self, lead: &str, paragraph: impl AsRef<str>) -> Result<()> {
        self.wrapped(lead, paragraph.as_ref()).iter().try_for_each(|line| self.line(line))
    }

    pub fn say(&mut self, paragraph: impl AsRef<str>) -> Result<()> {
        self.item("", paragraph)
    }

    pub fn table(&mut self, table: Table) -> Result<()> {
        let mut lines =
            columns::lines(table.in_capitals(), self.width.unwrap_or(usize::MAX)).into_iter();
        if let Some(headings) = lines.next() {
            self.strong(&headings)?;
        }
        lines.try_for_each(|line| self.line(line))
    }

    /// `CPU     [#####...............]  25%  detail`. Unknown has no bar, so that it cannot pass for idle.
    fn bar(&mut self, label: &str, share: Option<f64>, reading: &str, detail: &str) -> Result<()> {
        let length = if self.width.is_some_and(|width| width < 70) { BAR / 2 } else { BAR };
        let gauge = share.map_or(format!("{:<1$}", reading, length + 7), |share| {
            let filled = ((share * length as f64).round() as usize).min(length);
            format!("[{}{}] {:>4}", "#".repeat(filled), ".".repeat(length - filled), reading)
        });
        self.item(&format!("  {label:<7} {gauge}  "), detail)
    }
}

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = self.out.write(bytes);
        self.watch(outcome)
    }

    fn flush(&mut self) -> io::Result<()> {
        let outcome = self.out.flush();
        self.watch(outcome)
    }
}
