//! Takes jobs to their groups, within a memory budget.

use anyhow::Result;

use super::groups::Groups;
use super::lookup::Lookup;
use super::run::Run;
use super::scheme::Scheme;
use super::stem::stem_of;
use super::warm::{warm, warm_start};
use crate::model::{Calendar, Inventory, Job, WeekFinder};

/// What all tables may take, with the record of which runs have been read.
pub const MEMORY_BUDGET: usize = 144 << 20;
/// What that record takes for each run.
const BYTES_A_RUN: usize = 14;
/// How many jobs are added between two looks at the memory budget.
const JOBS_AT_ONCE: usize = 256;
/// How many jobs each step of [`Table::add_together`] is behind the one before.
const LAG: usize = 2;
const MOST_PENDING: usize = 4 * LAG;

/// A job on its way to its group.
struct Pending<'j, 't> {
    job: Lookup<'j, 't>,
    hash: u64,
    /// `None` until it is looked up, and if there was none by then.
    group: Option<u32>,
}

pub struct Table<'a> {
    scheme: &'a Scheme,
    inventory: &'a Inventory,
    weeks: WeekFinder<'a>,
    budget: usize,
    pub(super) groups: Groups,
}

impl<'a> Table<'a> {
    /// Past `budget` bytes, its groups move to a temporary file.
    pub fn new(
        scheme: &'a Scheme,
        inventory: &'a Inventory,
        calendar: &'a Calendar,
        budget: usize,
    ) -> Self {
        let weeks = WeekFinder::new(calendar);
        Self { scheme, inventory, weeks, budget, groups: Groups::default() }
    }

    /// The record of `runs` runs is counted against its budget.
    pub(super) fn add<'j, 't>(
        &mut self,
        jobs: &[&'j Job<'t>],
        runs: usize,
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let room = self.budget.saturating_sub(runs * BYTES_A_RUN).max(self.budget / 6);
        for jobs in jobs.chunks(JOBS_AT_ONCE) {
            self.add_together(jobs, &cluster_of)?;
            if self.groups.weight > room {
                self.groups.spill()?;
            }
        }
        Ok(())
    }

    /// A group is seldom in the cache. So each step starts to fetch what the next will need, and
    /// the steps of other jobs fill the wait.
    fn add_together<'j, 't>(
        &mut self,
        jobs: &[&'j Job<'t>],
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let (mut pending, mut spare) = ([const { None }; MOST_PENDING], String::new());
        for at in 0..jobs.len() + 3 * LAG {
            let [newest, second, third, oldest] =
                [0, LAG, 2 * LAG, 3 * LAG].map(|behind| at.wrapping_sub(behind) % MOST_PENDING);

            warm_jobs_after(at, jobs);
            match jobs.get(at) {
                Some(job) => self.prepare(cluster_of(job), job, &mut spare, &mut pending[newest]),
                None => pending[newest] = None,
            }
            if let Some(job) = &mut pending[second] {
                self.look_up(job);
            }
            if let Some(Pending { job, group: Some(number), .. }) = &pending[third] {
                self.groups.pages[*number].sums.warm_for(&job.run);
            }
            if let Some(job) = &pending[oldest] {
                self.add_to_group(job, &mut spare)?;
            }
        }
        Ok(())
    }

    /// Writes it where it will stay, as it is too large to copy.
    #[inline(always)]
    fn prepare<'j, 't>(
        &mut self,
        cluster: &'j str,
        job: &'j Job<'t>,
        spare: &mut String,
        pending: &mut Option<Pending<'j, 't>>,
    ) where
        'a: 'j,
    {
        let (stem, user) = (stem_of(job, spare), job.user);
        let run = Run::of(job, self.inventory, self.scheme);
        let job = Lookup::new(cluster, run, &mut self.weeks);
        let Pending { job, hash, .. } = pending.insert(Pending { job, hash: 0, group: None });

        *hash = job.key(stem, self.scheme).into_hash(cluster, user);
        self.groups.index.warm(*hash);
        if job.run.placement.is_none() {
            self.groups.note_unknown(&job.run.job.hosts);
        }
    }

    #[inline(always)]
    fn look_up(&self, job: &mut Pending) {
        job.group = self.groups.index.find(job.hash);
        if let Some(number) = job.group {
            warm(&self.groups.pages[number]);
        }
    }

    #[inline(always)]
    fn add_to_group(
        &mut self,
        Pending { job, hash, group }: &Pending,
        spare: &mut String,
    ) -> Result<()> {
        let resource_peaks = job.resource_peaks(self.scheme);
        match group {
            Some(number) => self.groups.add_at(*number, &job.run, &resource_peaks),
            None => {
                let key = job.key(stem_of(job.run.job, spare), self.scheme);
                self.groups.add(job, *hash, key, resource_peaks)?
            }
        }
        Ok(())
    }
}

/// First a job, and a little later what it points to.
#[inline(always)]
fn warm_jobs_after(at: usize, jobs: &[&Job]) {
    if let Some(job) = jobs.get(at + 2 * LAG) {
        warm(*job);
    }
    if let Some(job) = jobs.get(at + LAG) {
        warm(&*job.request);
        warm_start(job.name.as_bytes());
        warm_start(job.hosts.as_bytes());
    }
}
