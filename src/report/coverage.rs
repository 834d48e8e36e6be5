//! Which weeks of each cluster are on record, so that what was not read never passes for no use.

use std::collections::BTreeMap;

use anyhow::Result;

use super::book::phrases::{Outlook, Phrase, Remark};
use super::words::listed;
use crate::model::text::count;
use crate::model::{Case, Dialect, Stage, Week};
use crate::store::{Store, WeekRow, WeekStatus};

const MOST_WEEKS_NAMED: usize = 3;

#[derive(Clone, Default)]
pub struct Coverage {
    /// From each cluster's first week to the last that a run tried to read, so that a new or a retired
    /// cluster leaves no gap. `None` is a week that is not on record.
    clusters: BTreeMap<String, BTreeMap<Week, Option<WeekStatus>>>,
    pub schedulers: BTreeMap<String, Dialect>,
}

/// Each cluster's scheduler, as its newest jobs show it.
pub fn schedulers(weeks: &[WeekRow]) -> BTreeMap<String, Dialect> {
    let with_jobs = weeks.iter().filter(|row| row.summary.totals.jobs > 0);
    with_jobs.map(|row| (row.cluster.clone(), row.summary.dialect)).collect()
}

fn is_known(status: Option<WeekStatus>) -> bool {
    status.is_some_and(WeekStatus::counts)
}

impl Coverage {
    pub fn of(store: &Store) -> Result<Self> {
        let recorded = store.weeks()?;
        let mut clusters = BTreeMap::<String, BTreeMap<_, _>>::new();
        for unread in store.unread()? {
            clusters.entry(unread.cluster).or_default().insert(unread.week, None);
        }
        for row in &recorded {
            clusters.entry(row.cluster.clone()).or_default().insert(row.week, Some(row.status));
        }

        for weeks in clusters.values_mut() {
            let (Some(&first), Some(&last)) = (weeks.keys().next(), weeks.keys().next_back())
            else {
                continue;
            };
            for week in first.through(last) {
                weeks.entry(week).or_insert(None);
            }
        }
        Ok(Self { clusters, schedulers: schedulers(&recorded) })
    }

    /// As far as it bears on someone who uses just these clusters.
    pub fn narrowed_to(&self, clusters: &[String]) -> Self {
        let mut narrowed = self.clone();
        narrowed.clusters.retain(|name, _| clusters.contains(name));
        narrowed
    }

    pub fn has_several_clusters(&self) -> bool {
        self.clusters.len() > 1
    }

    /// The clusters of which nothing is known in a week.
    pub fn missing_in(&self, week: Week) -> Vec<&str> {
        let lacks_it = |weeks: &BTreeMap<_, _>| weeks.get(&week).is_some_and(|own| !is_known(*own));
        self.clusters.iter().filter(|(_, weeks)| lacks_it(weeks)).map(|(name, _)| &**name).collect()
    }

    /// Whether every cluster that was in use then has all of it on record.
    pub fn is_whole(&self, week: Week) -> bool {
        let mut statuses = self.clusters.values().filter_map(|weeks| weeks.get(&week)).peekable();
        statuses.peek().is_some() && statuses.all(|status| *status == Some(WeekStatus::Complete))
    }

    /// A sentence to go with figures for these weeks. Empty if none of them is missing.
    pub fn caution(&self, first: Week, last: Week) -> String {
        let mut gaps = Vec::new();
        for (cluster, weeks) in &self.clusters {
            let own = weeks.iter().filter(|(week, _)| (first..=last).contains(*week));
            let missing = own.filter(|(_, status)| !is_known(**status));
            let missing: Vec<_> = missing.map(|(week, _)| week.to_string()).collect();
            match missing.len() {
                0 => {}
                1..=MOST_WEEKS_NAMED => gaps.push(format!("{cluster} in {}", listed(&missing))),
                weeks => gaps.push(format!("{cluster} in {}", count(weeks, "week"))),
            }
        }
        if gaps.is_empty() {
            return String::new();
        }
        Remark::RecordsMissing.phrase_with(&[("gaps", &gaps.join(", and for "))])
    }

    /// Where a case stands. Only a week that was read in full shows that someone was quiet.
    pub fn outlook(&self, case: &Case) -> String {
        let weeks = self.clusters.get(&case.cluster).into_iter().flatten();
        let since: Vec<_> = weeks.filter(|(week, _)| **week > case.last_active).collect();
        let quiet = since.iter().filter(|(_, own)| **own == Some(WeekStatus::Complete)).count();
        let unknown = since.iter().rev().take_while(|(_, own)| !is_known(**own)).count();

        let outlook = match case.stage {
            Stage::Resolved => Outlook::Improved,
            Stage::Lapsed => Outlook::Stopped,
            Stage::Closed => Outlook::Closed,
            Stage::Escalated => Outlook::Escalated,
            _ if unknown > 0 => Outlook::NoRecords,
            _ if quiet > 0 => Outlook::Quiet,
            _ if case.clean_weeks > 0 => Outlook::CleanWeek,
            _ if case.last_counted == case.last_message => Outlook::JustWrittenTo,
            _ => Outlook::StillFlagged,
        };

        let weeks = count(if unknown > 0 { unknown } else { quiet }, "week");
        let state = outlook.phrase_with(&[("weeks", &weeks)]);
        if case.relapse { format!("relapsed; {state}") } else { state }
    }
}
