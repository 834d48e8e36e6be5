//! The report's first page.

use anyhow::Result;

use super::links::{ACCOUNTS, USERS, link};
use super::report::{RECENT_WEEKS, Report, TREND};
use crate::model::{Case, Prices};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::digest::figures::Digest;
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::tiles;
use crate::report::words::{self, quantity, waste_in};
use crate::store::{Grouping, MessageRow};

const LARGEST_SHOWN: usize = 10;
const FILTERED_FROM: usize = 20;

pub fn page(report: &Report) -> Result<Document> {
    let digest = Digest::of(report.store, report.newest, report.calendar)?;
    let prices = report.wording.prices;
    let by_week = report.store.usage(Grouping::Week, report.drawn())?;
    let trend = report.trend(&by_week.into_iter().collect(), |_| None);

    let sections = vec![
        out_of_date(report),
        needs_action(&digest),
        Section {
            title: "The week".into(),
            ..Section::tiles(tiles::tiles(&digest.totals(), &report.wording))
        },
        settings_to_change(&digest),
        Section::charts(TREND, trend).noted("Judged jobs only. Memory used is each job's peak."),
        Section::table("This week's findings", findings(&digest, prices)),
        waste_by(report, Grouping::User, "User", |name| link("", USERS, name))?,
        waste_by(report, Grouping::Account, "Account", |name| link("", ACCOUNTS, name))?,
        waste_by(report, Grouping::Partition, "Partition", |name| Cell::text(name))?,
        about_the_records(&digest),
    ];

    let clusters: Vec<_> = digest.this_week().map(|row| row.cluster.as_str()).collect();
    let subtitle = format!("{} · {} · {}", clusters.join(", "), digest.week, digest.week.dates());
    Ok(Document::new("Overview", subtitle, sections))
}

fn out_of_date(report: &Report) -> Section {
    let sentence = Remark::OutOfDate.phrase_with(&[("week", &report.newest), ("due", &report.due)]);
    let items = Vec::from_iter((report.newest < report.due).then(|| Item::new(sentence)));
    Section { urgent: true, ..Section::items("Out of date", items) }
}

fn needs_action(digest: &Digest) -> Section {
    let to_do = &digest.to_do;
    let mut items: Vec<_> = words::about_the_run(digest).into_iter().map(Item::new).collect();
    items.extend(to_do.escalated.iter().map(|case| escalation(digest, case)));
    items.extend(to_do.needing_a_person.iter().map(words::needs_a_person).map(Item::new));
    for user in &to_do.without_address {
        items.push(about(user, "has no address, and was not written to."));
    }
    items.extend(to_do.undelivered.iter().map(undelivered));

    let urgent = !items.is_empty();
    if !urgent {
        items.push(Item::new("Nothing needs action now."));
    }
    Section { urgent, ..Section::items("Needs action", items) }
}

fn settings_to_change(digest: &Digest) -> Section {
    let sentences =
        digest.setting_waste().into_iter().map(|(row, caused)| words::setting_waste(row, caused));
    Section::items("Settings that cause waste", sentences.map(Item::new).collect())
}

fn about(user: &str, text: &str) -> Item {
    Item { lead: Some(link("", USERS, user)), ..Item::new(text) }
}

fn escalation(digest: &Digest, case: &Case) -> Item {
    let Case { user, rule, cluster, opened, .. } = case;
    let waste = waste_in(rule, case.latest_waste);
    let text = format!(
        "is escalated for {rule} on {cluster}: {waste} a week, and written to since {opened}."
    );
    let mut item = about(user, &text);

    let dialect = digest.schedulers.get(cluster);
    item.code = dialect.map(|dialect| words::restriction(*dialect, user)).unwrap_or_default();
    if !item.code.is_empty() {
        item.fold = Some("Commands to restrict and to undo".into());
    }
    item
}

fn undelivered(message: &MessageRow) -> Item {
    let MessageRow { kind, week, address, status, .. } = message;
    Item::new(format!("The {kind} for {week} to {address} is {status}: {}", words::reply(message)))
}

fn findings(digest: &Digest, prices: &Prices) -> Table {
    let mut table = Table::new(&["User", "Rule", ">Waste", ">Cost", "Decision"]);
    for finding in &digest.findings {
        table.add([
            link("", USERS, &finding.user),
            Cell::text(&finding.rule),
            Cell::figure(finding.severity, quantity(finding.waste, finding.unit)),
            finding.cost.map_or(Cell::unknown(), |cost| Cell::figure(cost, prices.show(cost))),
            Cell::text(digest.reason_for(finding).map_or("", |reason| reason.phrase())),
        ]);
    }
    if table.rows.len() > FILTERED_FROM { table.filterable() } else { table }
}

fn waste_by(
    report: &Report,
    grouping: Grouping,
    heading: &str,
    name_cell: fn(&str) -> Cell,
) -> Result<Section> {
    let rows = report.store.usage(grouping, report.recent())?;
    let mut table = tiles::table(heading, rows, name_cell, report.wording.prices);
    let cut = words::cut_short(LARGEST_SHOWN, table.rows.len(), &heading.to_lowercase());
    table.rows.truncate(LARGEST_SHOWN);

    let title = format!("Where the waste is: by {}", heading.to_lowercase());
    Ok(Section::table(title, table)
        .noted(format!("The last {RECENT_WEEKS} weeks, most unused first. {cut}")))
}

fn about_the_records(digest: &Digest) -> Section {
    let mut items = Vec::new();
    for row in digest.this_week() {
        for note in words::week_notes(row) {
            items.push(Item::new(format!("{}: {note}.", row.cluster)));
        }
    }
    Section::items("About the records", items)
}
