//! The pages that are one long table.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::links::{ACCOUNTS, USERS, link};
use super::report::{RECENT_WEEKS, Report};
use crate::model::text::count;
use crate::model::{Audience, Totals};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Section};
use crate::report::tiles;
use crate::store::{Grouping, MessageFilter};

fn list(title: &str, subtitle: String, table: Table) -> Document {
    Document::new(title, subtitle, vec![Section::table("", table.filterable())])
}

/// Open ones first, and of those the furthest along.
pub fn cases(report: &Report) -> Result<Document> {
    let mut cases = report.store.cases(true)?;
    cases.sort_by_key(|case| {
        let open_stage = case.stage.is_open().then_some(case.stage);
        Reverse((open_stage, case.since))
    });

    let open = cases.iter().filter(|case| case.stage.is_open()).count();
    let subtitle = format!("{open} open, of {}", count(cases.len(), "case"));
    Ok(list("Cases", subtitle, report.case_table("", &cases)))
}

pub fn contacts(report: &Report) -> Result<Document> {
    let to_users = MessageFilter { audience: Some(Audience::User), ..Default::default() };
    let messages = report.store.messages(&to_users)?;

    let mut table =
        Table::new(&["Week", "User", "Message", "About", "Address", "Status", "Queued"]);
    for message in messages.iter().rev() {
        table.add([
            Cell::text(message.week),
            link("", USERS, message.user.as_deref().unwrap_or("")),
            Cell::text(message.kind),
            Cell::text(message.rules.join(", ")),
            Cell::text(&message.address),
            Cell::badge(message.status.name()),
            Cell::text(report.calendar.show(message.queued_at)),
        ]);
    }

    let subtitle = format!("{} to users, newest first", count(messages.len(), "message"));
    Ok(list("Contacts", subtitle, table))
}

pub fn users(report: &Report, names: &BTreeSet<String>) -> Result<Document> {
    recent_usage(report, Grouping::User, "User", USERS, names)
}

pub fn accounts(report: &Report, names: &BTreeSet<String>) -> Result<Document> {
    recent_usage(report, Grouping::Account, "Account", ACCOUNTS, names)
}

/// Each of `names` has a row, so that its page can be reached even if it ran nothing lately.
fn recent_usage(
    report: &Report,
    grouping: Grouping,
    heading: &str,
    folder: &str,
    names: &BTreeSet<String>,
) -> Result<Document> {
    let mut rows: BTreeMap<_, _> =
        names.iter().map(|name| (name.clone(), Totals::default())).collect();
    rows.extend(report.store.usage(grouping, report.recent())?);

    let name_cell = |name: &str| link("", folder, name);
    let table = tiles::table(heading, Vec::from_iter(rows), name_cell, report.wording.prices);
    let subtitle = format!("The last {RECENT_WEEKS} weeks, most unused first");
    Ok(list(&format!("{heading}s"), subtitle, table))
}
