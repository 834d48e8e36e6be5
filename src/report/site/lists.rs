//! The pages that are one long table.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::links::{ACCOUNTS, USERS, link};
use super::report::{RECENT_WEEKS, Report};
use crate::model::{Audience, Totals};
use crate::report::document::{Document, Section};
use crate::report::{contacts, tiles};
use crate::store::{Grouping, MessageFilter, UsageFilter};

/// Everyone that another page may link to.
pub fn every_user(report: &Report) -> Result<BTreeSet<String>> {
    let store = report.store;
    let usage = store.usage(Grouping::User, UsageFilter::always())?;
    let messages = store.messages(&MessageFilter::default())?;

    let mut users: BTreeSet<_> = usage.into_iter().map(|(user, _)| user).collect();
    users.extend(store.cases(true)?.into_iter().map(|case| case.user));
    users.extend(messages.into_iter().filter_map(|message| message.user));
    users.extend(store.findings_in(report.newest)?.into_iter().map(|finding| finding.user));
    Ok(users)
}

/// Whether the list of contacts links to a user, as it may to one who was warned since the last run.
pub fn has_messages(report: &Report, user: &str) -> Result<bool> {
    let theirs = MessageFilter { user: Some(user), ..Default::default() };
    Ok(!report.store.messages(&theirs)?.is_empty())
}

/// Those to users, newest first.
pub fn contacts(report: &Report) -> Result<Document> {
    let to_users = MessageFilter { audience: Some(Audience::User), ..Default::default() };
    let mut messages = report.store.messages(&to_users)?;
    messages.reverse();
    Ok(contacts::document::list(&messages, report.calendar))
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
    let sections = vec![report.caution(&report.coverage), Section::table("", table.filterable())];
    Ok(Document::new(&format!("{heading}s"), subtitle, sections))
}
