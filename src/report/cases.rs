//! `cases`, and its page.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;

use super::book::phrases::{Phrase, Remark};
use super::coverage::Coverage;
use super::document::table::{Cell, Table};
use super::document::{Document, Item, Section};
use super::site::links::{USERS, link};
use super::words::waste_in;
use crate::model::text::count;
use crate::model::{Case, Dialect, Stage, Week};
use crate::scheduler;

pub fn document(cases: &[Case], coverage: &Coverage) -> Document {
    let open = cases.iter().filter(|case| case.stage.is_open()).count();
    let subtitle = match cases.len() - open {
        0 => count(open, "open case"),
        ended => format!("{}, and {ended} ended", count(open, "open case")),
    };

    let mut sections = vec![Section::table("", table(cases, coverage, "").filterable())];
    sections.extend(escalations(cases, coverage));
    Document::new("Cases", subtitle, sections)
}

/// Open ones first, and of those the furthest along. `root` is the way from its page to the top folder.
pub fn table(cases: &[Case], coverage: &Coverage, root: &str) -> Table {
    let mut cases = Vec::from_iter(cases);
    cases.sort_by_key(|case| Reverse((case.stage.is_open().then_some(case.stage), case.since)));

    let names_clusters = coverage.has_several_clusters();
    let mut headings = vec!["User"];
    headings.extend(names_clusters.then_some("Cluster"));
    headings.extend(["Rule", "Stage", "Opened", ">Waste then?", ">Now?", "Outlook?", "Since?"]);

    let mut table = Table::new(&headings);
    for case in cases {
        let mut cells = vec![link(root, USERS, &case.user)];
        cells.extend(names_clusters.then(|| Cell::text(&case.cluster)));
        cells.extend([
            Cell::text(&case.rule),
            Cell::badge(case.stage.name()),
            Cell::text(case.opened),
            Cell::amount(case.opening_waste),
            Cell::figure(case.latest_waste, waste_in(&case.rule, case.latest_waste)),
            Cell::text(coverage.outlook(case)),
            Cell::text(case.since),
        ]);
        table.add(cells);
    }
    table.sorted_by("Stage")
}

/// The commands for each escalated user.
pub fn escalations(cases: &[Case], coverage: &Coverage) -> Vec<Section> {
    let escalated = cases.iter().filter(|case| case.stage == Stage::Escalated);
    let people: BTreeSet<_> = escalated.map(|case| (&case.user, &case.cluster)).collect();
    let section = |(user, cluster): (&String, &String)| {
        let commands = commands(coverage.schedulers.get(cluster).copied(), user);
        Section::items(format!("{user} is escalated on {cluster}"), commands)
    };
    people.into_iter().map(section).collect()
}

/// To restrict a user, and to undo that. As one block, pasted whole, they would cancel out.
pub fn commands(dialect: Option<Dialect>, user: &str) -> Vec<Item> {
    let Some(commands) = dialect.and_then(|dialect| scheduler::restriction(dialect, user)) else {
        return vec![Item::new(Remark::NoCommands.phrase())];
    };
    vec![
        Item { code: commands.restrict, ..Item::new(Remark::ToRestrict.phrase()) },
        Item { code: commands.undo, ..Item::new(Remark::ToUndo.phrase()) },
    ]
}

/// One user and one rule on one cluster, from a first message to its end, for scripts.
#[derive(Serialize)]
pub struct CaseRow {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub stage: Stage,
    pub opened: Week,
    /// When it reached its stage.
    pub since: Week,
    /// The week that the last message was about.
    pub last_message: Week,
    /// The week that the grace period runs from.
    pub grace_from: Week,
    /// The last week counted towards `clean_weeks`.
    pub last_counted: Week,
    pub last_active: Week,
    /// Active weeks in a row without the finding.
    pub clean_weeks: u32,
    pub opening_core_hours: f64,
    pub opening_waste: f64,
    /// The waste that the last message told of.
    pub told_waste: f64,
    /// The waste that must halve to hold the stage.
    pub baseline: f64,
    pub latest_waste: f64,
    pub relapse: bool,
    /// It was resolved in a week when nobody was written to.
    pub thanks_due: bool,
}

impl From<&Case> for CaseRow {
    fn from(case: &Case) -> Self {
        Self {
            cluster: case.cluster.clone(),
            user: case.user.clone(),
            rule: case.rule.clone(),
            stage: case.stage,
            opened: case.opened,
            since: case.since,
            last_message: case.last_message,
            grace_from: case.grace_from,
            last_counted: case.last_counted,
            last_active: case.last_active,
            clean_weeks: case.clean_weeks,
            opening_core_hours: case.opening_core_hours,
            opening_waste: case.opening_waste,
            told_waste: case.told_waste,
            baseline: case.baseline,
            latest_waste: case.latest_waste,
            relapse: case.relapse,
            thanks_due: case.thanks_due,
        }
    }
}
