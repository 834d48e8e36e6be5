//! Text for a terminal, before its width is known.

use crate::view::table::Table;

pub enum Block {
    /// Never wrapped, so that it can be pasted.
    Line(String),
    Title(String),
    /// Its first line starts with `lead`, and the others are indented as far.
    Paragraph {
        lead: String,
        text: String,
    },
    Table(Table),
    /// A share from 0 to 1, or `None` for one that was not measured.
    Bar {
        label: &'static str,
        share: Option<f64>,
        detail: String,
    },
}

#[derive(Default)]
pub struct Printout {
    pub blocks: Vec<Block>,
}

impl Printout {
    /// One of a single paragraph.
    pub fn saying(text: impl Into<String>) -> Self {
        let mut out = Self::default();
        out.say(text);
        out
    }

    pub fn line(&mut self, line: impl Into<String>) {
        self.blocks.push(Block::Line(line.into()));
    }

    pub fn blank(&mut self) {
        self.line("");
    }

    /// Indented lines to paste.
    pub fn code(&mut self, lines: &[String]) {
        lines.iter().for_each(|line| self.line(format!("    {line}")));
    }

    pub fn title(&mut self, title: impl Into<String>) {
        self.blocks.push(Block::Title(title.into()));
    }

    /// A title with a blank line above it.
    pub fn heading(&mut self, heading: impl Into<String>) {
        self.blank();
        self.title(heading);
    }

    pub fn item(&mut self, lead: &str, text: impl Into<String>) {
        self.blocks.push(Block::Paragraph { lead: lead.to_owned(), text: text.into() });
    }

    pub fn say(&mut self, text: impl Into<String>) {
        self.item("", text);
    }

    pub fn table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    pub fn bar(&mut self, label: &'static str, share: Option<f64>, detail: impl Into<String>) {
        self.blocks.push(Block::Bar { label, share, detail: detail.into() });
    }

    pub fn append(&mut self, other: Self) {
        self.blocks.extend(other.blocks);
    }
}
