//! What the administrators' pages share.

use std::collections::BTreeMap;

use anyhow::Result;

use super::links::{USERS, link};
use crate::model::{Calendar, Case, Kind, Timestamp, Totals, Week};
use crate::report::book::wording::Wording;
use crate::report::document::chart::{Chart, Usage};
use crate::report::document::table::{Cell, Table};
use crate::report::status::health::week_due;
use crate::report::words::{outlook, waste_in};
use crate::store::{Store, UsageFilter};

/// "Where the waste is" looks this many weeks back.
pub const RECENT_WEEKS: i32 = 4;
const WEEKS_DRAWN: i32 = 52;
pub const TREND: &str = "Held against used, week by week";

pub struct Report<'a> {
    pub store: &'a Store,
    pub wording: Wording<'a>,
    pub calendar: &'a Calendar,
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
            first: weeks.first().map_or(this_week, |row| row.week),
            newest: weeks.last().map_or(this_week, |row| row.week),
            due: week_due(calendar, now),
            footer: format!(
                "Made by jobaudit on {made}. These pages name people: keep them private."
            ),
        })
    }

    pub(super) fn recent(&self) -> UsageFilter<'static> {
        UsageFilter::weeks(self.newest - (RECENT_WEEKS - 1), self.newest)
    }

    pub(super) fn drawn(&self) -> UsageFilter<'static> {
        UsageFilter::weeks(self.newest - (WEEKS_DRAWN - 1), self.newest)
    }

    /// Usage by the week's name, with a gap where nothing ran.
    pub(super) fn trend(
        &self,
        usage: &BTreeMap<String, Totals>,
        message_in: impl Fn(Week) -> Option<Kind>,
    ) -> Vec<Chart> {
        let mut bars = Vec::new();
        for week in self.first.max(self.drawn().first).through(self.newest) {
            let mut name = week.to_string();
            let totals = usage.get(&name).copied().unwrap_or_default();
            let without_year = name.split_off("2026-".len());
            bars.push(Usage { label: without_year, totals, message: message_in(week) });
        }
        Chart::of_usage(&bars)
    }

    /// `root` is the way from its page to the top folder.
    pub(super) fn case_table(&self, root: &str, cases: &[Case]) -> Table {
        let mut table = Table::new(&[
            "User",
            "Cluster",
            "Rule",
            "Stage",
            "Opened",
            ">Waste then",
            ">Waste now",
            "Outlook",
        ]);
        for case in cases {
            let waste = |amount| Cell::figure(amount, waste_in(&case.rule, amount));
            table.add([
                link(root, USERS, &case.user),
                Cell::text(&case.cluster),
                Cell::text(&case.rule),
                Cell::badge(case.stage.name()),
                Cell::text(case.opened),
                waste(case.opening_waste),
                waste(case.latest_waste),
                Cell::text(outlook(case, Some(self.newest))),
            ]);
        }
        table
    }
}
