//! The page about one account.

use std::collections::BTreeMap;

use anyhow::Result;

use super::links::{UP, USERS, link};
use super::report::{RECENT_WEEKS, Report};
use crate::model::{Case, Totals};
use crate::report::document::{Document, Section};
use crate::report::{cases, tiles};
use crate::store::{Grouping, UsageFilter};

#[derive(Default)]
pub struct Account {
    by_week: BTreeMap<String, Totals>,
    /// In recent weeks.
    members: Vec<(String, Totals)>,
    /// The open ones whose waste is mostly its own.
    cases: Vec<Case>,
}

/// Every account, read in two passes rather than two each.
pub fn all(report: &Report) -> Result<BTreeMap<String, Account>> {
    let mut accounts = BTreeMap::<String, Account>::new();

    let drawn = report.drawn();
    let last_year = UsageFilter { first: drawn.first - 1, ..drawn };
    let by_week = report.store.usage_by([Grouping::Account, Grouping::Week], last_year)?;
    for (account, week, totals) in by_week {
        accounts.entry(account).or_default().by_week.insert(week, totals);
    }

    let by_user = report.store.usage_by([Grouping::Account, Grouping::User], report.recent())?;
    for (account, user, totals) in by_user {
        accounts.entry(account).or_default().members.push((user, totals));
    }

    for case in report.store.cases(false)? {
        if let Some(account) =
            report.store.account_of(&case)?.and_then(|name| accounts.get_mut(&name))
        {
            account.cases.push(case);
        }
    }
    Ok(accounts)
}

pub fn page(report: &Report, name: &str, account: &Account) -> Document {
    let prices = report.wording.prices;
    let totals = Totals::sum(account.members.iter().map(|(_, totals)| totals));
    let members =
        tiles::table("User", account.members.clone(), |user| link(UP, USERS, user), prices);
    let tiles = if totals.jobs > 0 { tiles::tiles(&totals, &report.wording) } else { Vec::new() };

    let sections = vec![
        report.caution(&report.coverage),
        Section::tiles(tiles),
        report.trend(&account.by_week, &report.coverage, "", |_| None),
        Section::table("Members", members),
        Section::table(
            "Open cases about its jobs",
            cases::table(&account.cases, &report.coverage, UP),
        ),
    ];
    let title = if name.is_empty() { "(no account)" } else { name };
    Document::new(title, format!("Account · the last {RECENT_WEEKS} weeks"), sections)
}
