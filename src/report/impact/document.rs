//! `impact`, and its page. That is shown to directors, so it names no setting.

use super::figures::{Cohort, Impact, freed};
use super::json::{method, too_few};
use super::trial::Trial;
use super::trial_words;
use crate::audit::rules;
use crate::model::Prices;
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::document::chart::{Chart, Datum};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Block, Document, Item, Section};
use crate::report::watch;
use crate::report::words::{quantity, signed};

pub fn document(trial: &Trial, impacts: &[Impact], prices: &Prices) -> Document {
    let answer = Item::leading(&trial_words::answer(trial, prices), "");
    let of_warnings = watch::freed(&freed(impacts)).iter().map(Item::new).collect();

    let sections = vec![
        Section::items("", vec![answer]),
        Section::table("The trial, by rule", trial_words::by_rule(impacts).stacking())
            .noted(Remark::TrialMethod.phrase()),
        Section::items("Running jobs", of_warnings),
        before_and_after(impacts),
        Section::items("What each rule finds", impacts.iter().filter_map(explanation).collect()),
    ];
    Document::new("Impact", "Does writing to people change anything?", sections)
}

fn before_and_after(impacts: &[Impact]) -> Section {
    let mut section = Section::titled("Before and after");
    let table = figures(impacts).stacking();
    if table.is_empty() {
        section.add(Item::new(Remark::NobodyToCompare.phrase()));
        return section;
    }

    section.blocks.push(Block::Charts(impacts.iter().filter_map(chart).collect()));
    if let Some(caution) = too_few(impacts) {
        section.add(Item::new(caution));
    }
    section.blocks.push(Block::Table(table));
    section.noted(method())
}

/// A group with nobody in it has nothing to show, least of all a waste of zero.
fn cohorts(impact: &Impact) -> impl Iterator<Item = (&'static str, Cohort)> {
    let both = [("written to", impact.written_to), ("not written to", impact.not_written_to)];
    both.into_iter().filter(|(_, cohort)| cohort.users > 0)
}

fn chart(impact: &Impact) -> Option<Chart> {
    let datum = |(name, cohort): (&str, Cohort)| Datum {
        label: format!("{name} ({})", cohort.users),
        outer: cohort.before.unwrap_or(0.0),
        inner: cohort.after.unwrap_or(0.0),
        message: None,
    };
    let data: Vec<_> = cohorts(impact).map(datum).collect();
    Chart::new(
        impact.rule,
        &format!("{} a person a week", impact.unit),
        ["Before", "After"],
        &data,
        str::to_owned,
    )
}

fn figures(impacts: &[Impact]) -> Table {
    let mut table = Table::new(&["Rule", "Group", ">People", ">Before", ">After", ">Change"]);
    for impact in impacts {
        let waste = |mean: f64| Cell::figure(mean, quantity(mean.round(), impact.unit));
        for (name, cohort) in cohorts(impact) {
            let change = match cohort.change {
                Some(change) if change > trial_words::MOST_GROWTH => "over tenfold".into(),
                change => signed(change),
            };
            table.add([
                Cell::text(impact.rule),
                Cell::text(name),
                Cell::amount(cohort.users as f64),
                cohort.before.map_or(Cell::unknown(), waste),
                cohort.after.map_or(Cell::unknown(), waste),
                Cell::figure(cohort.change.unwrap_or(0.0), change),
            ]);
        }
    }
    table
}

fn explanation(impact: &Impact) -> Option<Item> {
    let rule = rules::named(impact.rule).ok()?;
    Some(Item::leading(rule.name, &format!("finds someone who {}.", rule.summary)))
}
