//! A page as HTML. It needs no server and loads nothing: styles, script and charts are inline.

use anyhow::Result;
use serde::Serialize;

use super::parts::{Part, parts};
use crate::report::book::Templates;
use crate::report::document::Document;

/// A longer table is drawn by the script, a part at a time. Filling it in here would take about
/// 25 kB of memory a row, and make the page slow to open.
const MOST_ROWS_WRITTEN_OUT: usize = 1000;
const CONTROLS: [&str; 7] = ["filter", "more", "needs-script", "of", "copy", "copied", "selected"];

/// A page's variables, with those that every page has.
#[derive(Serialize)]
struct Framed {
    title: String,
    subtitle: String,
    root: Option<&'static str>,
    footer: String,
    sections: Vec<Part>,
    data: Option<String>,
    /// Whether it has other pages to link to.
    in_site: bool,
    language: String,
    /// Those of its controls.
    words: std::collections::BTreeMap<String, String>,
    style: &'static str,
    script: &'static str,
}

impl Templates {
    pub fn page(&self, document: Document) -> Result<String> {
        let Document { title, subtitle, sections, footer, root, language, mut data } = document;
        let book = language.map_or(self.english(), |code| self.book(Some(&code)));
        let controls =
            CONTROLS.map(|key| (key.replace('-', "_"), book.words(&format!("page.{key}"))));
        let mut sections = parts(sections);
        let tables = sections.iter_mut().filter_map(|section| section.table.as_mut());
        if let Some(longest) = tables.max_by_key(|table| table.rows.len())
            && longest.rows.len() > MOST_ROWS_WRITTEN_OUT
            && data.is_none()
        {
            data = Some(longest.hand_over("data")?);
        }
        // Inside a script element, only `<` could end the data early.
        data = data.map(|json| json.replace('<', "\\u003c"));

        let framed = Framed {
            in_site: root.is_some(),
            language: book.code.clone(),
            words: controls.into(),
            title,
            subtitle,
            root,
            footer,
            sections,
            data,
            style: include_str!("../../../templates/report/style.css"),
            script: include_str!("../../../templates/report/tables.js"),
        };
        self.html("report/page.html", &framed)
    }
}
