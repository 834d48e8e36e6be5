//! Text for people at a terminal.

pub mod audit;
pub mod own;
pub mod records;
pub mod review;
mod table;

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use anyhow::Result;

pub use table::Table;

use crate::model::text;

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

    pub fn title(&mut self, title: impl AsRef<str>) -> Result<()> {
        self.wrapped("", title.as_ref()).iter().try_for_each(|line| self.strong(line))
    }

    /// A title with a blank line above it.
    pub fn heading(&mut self, heading: impl AsRef<str>) -> Result<()> {
        self.line("")?;
        self.title(heading)
    }

    /// A wrapped paragraph whose first line starts with `lead`.
    pub fn item(&mut self, lead: &str, paragraph: impl AsRef<str>) -> Result<()> {
        self.wrapped(lead, paragraph.as_ref()).iter().try_for_each(|line| self.line(line))
    }

    pub fn say(&mut self, paragraph: impl AsRef<str>) -> Result<()> {
        self.item("", paragraph)
    }

    pub fn code(&mut self, lines: &[String]) -> Result<()> {
        lines.iter().try_for_each(|line| self.line(format!("    {line}")))
    }

    pub fn table(&mut self, table: &Table) -> Result<()> {
        let mut lines = table.lines(self.width).into_iter();
        lines.next().map_or(Ok(()), |heading| self.strong(&heading))?;
        lines.try_for_each(|line| self.line(line))
    }

    /// `CPU     [#####...............]  25%  detail`. Unknown has no bar, so that it cannot pass for idle.
    pub fn bar(&mut self, label: &str, share: Option<f64>, detail: &str) -> Result<()> {
        let length = if self.width.is_some_and(|width| width < 70) { BAR / 2 } else { BAR };
        let gauge = share.map_or(format!("{:<1$}", "unmeasured", length + 7), |share| {
            let filled = ((share * length as f64).round() as usize).min(length);
            format!(
                "[{}{}] {:>4}",
                "#".repeat(filled),
                ".".repeat(length - filled),
                text::percent(share)
            )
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

/// A value, or a dash where it is unknown.
fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
