//! The variables of `report/page.html`. The templates escape all of them.

use serde::Serialize;

use super::chart::Chart;
use crate::model::text::printable;
use crate::view::advice::{WordedFamily, WordedFinding};
use crate::view::instructions::{Instructions, paragraph};
use crate::view::table::{Cell, Table};

/// One large figure.
#[derive(Serialize)]
pub struct Tile {
    pub label: &'static str,
    pub value: String,
    pub detail: String,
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

    /// One that starts in bold.
    pub fn leading(lead: &str, text: &str) -> Self {
        // A template shows a lead only before some text.
        Self { lead: Some(Cell::text(lead)), ..Self::new(if text.is_empty() { " " } else { text }) }
    }

    /// Each finding's summary, and then its families.
    pub fn of_findings(findings: &[WordedFinding]) -> Vec<Self> {
        let mut items = Vec::new();
        for finding in findings {
            let lead = format!("{} on {}.", finding.title, finding.cluster);
            items.push(Self::leading(&lead, &finding.summary));
            items.extend(finding.families.iter().flat_map(Self::of_family));
        }
        items
    }

    pub fn of_family(family: &WordedFamily) -> Vec<Self> {
        let text = format!("“{}”, {}. {}", family.name, family.jobs, family.text);
        if family.repeated {
            return vec![Self::new(format!("{text} The lines above cover this too."))];
        }
        let frees = family
            .frees
            .as_ref()
            .map(|frees| format!("This change would have freed about {frees}."));
        Self::of_change(text, &family.instructions, frees)
    }

    /// Some text, with the lines to paste and their cautions if there are any.
    pub fn of_change(
        text: String,
        instructions: &Instructions,
        closing: Option<String>,
    ) -> Vec<Self> {
        let Instructions { place, lines, remove, remarks, .. } = instructions;
        if lines.is_empty() {
            return vec![Self::new(text)];
        }

        let change = Self { code: lines.to_vec(), ..Self::new(format!("{text} {place}")) };
        let after = paragraph(remove.iter().chain(remarks).cloned().chain(closing));
        [change].into_iter().chain(after.map(Self::new)).collect()
    }
}

/// A part of a page. Most have just one kind of content.
#[derive(Default, Serialize)]
pub struct Section {
    pub title: String,
    pub note: String,
    /// It is set off from the rest.
    pub urgent: bool,
    pub tiles: Vec<Tile>,
    pub charts: Vec<Chart>,
    pub items: Vec<Item>,
    #[serde(serialize_with = "Table::on_page")]
    pub table: Option<Table>,
}

impl Section {
    fn titled(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub fn tiles(tiles: Vec<Tile>) -> Self {
        Self { tiles, ..Self::default() }
    }

    pub fn charts(title: &str, charts: Vec<Chart>) -> Self {
        Self { charts, ..Self::titled(title) }
    }

    pub fn items(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self { items, ..Self::titled(title) }
    }

    pub fn table(title: impl Into<String>, table: Table) -> Self {
        Self { table: Some(table), ..Self::titled(title) }
    }

    pub fn noted(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    fn is_empty(&self) -> bool {
        let no_rows = self.table.as_ref().is_none_or(Table::is_empty);
        no_rows && self.tiles.is_empty() && self.charts.is_empty() && self.items.is_empty()
    }
}

#[derive(Serialize)]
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
    /// Sections with nothing in them are left out.
    pub fn new(title: &str, subtitle: impl Into<String>, mut sections: Vec<Section>) -> Self {
        sections.retain(|section| !section.is_empty());
        Self {
            title: printable(title).into_owned(),
            subtitle: subtitle.into(),
            root: None,
            footer: String::new(),
            sections,
            data: None,
        }
    }
}
