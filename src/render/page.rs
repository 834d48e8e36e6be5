//! A page as HTML. It needs no server and loads nothing: styles, script and charts are inline.

use anyhow::Result;
use serde::Serialize;

use super::templates::Templates;
use crate::view::pages::Page;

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
