//! Takes jobs to their groups.

use anyhow::Result;

use super::groups::Groups;
use super::lookup::Lookup;
use super::run::Run;
use super::scheme::Scheme;
use super::stem::stem_of;
use crate::model::{Calendar, Inventory, Job, WeekFinder};

pub struct Table<'a> {
    scheme: &'a Scheme,
    inventory: &'a Inventory,
    calendar: &'a Calendar,
    weeks: WeekFinder<'a>,
    /// Where a job's stem is written, and its label.
    stem: String,
    label: String,
    pub(super) groups: Groups,
}

impl<'a> Table<'a> {
    pub fn new(scheme: &'a Scheme, inventory: &'a Inventory, calendar: &'a Calendar) -> Self {
        let (stem, label, groups) = Default::default();
        Self { scheme, inventory, calendar, weeks: WeekFinder::new(calendar), stem, label, groups }
    }

    #[inline]
    pub(super) fn add(&mut self, job: &Job, cluster: &str) -> Result<()> {
        let run = Run::of(job, self.inventory, self.scheme);
        if run.placement.is_none() {
            self.groups.note_unknown(&job.hosts);
        }
        let label = match &self.scheme.label {
            Some(label) => label.of(job, cluster, self.calendar, &mut self.label),
            None => "",
        };
        let morning = self.scheme.by_morning.then(|| self.calendar.morning_before(job.end).next());

        let lookup = Lookup::new(cluster, run, &mut self.weeks);
        let key = lookup.key(stem_of(job, &mut self.stem), label, morning, self.scheme);
        self.groups.add(&lookup, key, lookup.resource_peaks(self.scheme))
    }
}
