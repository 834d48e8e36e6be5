//! The findings and totals of any records, with no database.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::read::{Judging, Summaries, Tallied};
use crate::audit;
use crate::model::{Finding, Note, Standing, Totals, UserWeek, Week, WeekSummary};
use crate::records::{Query, Records};
use crate::scheduler::Cluster;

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
    /// Each cluster's count apart.
    pub weeks: usize,
    /// In how many weeks each note was made.
    pub weekly_notes: BTreeMap<Note, usize>,
}

impl Overview {
    pub fn read(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        self.add(Tallied::with_history(cluster, query, settings)?)
    }

    pub fn add(&mut self, tallied: Tallied) -> Result<()> {
        let judging = Judging { wanted: audit::Wanted::CurrentFindings, ..Judging::default() };
        let weeks = tallied
            .judge(judging, |_, own| own.weeks.into_iter().for_each(|it| self.add_user(it)))?;
        self.findings.sort_by(Finding::worst_first);
        self.add_weeks(weeks);
        self.records.absorb(tallied.into_records());
        Ok(())
    }

    fn add_user(&mut self, own: UserWeek) {
        for standing in own.standings.into_iter().filter(|standing| standing.waste > 0.0) {
            let at =
                self.nearest.partition_point(|(.., known)| known.nearness() >= standing.nearness());
            if at < NEAREST {
                self.nearest.insert(at, (own.user.clone(), own.week, standing));
                self.nearest.truncate(NEAREST);
            }
        }
        self.findings.extend(own.findings);
        self.users.entry(own.user).or_default().add(&own.totals);
    }

    pub fn add_weeks(&mut self, weeks: Summaries) {
        for ((cluster, week), summary) in weeks {
            self.clusters.insert(cluster);
            self.first = Some(self.first.map_or(week, |first| first.min(week)));
            self.last = self.last.max(Some(week));
            self.summary.add(&summary);
            self.weeks += 1;
            for note in summary.notes {
                *self.weekly_notes.entry(note).or_default() += 1;
            }
        }
    }
}
