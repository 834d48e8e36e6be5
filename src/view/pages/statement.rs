//! The page to hand to a group's leader.

use anyhow::Result;

use super::page::{Item, Page, Section};
use super::usage;
use crate::analysis::statement::Statement;
use crate::view::phrases::{Phrase, Remark};
use crate::view::statement::{self as words, WordedChange};
use crate::view::wording::Wording;

pub fn page(statement: &Statement, wording: &Wording) -> Result<Page> {
    let mut changes = Vec::new();
    for WordedChange { headline, family } in words::changes(statement, wording)? {
        changes.push(Item::leading(&headline, ""));
        changes.extend(Item::of_family(&family));
    }
    if changes.is_empty() {
        changes.push(Item::new(Remark::NoChanges.phrase()));
    }

    let sections = vec![
        Section::tiles(usage::tiles(&statement.totals(), wording.prices)),
        Section::table("By member", words::table(statement, wording.prices))
            .noted(words::notes(statement).join(" ")),
        Section::items("The changes that would save most", changes),
    ];
    let title = format!("Statement for {}", statement.account);
    let mut page = Page::new(&title, words::period(statement), sections);
    let site = [&wording.site.name, &wording.site.help].into_iter().flatten();
    page.footer = Vec::from_iter(site.map(String::as_str)).join(" · ");
    Ok(page)
}
