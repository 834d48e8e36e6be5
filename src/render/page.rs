//! A page as HTML. It needs no server and loads nothing: styles, script and charts are inline.

use anyhow::Result;
use serde::Serialize;

use super::templates::Templates;
use crate::view::pages::Page;

/// A longer table is drawn by the script, a part at a time. Filling it in here would take about
/// 25 kB of memory a row, and make the page slow to open.
const MOST_ROWS_WRITTEN_OUT: usize = 1000;

/// A page's variables, with those that every page has.
#[derive(Serialize)]
struct Framed {
    #[serde(flatten)]
    page: Page,
    /// Whether it has other pages to link to.
    in_site: bool,
    style: &'static str,
    script: &'static str,
}

impl Templates {
    pub fn page(&self, mut page: Page) -> Result<String> {
        let tables = page.sections.iter_mut().filter_map(|section| section.table.as_mut());
        if let Some(longest) = tables.max_by_key(|table| table.rows.len())
            && longest.rows.len() > MOST_ROWS_WRITTEN_OUT
            && page.data.is_none()
        {
            page.data = Some(longest.hand_over("data")?);
        }
        // Inside a script element, only `<` could end the data early.
        page.data = page.data.map(|json| json.replace('<', "\\u003c"));

        let framed = Framed {
            in_site: page.root.is_some(),
            page,
            style: include_str!("../../templates/report/style.css"),
            script: include_str!("../../templates/report/tables.js"),
        };
        self.render("report/page.html", &framed)
    }
}
