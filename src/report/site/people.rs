//! The page about one user, and about one account.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::links::{USERS, link};
use super::report::{RECENT_WEEKS, Report, TREND};
use crate::audit::rules;
use crate::model::{Calendar, Case, Exemption, Totals};
use crate::report::book::phrases::Phrase;
use crate::report::document::chart::Chart;
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::tiles;
use crate::report::user::record::UserRecord;
use crate::report::words::{self, quantity};
use crate::store::{Grouping, MessageFilter, UsageFilter};

const MESSAGES_IN_FULL: usize = 6;
const LEGEND: &str =
    "Letters mark messages: N notice, R reminder, F final, T thanks, C correction, W warning.";

/// Everyone that another page may link to.
pub fn users(report: &Report) -> Result<BTreeSet<String>> {
    let store = report.store;
    let usage = store.usage(Grouping::User, UsageFilter::always())?;
    let messages = store.messages(&MessageFilter::default())?;

    let mut users: BTreeSet<_> = usage.into_iter().map(|(user, _)| user).collect();
    users.extend(store.cases(true)?.into_iter().map(|case| case.user));
    users.extend(messages.into_iter().filter_map(|message| message.user));
    users.extend(store.findings_in(report.newest)?.into_iter().map(|finding| finding.user));
    Ok(users)
}

pub fn user(report: &Report, user: &str) -> Result<Document> {
    let record = UserRecord::of(report.store, user)?;
    let recent_weeks = record.weeks.iter().filter(|week| week.week >= report.recent().first);
    let recent = Totals::sum(recent_weeks.map(|week| &week.totals));
    let is_active = recent.jobs > 0;
    let tiles = if is_active { tiles::tiles(&recent, &report.wording) } else { Vec::new() };

    let messages = latest_messages(report, &record)?;
    let sent = record.weeks.iter().map(|week| week.messages.len()).sum();
    let legend = if messages.is_empty() { "" } else { LEGEND };
    let sections = vec![
        Section::tiles(tiles),
        Section::charts(TREND, trend(report, &record)).noted(legend),
        Section::table("Cases", report.case_table("../", &record.cases)),
        notes(&record, report.calendar),
        latest_advice(report, &record)?,
        Section::table("Findings and decisions", decisions(&record)),
        Section::items("Latest messages", messages).noted(words::cut_short(
            MESSAGES_IN_FULL,
            sent,
            "message",
        )),
    ];

    let no_jobs = if is_active { "" } else { "no jobs in " };
    Ok(Document::new(user, format!("User · {no_jobs}the last {RECENT_WEEKS} weeks"), sections))
}

fn trend(report: &Report, record: &UserRecord) -> Vec<Chart> {
    let usage = record.weeks.iter().map(|week| (week.week.to_string(), week.totals)).collect();
    report.trend(&usage, |week| {
        let messages = &record.weeks.iter().rfind(|own| own.week == week)?.messages;
        messages.iter().find(|message| message.status.is_contact()).map(|message| message.kind)
    })
}

fn notes(record: &UserRecord, calendar: &Calendar) -> Section {
    let notes = record.notes.iter().map(|note| words::note(note, calendar));
    let exemptions = record.exemptions.iter().map(|one| exemption(one, calendar));
    Section::items("Notes", notes.chain(exemptions).map(Item::new).collect())
}

fn exemption(exemption: &Exemption, calendar: &Calendar) -> String {
    let lifted = exemption.lifted_at.map(|moment| format!("; lifted {}", calendar.show(moment)));
    let Exemption { reason, author, .. } = exemption;
    format!("{}: {reason} (by {author}{})", words::exemption(exemption), lifted.unwrap_or_default())
}

fn latest_advice(report: &Report, record: &UserRecord) -> Result<Section> {
    let Some(latest) = record.weeks.iter().rfind(|week| !week.findings.is_empty()) else {
        return Ok(Section::default());
    };

    // A finding can outlive its rule, and then has no template.
    let findings = latest.findings.iter().filter(|finding| rules::named(&finding.rule).is_ok());
    let items = crate::report::advice::in_full(findings, report.wording.book);
    Ok(Section::items(format!("Latest advice ({})", latest.week), items))
}

fn decisions(record: &UserRecord) -> Table {
    let mut table = Table::new(&["Week", "Cluster", "Rule", ">Waste", "Decision", "Message"]);
    for week in record.weeks.iter().rev() {
        for decision in &week.decisions {
            let waste = match week.finding_behind(decision) {
                Some(finding) => Cell::figure(finding.waste, quantity(finding.waste, finding.unit)),
                None => Cell::figure(0.0, "-".into()),
            };
            let message =
                week.message_after(decision).map(|sent| format!("{} ({})", sent.kind, sent.status));
            table.add([
                Cell::text(week.week),
                Cell::text(&decision.cluster),
                Cell::text(&decision.rule),
                waste,
                Cell::text(decision.reason.phrase()),
                Cell::text(message.unwrap_or_default()),
            ]);
        }
    }
    table
}

fn latest_messages(report: &Report, record: &UserRecord) -> Result<Vec<Item>> {
    let newest_first = record.weeks.iter().flat_map(|week| &week.messages).rev();

    let mut items = Vec::new();
    for message in newest_first.take(MESSAGES_IN_FULL) {
        let (text, _raw) = report.store.body(message.id)?.unwrap_or_default();
        items.push(Item {
            code: text.lines().map(str::to_owned).collect(),
            fold: Some(format!("{}: {}", message.week, message.subject)),
            ..Item::default()
        });
    }
    Ok(items)
}

#[derive(Default)]
pub struct Account {
    by_week: BTreeMap<String, Totals>,
    /// In recent weeks.
    members: Vec<(String, Totals)>,
    /// The open ones whose waste is mostly its own.
    cases: Vec<Case>,
}

/// Every account, read in two passes rather than two each.
pub fn accounts(report: &Report) -> Result<BTreeMap<String, Account>> {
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

pub fn account(report: &Report, name: &str, account: &Account) -> Result<Document> {
    let prices = report.wording.prices;
    let totals = Totals::sum(account.members.iter().map(|(_, totals)| totals));
    let members =
        tiles::table("User", account.members.clone(), |user| link("../", USERS, user), prices);

    let sections = vec![
        Section::tiles(tiles::tiles(&totals, &report.wording)),
        Section::charts(TREND, report.trend(&account.by_week, |_| None)),
        Section::table("Members", members),
        Section::table("Open cases about its jobs", report.case_table("../", &account.cases)),
    ];
    let title = if name.is_empty() { "(no account)" } else { name };
    Ok(Document::new(title, format!("Account · the last {RECENT_WEEKS} weeks"), sections))
}
