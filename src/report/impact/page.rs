//! The page on whether writing to people changes anything.

use anyhow::Result;

use super::figures::{Cohort, Impact, freed, impact};
use super::json::{method, too_few};
use super::trial::Trial;
use super::trial_words;
use crate::model::text::amount;
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::document::chart::{Chart, Datum};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::site::report::Report;
use crate::report::watch;
use crate::report::words::signed;

pub fn page(report: &Report) -> Result<Document> {
    let trial = Trial::of(report.store)?;
    let impacts = impact(report.store, &trial)?;
    let answer = Item::leading(&trial_words::answer(&trial, report.wording.prices), "");
    let charts = impacts.iter().filter_map(chart).collect();

    let sections = vec![
        Section::items("", vec![answer]),
        Section::table("The trial, by rule", trial_words::by_rule(&impacts).stacking())
            .noted(Remark::TrialMethod.phrase()),
        Section::items(
            "Running jobs",
            watch::freed(&freed(&impacts)).iter().map(Item::new).collect(),
        ),
        Section::charts("Waste before and after", charts).noted(method()),
        Section::table("The figures", figures(&impacts).stacking())
            .noted(too_few(&impacts).unwrap_or_default()),
    ];
    Ok(Document::new("Impact", "Does writing to people change anything?", sections))
}

fn cohorts(impact: &Impact) -> [(&'static str, Cohort); 2] {
    [("Written to", impact.written_to), ("Not written to", impact.not_written_to)]
}

fn chart(impact: &Impact) -> Option<Chart> {
    let data = cohorts(impact).map(|(name, cohort)| Datum {
        label: format!("{name} ({})", cohort.users),
        outer: cohort.before.unwrap_or(0.0),
        inner: cohort.after.unwrap_or(0.0),
        message: None,
    });
    Chart::new(impact.rule, &format!("{} a person a week", impact.unit), ["Before", "After"], &data)
}

fn figures(impacts: &[Impact]) -> Table {
    let mut table = Table::new(&["Rule", "Group", ">People", ">Before", ">After", ">Change"]);
    for impact in impacts {
        let waste = |mean: f64| Cell::figure(mean, format!("{} {}", amount(mean), impact.unit));
        for (name, cohort) in cohorts(impact) {
            table.add([
                Cell::text(impact.rule),
                Cell::text(name),
                Cell::amount(cohort.users as f64),
                cohort.before.map_or(Cell::unknown(), waste),
                cohort.after.map_or(Cell::unknown(), waste),
                Cell::figure(cohort.change.unwrap_or(0.0), signed(cohort.change)),
            ]);
        }
    }
    table
}
