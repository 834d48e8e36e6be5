//! A document's sections as the HTML templates get them.

use serde::Serialize;

use crate::report::document::chart::Chart;
use crate::report::document::table::Table;
use crate::report::document::{Block, Item, Section, Tile};

/// A template shows its contents in this order, so a section with another becomes several.
#[derive(Default, Serialize)]
pub struct Part {
    pub title: String,
    pub note: String,
    pub urgent: bool,
    pub tiles: Vec<Tile>,
    pub charts: Vec<Chart>,
    pub items: Vec<Item>,
    #[serde(serialize_with = "Table::on_page")]
    pub table: Option<Table>,
}

pub fn parts(sections: Vec<Section>) -> Vec<Part> {
    let mut parts = Vec::new();
    for Section { title, note, urgent, blocks } in sections {
        let mut part = Part { title, note, urgent, ..Part::default() };
        for block in blocks {
            let goes_above_text =
                !matches!(block, Block::Item(_) | Block::Line(_) | Block::Table(_));
            if part.table.is_some() || (goes_above_text && !part.items.is_empty()) {
                parts.push(std::mem::replace(&mut part, Part { urgent, ..Part::default() }));
            }
            part.add(block);
        }
        parts.push(part);
    }
    parts
}

impl Part {
    fn add(&mut self, block: Block) {
        match block {
            Block::Item(item) => self.items.push(item),
            Block::Line(line) => self.items.push(Item::new(line)),
            Block::Table(table) => self.table = Some(table),
            Block::Tiles(tiles) => self.tiles.extend(tiles),
            Block::Charts(charts) => self.charts.extend(charts),
            Block::Gauge { label, reading: value, detail, .. } => {
                self.tiles.push(Tile { label, value, detail })
            }
        }
    }
}
