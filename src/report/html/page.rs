//! What a page is made of. The templates escape all of it.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::chart::Chart;
use crate::model::text::{self, amount, printable};
use crate::model::{Prices, Totals};
use crate::notice::{Templates, Topic};

#[derive(Clone, Default, Serialize)]
pub struct Cell {
    text: String,
    /// What it sorts by, if it is a figure.
    value: Option<f64>,
    href: Option<String>,
    /// The length of a bar behind it, in percent.
    bar: Option<String>,
    /// A class that sets it off.
    badge: Option<&'static str>,
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self { text: printable(&text.to_string()).into_owned(), ..Self::default() }
    }

    pub fn link(text: &str, href: String) -> Self {
        Self { href: Some(href), ..Self::text(if text.is_empty() { "(none)" } else { text }) }
    }

    pub fn figure(value: f64, text: String) -> Self {
        Self { value: Some(value), ..Self::text(text) }
    }

    pub fn amount(value: f64) -> Self {
        Self::figure(value, amount(value))
    }

    pub fn share(share: Option<f64>) -> Self {
        Self {
            bar: share.map(|share| format!("{:.0}", share.min(1.0) * 100.0)),
            ..Self::figure(share.unwrap_or(-1.0), text::share(share))
        }
    }

    pub fn badge(name: &'static str) -> Self {
        Self { badge: Some(name), ..Self::text(name) }
    }
}

#[derive(Serialize)]
pub struct Table {
    head: Vec<serde_json::Value>,
    rows: Vec<Vec<Cell>>,
    filter: bool,
    /// The id of the data that the script fills it from.
    source: Option<&'static str>,
}

impl Table {
    /// A heading that starts with `>` is of figures.
    pub fn new(head: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let head = head.iter().map(
            |name| json!({ "name": name.trim_start_matches('>'), "figure": name.starts_with('>') }),
        );
        Self { head: head.collect(), rows: rows.into_iter().collect(), filter: false, source: None }
    }

    pub fn filterable(self) -> Self {
        Self { filter: true, ..self }
    }

    pub fn filled_from(self, source: &'static str) -> Self {
        Self { source: Some(source), ..self.filterable() }
    }

    /// Totals under a first column of names, with money if there are prices.
    pub fn of_usage<'t>(
        first: &str,
        rows: impl Iterator<Item = (Cell, &'t Totals)>,
        prices: &Prices,
    ) -> Self {
        let mut head = vec![
            first,
            ">Jobs",
            ">Core-hours",
            ">CPU used",
            ">Memory used",
            ">GPU used",
            ">Idle core-hours",
            ">Idle GiB-hours",
        ];
        head.extend(prices.are_set().then_some(">Unused cost"));
        let row = |(name, t): (Cell, &Totals)| {
            let mut cells = vec![name, Cell::amount(t.jobs as f64), Cell::amount(t.core_hours)];
            cells.extend(
                [t.cpu_efficiency(), t.memory_efficiency(), t.gpu_efficiency()].map(Cell::share),
            );
            cells.extend([t.idle_core_hours(), t.idle_gib_hours()].map(Cell::amount));
            cells.extend(
                prices.are_set().then(|| Cell::figure(t.unused_cost, prices.show(t.unused_cost))),
            );
            cells
        };
        Self::new(&head, rows.map(row))
    }
}

#[derive(Serialize)]
pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
}

pub fn tiles(totals: &Totals, prices: &Prices) -> Vec<Tile> {
    let tile = |label, value, detail| Tile { label, value, detail };
    let used = |label, share: Option<f64>, idle: f64, unit: &str| {
        tile(
            label,
            text::share(share),
            share.map_or("not measured".into(), |_| format!("{} {unit} idle", amount(idle))),
        )
    };
    let mut tiles = vec![
        tile(
            "Core-hours held",
            amount(totals.core_hours),
            format!(
                "{}; {} judged",
                text::count(totals.jobs, "job"),
                text::share(totals.judged_share())
            ),
        ),
        used("CPU used", totals.cpu_efficiency(), totals.idle_core_hours(), "core-hours"),
        used("Memory used", totals.memory_efficiency(), totals.idle_gib_hours(), "GiB-hours"),
    ];
    tiles.extend(
        (totals.gpu_hours > 0.0).then(|| {
            used("GPU used", totals.gpu_efficiency(), totals.idle_gpu_hours(), "GPU-hours")
        }),
    );
    tiles.extend(prices.are_set().then(|| {
        tile(
            "Held and unused",
            prices.show(totals.unused_cost),
            format!("of {}", prices.show(totals.cost)),
        )
    }));
    tiles
}

/// A paragraph, with a link before it and lines to paste after it if it has them.
#[derive(Default, Serialize)]
pub struct Item {
    pub lead: Option<Cell>,
    pub text: String,
    pub code: Vec<String>,
    /// The label of a fold that hides `code`.
    pub fold: Option<String>,
}

impl Item {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { text: printable(text.as_ref()).into_owned(), ..Self::default() }
    }

    pub fn of_topic(topic: &Topic) -> Vec<Self> {
        let families = topic.families.iter().map(|family| {
            let instead = if family.lines.is_empty() || family.now.is_empty() || family.repeated {
                String::new()
            } else {
                format!(" In place of {}, use:", family.now)
            };
            let code = if family.repeated { Vec::new() } else { family.lines.clone() };
            Self {
                code,
                ..Self::new(format!("“{}”, {}. {}{instead}", family.name, family.jobs, family.text))
            }
        });
        let summary = Self {
            lead: Some(Cell::text(format!("{} on {}.", topic.title, topic.cluster))),
            ..Self::new(&topic.summary)
        };
        std::iter::once(summary).chain(families).collect()
    }
}

#[derive(Default, Serialize)]
pub struct Section {
    pub title: String,
    pub note: String,
    pub urgent: bool,
    pub tiles: Vec<Tile>,
    pub charts: Vec<Chart>,
    pub items: Vec<Item>,
    pub table: Option<Table>,
}

impl Section {
    pub fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn table(title: impl Into<String>, table: Table) -> Self {
        Self { table: Some(table), ..Self::titled(title) }
    }

    pub fn noted(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    fn is_empty(&self) -> bool {
        let no_rows =
            self.table.as_ref().is_none_or(|table| table.rows.is_empty() && table.source.is_none());
        no_rows && self.tiles.is_empty() && self.charts.is_empty() && self.items.is_empty()
    }
}

#[derive(Default, Serialize)]
pub struct Page {
    pub title: String,
    pub subtitle: String,
    /// The way back to the top folder, on a page that is part of the site.
    pub root: Option<&'static str>,
    pub footer: String,
    pub sections: Vec<Section>,
    /// JSON for a table that is too long to write out.
    pub data: Option<String>,
}

impl Page {
    pub fn render(mut self, templates: &Templates) -> Result<String> {
        self.sections.retain(|section| !section.is_empty());
        self.title = printable(&self.title).into_owned();
        // Inside a script element, only `<` could end the data early.
        self.data = self.data.map(|json| json.replace('<', "\\u003c"));
        let mut variables = serde_json::to_value(&self)?;
        variables["in_site"] = self.root.is_some().into();
        variables["style"] = include_str!("../../../templates/report/style.css").into();
        variables["script"] = include_str!("../../../templates/report/tables.js").into();
        templates.render("report/page.html", &variables)
    }
}
