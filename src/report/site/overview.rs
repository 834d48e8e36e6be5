//! The report's first page.

use anyhow::Result;

use super::links::{ACCOUNTS, USERS, link};
use super::report::{RECENT_WEEKS, Report};
use crate::model::{Finding, Prices};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::digest::action::{Actions, Place, settings_to_change};
use crate::report::digest::figures::Digest;
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section, Stale};
use crate::report::status::health::due_by;
use crate::report::tiles;
use crate::report::words::{self, or_dash, quantity};
use crate::store::Grouping;

const LARGEST_SHOWN: usize = 10;
const FILTERED_FROM: usize = 20;

pub fn page(report: &Report) -> Result<Document> {
    let digest = Digest::of(report.store, report.newest, report.calendar)?;
    let by_week = report.store.usage(Grouping::Week, report.drawn())?.into_iter().collect();
    let method = "Judged jobs only. Memory used is each job's peak.";

    let mut sections = opening(report, &digest);
    sections.extend([
        the_week(report, &digest),
        settings_to_change(&digest),
        report.trend(&by_week, &report.coverage, method, |_| None),
        Section::table("This week's findings", findings(&digest, report.wording.prices)),
        waste_by(report, Grouping::User, "User", |name| link("", USERS, name))?,
        waste_by(report, Grouping::Account, "Account", |name| link("", ACCOUNTS, name))?,
        waste_by(report, Grouping::Partition, "Partition", |name| Cell::text(name))?,
        about_the_records(&digest),
    ]);

    let clusters: Vec<_> = digest.this_week().map(|row| row.cluster.as_str()).collect();
    let subtitle = format!("{} · {} · {}", clusters.join(", "), digest.week, digest.week.dates());
    Ok(Document::new("Overview", subtitle, sections))
}

/// What needs action. A page that is out of date cannot know that nothing does.
fn opening(report: &Report, digest: &Digest) -> Vec<Section> {
    let actions = Actions::of(digest, Place::Overview);
    if report.newest < report.due {
        let sentence =
            Remark::OutOfDate.phrase_with(&[("week", &report.newest), ("due", &report.due)]);
        let warning = Section::items("Out of date", vec![Item::new(sentence)]);
        let rest = if actions.is_empty() { Vec::new() } else { actions.sections() };
        return [Section { urgent: true, ..warning }].into_iter().chain(rest).collect();
    }

    // If the timer stops, nothing writes the page again, so it must notice by itself.
    let stale = Stale {
        from: due_by(report.calendar, report.newest + 1),
        warning: Remark::NotRenewed.phrase_with(&[("week", &report.newest)]),
    };
    let mut sections = actions.sections();
    if let Some(first) = sections.first_mut() {
        first.add(Item { stale: Some(stale), ..Item::default() });
    }
    sections
}

fn the_week(report: &Report, digest: &Digest) -> Section {
    let totals = digest.totals();
    if totals.jobs == 0 {
        return Section::default();
    }
    let tiles = Section::tiles(tiles::tiles(&totals, &report.wording));
    Section { title: "The week".into(), ..tiles }
        .noted(report.coverage.caution(digest.week, digest.week))
}

fn findings(digest: &Digest, prices: &Prices) -> Table {
    let message = |finding: &Finding| {
        let id = digest.decision_on(finding)?.message?;
        let message = digest.written.iter().find(|message| message.id == id)?;
        Some(format!("{} ({})", message.kind, message.status))
    };

    let mut table = Table::new(&["User", "Rule", ">Waste", ">Cost", "Decision", "Message"]);
    for finding in &digest.findings {
        table.add([
            link("", USERS, &finding.user),
            Cell::text(&finding.rule),
            Cell::figure(finding.severity, quantity(finding.waste, finding.unit)),
            finding.cost.map_or(Cell::unknown(), |cost| Cell::figure(cost, prices.show(cost))),
            Cell::text(digest.decision_on(finding).map_or("", |row| row.reason.phrase())),
            Cell::text(or_dash(message(finding))),
        ]);
    }
    table.filter = table.rows.len() > FILTERED_FROM;
    table.sorted_by("Waste")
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
    let caution = report.coverage.caution(report.recent().first, report.newest);
    Ok(Section::table(title, table)
        .noted(format!("The last {RECENT_WEEKS} weeks, most unused first. {cut} {caution}")))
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
