//! One cluster's week, added up.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Dialect, NotJudged, Note, SettingWaste, Totals, Unjudged, UserWeek};

const MOST_LISTED: usize = 5;

/// How many jobs ended on each day, from Monday.
pub type JobsByDay = [u64; 7];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WeekSummary {
    pub dialect: Dialect,
    pub users: u64,
    pub totals: Totals,
    pub jobs_by_day: JobsByDay,
    pub not_judged: BTreeMap<NotJudged, Unjudged>,
    /// The first few jobs that may have been measured on one node only, as `id (user)`.
    pub possibly_unmeasured: Vec<String>,
    /// The site's settings that cause waste.
    pub setting_waste: Vec<SettingWaste>,
    pub notes: BTreeSet<Note>,
}

impl WeekSummary {
    pub fn add_user(&mut self, own: &UserWeek) {
        self.users += 1;
        self.totals.add(&own.totals);
        own.not_judged.iter().for_each(|(reason, jobs)| self.add_unjudged(*reason, jobs));
        self.list(own.possibly_unmeasured.iter().map(|id| format!("{id} ({})", own.user)));

        for theirs in &own.setting_waste {
            match self.setting_like(theirs) {
                Some(ours) => {
                    ours.users += theirs.users;
                    ours.waste += theirs.waste;
                }
                None => self.setting_waste.push(theirs.clone()),
            }
        }
    }

    /// Takes in another week. The same people may be in both, so they are not added up.
    pub fn add(&mut self, other: &Self) {
        self.totals.add(&other.totals);
        other.not_judged.iter().for_each(|(reason, jobs)| self.add_unjudged(*reason, jobs));
        self.list(other.possibly_unmeasured.iter().cloned());
    }

    fn setting_like(&mut self, other: &SettingWaste) -> Option<&mut SettingWaste> {
        self.setting_waste.iter_mut().find(|known| {
            known.setting == other.setting
                && known.partition == other.partition
                && known.rule == other.rule
        })
    }

    fn add_unjudged(&mut self, reason: NotJudged, more: &Unjudged) {
        let sum = self.not_judged.entry(reason).or_default();
        sum.jobs += more.jobs;
        sum.core_hours += more.core_hours;
    }

    fn list(&mut self, jobs: impl Iterator<Item = String>) {
        let room = MOST_LISTED.saturating_sub(self.possibly_unmeasured.len());
        self.possibly_unmeasured.extend(jobs.take(room));
    }
}
