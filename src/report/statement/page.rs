//! The page to hand to a group's leader.

use anyhow::Result;

use super::figures::Statement;
use super::json::{self as words, WordedChange};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::book::wording::Wording;
use crate::report::document::{Document, Item, Section};
use crate::report::tiles;

pub fn page(statement: &Statement, wording: &Wording) -> Result<Document> {
    let mut changes = Vec::new();
    for WordedChange { headline, family } in words::changes(statement, wording)? {
        changes.push(Item::leading(&headline, ""));
        changes.extend(crate::report::advice::items::of_family(&family));
    }
    if changes.is_empty() {
        changes.push(Item::new(Remark::NoChanges.phrase()));
    }

    let sections = vec![
        Section::tiles(tiles::tiles(&statement.totals(), wording.prices)),
        Section::table("By member", words::table(statement, wording.prices))
            .noted(words::notes(statement).join(" ")),
        Section::items("The changes that would save most", changes),
    ];
    let title = format!("Statement for {}", statement.account);
    let mut page = Document::new(&title, words::period(statement), sections);
    let site = [&wording.site.name, &wording.site.help].into_iter().flatten();
    page.footer = Vec::from_iter(site.map(String::as_str)).join(" · ");
    Ok(page)
}
