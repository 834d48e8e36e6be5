//! The findings and totals of any records, with no database.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use crate::analysis::read::{Past, ReadWeeks, audit_records};
use crate::audit::{self, WeekSummary};
use crate::model::{Finding, Standing, Totals, Week};
use crate::scheduler::{Query, Records, Source};

const NEAREST: usize = 5;

#[derive(Default)]
pub struct Overview {
    pub records: Records,
    pub clusters: BTreeSet<String>,
    pub first: Option<Week>,
    pub last: Option<Week>,
    pub summary: WeekSummary,
    pub users: BTreeMap<String, Totals>,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The users and weeks that came nearest to a floor.
    pub nearest: Vec<(String, Week, Standing)>,
    weeks: usize,
    /// In how many weeks each note was made.
    weekly_notes: BTreeMap<String, usize>,
}

impl Overview {
    pub fn read(
        &mut self,
        source: &Source,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        let found = audit_records(
            source,
            query,
            settings,
            Past::SameRecords,
            &mut |_| {},
            &mut |_, own| {
                for standing in own.standings.into_iter().filter(|standing| standing.waste > 0.0) {
                    let at = self
                        .nearest
                        .partition_point(|(.., known)| known.nearness() >= standing.nearness());
                    if at < NEAREST {
                        self.nearest.insert(at, (own.user.clone(), own.week, standing));
                        self.nearest.truncate(NEAREST);
                    }
                }
                self.findings.extend(own.findings);
                self.users.entry(own.user).or_default().add(&own.totals);
                Ok(())
            },
        )?;
        self.findings.sort_by(Finding::worst_first);
        self.add(found);
        Ok(())
    }

    pub fn add(&mut self, found: ReadWeeks) {
        self.records.absorb(found.records);
        for ((cluster, week), summary) in found.weeks {
            self.clusters.insert(cluster);
            (self.first, self.last) =
                (Some(self.first.map_or(week, |first| first.min(week))), self.last.max(Some(week)));
            self.summary.add(&summary);
            self.weeks += 1;
            summary
                .notes
                .into_iter()
                .for_each(|note| *self.weekly_notes.entry(note).or_default() += 1);
        }
    }

    /// What was assumed, and which rules lacked their input.
    pub fn notes(&self) -> Vec<String> {
        let weekly = self.weekly_notes.iter().map(|(note, weeks)| match *weeks < self.weeks {
            true => format!("In {weeks} of {} weeks, {note}", self.weeks),
            false => note.clone(),
        });
        self.records.notes.iter().cloned().chain(weekly).collect()
    }
}
