//! The parts of a document.

use serde::Serialize;

use super::chart::Chart;
use super::table::{Cell, Table};
use crate::model::Timestamp;
use crate::model::text::printable;

/// One large figure.
#[derive(Serialize)]
pub struct Tile {
    pub label: String,
    pub value: String,
    pub detail: String,
}

/// When a page that has not been written again is out of date, and what it says then.
#[derive(Clone, Serialize)]
pub struct Stale {
    pub from: Timestamp,
    pub warning: String,
}

/// A paragraph, with words in bold before it and lines to paste after it if it has them.
#[derive(Clone, Default, Serialize)]
pub struct Item {
    pub lead: Option<Cell>,
    pub text: String,
    pub code: Vec<String>,
    /// The label of a fold that hides `code` on a page.
    pub fold: Option<String>,
    /// What a link to it on a page goes by.
    pub anchor: Option<String>,
    /// Only a page's script reads it.
    pub stale: Option<Stale>,
    /// In plain text its first line starts with this, and the others are indented as far.
    #[serde(skip)]
    pub marker: String,
}

impl Item {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { text: printable(text.as_ref()).into_owned(), ..Self::default() }
    }

    /// One that starts in bold.
    pub fn leading(lead: &str, text: &str) -> Self {
        // A template shows a lead only before some text.
        Self { lead: Some(Cell::text(lead)), ..Self::new(if text.is_empty() { " " } else { text }) }
    }

    /// With its lines, if it has any, folded away under its text.
    pub fn folded(mut self) -> Self {
        if !self.code.is_empty() {
            self.fold = Some(std::mem::take(&mut self.text).trim_end_matches(':').to_owned());
        }
        self
    }

    /// Its lead and its text.
    pub fn plain(&self) -> String {
        match &self.lead {
            Some(lead) => format!("{} {}", lead.text, self.text),
            None => self.text.clone(),
        }
    }
}

pub enum Block {
    Item(Item),
    /// Never wrapped.
    Line(String),
    Table(Table),
    Tiles(Vec<Tile>),
    /// Only a page shows them.
    Charts(Vec<Chart>),
    /// A share from 0 to 1, with what it reads. One that was not measured has no bar.
    Gauge {
        label: String,
        share: Option<f64>,
        reading: String,
        detail: String,
    },
}

#[derive(Default)]
pub struct Section {
    pub title: String,
    pub note: String,
    /// A page sets it off from the rest.
    pub urgent: bool,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn of(title: impl Into<String>, block: Block) -> Self {
        Self { blocks: vec![block], ..Self::titled(title) }
    }

    pub fn tiles(tiles: Vec<Tile>) -> Self {
        Self::of("", Block::Tiles(tiles))
    }

    pub fn charts(title: &str, charts: Vec<Chart>) -> Self {
        Self::of(title, Block::Charts(charts))
    }

    pub fn items(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self { blocks: items.into_iter().map(Block::Item).collect(), ..Self::titled(title) }
    }

    pub fn table(title: impl Into<String>, table: Table) -> Self {
        Self::of(title, Block::Table(table))
    }

    pub fn add(&mut self, item: Item) {
        self.blocks.push(Block::Item(item));
    }

    pub fn noted(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.iter().all(|block| match block {
            Block::Table(table) => table.is_empty(),
            Block::Tiles(tiles) => tiles.is_empty(),
            Block::Charts(charts) => charts.is_empty(),
            Block::Item(_) | Block::Line(_) | Block::Gauge { .. } => false,
        })
    }
}
