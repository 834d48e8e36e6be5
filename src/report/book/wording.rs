//! What it takes to put findings into words for one reader.

use serde::{Deserialize, Serialize};

use super::language::Book;
use super::templates::Templates;
use crate::model::gpu::GpuParts;
use crate::model::{Bytes, Prices, Request, Seconds, Unit};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Block, Item};

/// The `[site]` table, and the variable `site`: who is writing, and where to get help.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Site {
    pub name: Option<String>,
    pub help: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Wording<'a> {
    pub templates: &'a Templates,
    pub book: &'a Book,
    pub site: &'a Site,
    pub prices: &'a Prices,
}

impl Wording<'_> {
    /// In someone's own language, or with `None` in the site's.
    pub fn for_a_reader(self, language: Option<&str>) -> Self {
        Self { book: self.templates.book(language), ..self }
    }

    pub fn money(&self, sum: f64) -> String {
        let written = self.prices.show(sum);
        let (figure, currency) = written.split_at(written.find(' ').unwrap_or(written.len()));
        self.book.grammar.figure(figure) + currency
    }
}

/// Amounts and tables, as its language writes them.
impl Book {
    pub fn quantity(&self, amount: f64, unit: Unit) -> String {
        self.counting(&format!("amount.{unit}"), amount)
    }

    /// `2 GPUs`, or the parts of GPUs that it holds.
    pub fn gpus_held(&self, request: &Request) -> String {
        match (request.gpu_count(), request.gpu_parts) {
            (0, GpuParts { shards: shards @ 1.., .. }) => self.counting("amount.shards", shards),
            (0, GpuParts { mps: 1.., .. }) => self.words("amount.mps"),
            (slices, _) if request.holds_parts_of_gpus() => self.counting("amount.slices", slices),
            (gpus, _) => self.counting("amount.gpus", gpus),
        }
    }

    pub fn label(&self, key: &str) -> String {
        self.words(&format!("label.{key}"))
    }

    /// Each heading is the key of a label, with the marks of [`Table::new`] around it.
    pub fn table(&self, headings: &[&str]) -> Table {
        let mut table = Table::new(headings);
        for column in table.columns.iter_mut().filter(|column| !column.name.is_empty()) {
            column.name = self.label(&column.name);
        }
        table
    }

    pub fn gauge(&self, label: &str, share: Option<f64>, detail: String) -> Block {
        let reading = share.map_or_else(|| self.label("unmeasured"), |it| self.grammar.percent(it));
        Block::Gauge { label: self.label(label), share, reading, detail }
    }

    /// In line with gauges, for an amount that is a share of nothing.
    pub fn figure(&self, label: &str, text: String) -> Block {
        Block::Item(Item { marker: format!("  {:<7} ", self.label(label)), ..Item::new(text) })
    }

    pub fn number_cell(&self, value: impl Into<Option<f64>>) -> Cell {
        value.into().map_or(Cell::unknown(), |it| Cell::figure(it, self.grammar.number(it)))
    }

    pub fn share_cell(&self, share: Option<f64>) -> Cell {
        let mut cell = Cell::share(share);
        cell.text = self.grammar.figure(&cell.text);
        cell
    }

    pub fn size_cell(&self, size: Option<Bytes>) -> Cell {
        size.map_or(Cell::unknown(), |size| Cell::figure(size.gib(), self.grammar.size(size)))
    }

    pub fn time_cell(&self, time: Option<Seconds>) -> Cell {
        time.map_or(Cell::unknown(), |time| Cell::figure(time.as_f64(), self.grammar.time(time)))
    }
}
