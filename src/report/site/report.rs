//! What the administrators' pages share.

use std::collections::BTreeMap;

use anyhow::Result;

use crate::model::{Calendar, Kind, Timestamp, Totals, Week};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::book::wording::Wording;
use crate::report::coverage::Coverage;
use crate::report::document::{Item, Section};
use crate::report::status::health::week_due;
use crate::report::trend::{self, Usage};
use crate::report::words::listed;
use crate::store::{Store, UsageFilter};

/// "Where the waste is" looks this many weeks back.
pub const RECENT_WEEKS: i32 = 4;
const WEEKS_DRAWN: i32 = 52;
pub const TREND: &str = "Held against used, week by week";

pub struct Report<'a> {
    pub store: &'a Store,
    pub wording: Wording<'a>,
    pub calendar: &'a Calendar,
    pub coverage: Coverage,
    pub first: Week,
    pub newest: Week,
    /// The newest week that should be on record.
    pub due: Week,
    pub footer: String,
}

impl<'a> Report<'a> {
    pub fn new(
        store: &'a Store,
        wording: Wording<'a>,
        calendar: &'a Calendar,
        now: Timestamp,
    ) -> Result<Self> {
        let weeks = store.weeks()?;
        let this_week = calendar.week_of(now);
        let made = calendar.show(now);
        Ok(Self {
            store,
            wording,
            calendar,
            coverage: Coverage::of(store)?,
            first: weeks.first().map_or(this_week, |row| row.week),
            newest: weeks.last().map_or(this_week, |row| row.week),
            due: week_due(calendar, now),
            footer: format!(
                "Made by jobaudit on {made}. These pages name people: keep them private."
            ),
        })
    }

    pub fn recent(&self) -> UsageFilter<'static> {
        UsageFilter::weeks(self.newest - (RECENT_WEEKS - 1), self.newest)
    }

    pub(super) fn drawn(&self) -> UsageFilter<'static> {
        UsageFilter::weeks(self.newest - (WEEKS_DRAWN - 1), self.newest)
    }

    /// To go above figures for the recent weeks, if records of those are missing.
    pub fn caution(&self, coverage: &Coverage) -> Section {
        let caution = coverage.caution(self.recent().first, self.newest);
        let items = if caution.is_empty() { Vec::new() } else { vec![Item::new(caution)] };
        Section { urgent: true, ..Section::items("", items) }
    }

    /// Usage by the week's name. A week in which nothing ran is blank, and one that was not read is
    /// shaded.
    pub fn trend(
        &self,
        usage: &BTreeMap<String, Totals>,
        coverage: &Coverage,
        note: &str,
        message_in: impl Fn(Week) -> Option<Kind>,
    ) -> Section {
        let weeks = Vec::from_iter(self.first.max(self.drawn().first).through(self.newest));
        let bar = |week: &Week| {
            let mut name = week.to_string();
            let totals = usage.get(&name).copied().unwrap_or_default();
            let without_year = name.split_off("2026-".len());
            Usage { label: without_year, totals, message: message_in(*week) }
        };
        let mut charts = trend::charts(&Vec::from_iter(weeks.iter().map(bar)), self.wording.book);

        let mut legend = "";
        for (at, week) in weeks.iter().enumerate() {
            let missing = coverage.missing_in(*week);
            if !missing.is_empty() {
                let why = format!("{week}: no records for {}", listed(&missing));
                charts.iter_mut().for_each(|chart| chart.mark_gap(at, &why));
                legend = Remark::GapMarks.phrase();
            }
        }
        Section::charts(TREND, charts).noted(format!("{note} {legend}").trim())
    }
}
