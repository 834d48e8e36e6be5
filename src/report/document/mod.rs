//! What people read, before it is written for a terminal, a mail or a browser.

pub mod chart;
mod section;
pub mod table;

pub use section::{Block, Item, Section, Stale, Tile};

use crate::model::text::printable;
use table::Table;

#[derive(Default)]
pub struct Document {
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section>,
    pub footer: String,
    /// Its code, unless it is for administrators.
    pub language: Option<String>,
    /// The way back to the top folder, on a page that is part of the site.
    pub root: Option<&'static str>,
    /// JSON for a table that is too long to write out.
    pub data: Option<String>,
}

impl Document {
    /// Sections with nothing in them are left out.
    pub fn new(title: &str, subtitle: impl Into<String>, mut sections: Vec<Section>) -> Self {
        sections.retain(|section| !section.is_empty());
        let title = printable(title).into_owned();
        Self { title, subtitle: subtitle.into(), sections, ..Self::default() }
    }

    /// One of a single paragraph.
    pub fn saying(text: impl AsRef<str>) -> Self {
        let mut out = Self::default();
        out.say(text);
        out
    }

    /// Its own title if it has nothing yet, and otherwise a heading.
    pub fn title(&mut self, title: impl Into<String>) {
        if self.title.is_empty() && self.sections.is_empty() {
            self.title = title.into();
        } else {
            self.heading(title);
        }
    }

    /// Starts a section.
    pub fn heading(&mut self, heading: impl Into<String>) {
        self.sections.push(Section::titled(heading));
    }

    /// Starts one with no heading.
    pub fn blank(&mut self) {
        if self.sections.is_empty() {
            self.sections.push(Section::default());
        }
        self.sections.push(Section::default());
    }

    /// To its last section, as do the rest.
    pub fn add(&mut self, block: Block) {
        match self.sections.last_mut() {
            Some(section) => section.blocks.push(block),
            None => self.sections.push(Section::of("", block)),
        }
    }

    pub fn say(&mut self, text: impl AsRef<str>) {
        self.item("", text);
    }

    pub fn item(&mut self, marker: &str, text: impl AsRef<str>) {
        self.add(Block::Item(Item { marker: marker.to_owned(), ..Item::new(text) }));
    }

    pub fn line(&mut self, line: impl Into<String>) {
        self.add(Block::Line(line.into()));
    }

    /// Lines to paste.
    pub fn code(&mut self, lines: &[String]) {
        self.add(Block::Item(Item { code: lines.to_vec(), ..Item::default() }));
    }

    pub fn table(&mut self, table: Table) {
        self.add(Block::Table(table));
    }
}
