//! Takes jobs to their groups.

use anyhow::Result;

use super::groups::Groups;
use super::lookup::Lookup;
use super::run::Run;
use super::scheme::Scheme;
use super::stem::stem_of;
use super::warm::{warm, warm_start};
use crate::model::{Calendar, Inventory, Job, WeekFinder};

/// How many jobs take each step of [`Table::add`] together.
const JOBS_AT_ONCE: usize = 32;
/// How many jobs ahead of the one in hand another's fetch begins.
const LEAD: usize = 2;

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
    pub(super) groups: Groups,
}

impl<'a> Table<'a> {
    pub fn new(scheme: &'a Scheme, inventory: &'a Inventory, calendar: &'a Calendar) -> Self {
        Self { scheme, inventory, weeks: WeekFinder::new(calendar), groups: Groups::default() }
    }

    /// A group is seldom in the cache. So each step starts to fetch what the next will need, and
    /// the same step for other jobs fills the wait.
    pub(super) fn add<'j, 't>(
        &mut self,
        jobs: &[&'j Job<'t>],
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let (mut pending, mut spare) = (Vec::with_capacity(JOBS_AT_ONCE), String::new());
        for first in (0..jobs.len()).step_by(JOBS_AT_ONCE) {
            pending.clear();
            self.prepare(&jobs[first..], &cluster_of, &mut pending);
            self.hash_keys(&mut pending, &mut spare);
            self.look_up(&mut pending);
            self.add_to_groups(&pending, &mut spare)?;
        }
        Ok(())
    }

    /// Takes the first few of the jobs.
    fn prepare<'p, 'j, 't>(
        &mut self,
        jobs: &[&'j Job<'t>],
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
        pending: &mut Vec<Pending<'p, 't>>,
    ) where
        'a: 'p,
        'j: 'p,
    {
        let (inventory, scheme) = (self.inventory, self.scheme);
        pending.extend((0..jobs.len().min(JOBS_AT_ONCE)).map(
            #[inline(always)]
            |at| {
                warm_jobs_after(at, jobs);
                let run = Run::of(jobs[at], inventory, scheme);
                let job = Lookup::new(cluster_of(jobs[at]), run, &mut self.weeks);
                Pending { job, hash: 0, group: None }
            },
        ));
    }

    fn hash_keys(&mut self, pending: &mut [Pending], spare: &mut String) {
        for Pending { job, hash, .. } in pending {
            let key = job.key(stem_of(job.run.job, spare), self.scheme);
            *hash = key.into_hash(job.cluster, job.run.job.user);
            self.groups.index.warm(*hash);
            if job.run.placement.is_none() {
                self.groups.note_unknown(&job.run.job.hosts);
            }
        }
    }

    fn look_up(&self, pending: &mut [Pending]) {
        for Pending { hash, group, .. } in &mut *pending {
            *group = self.groups.index.find(*hash);
            if let Some(number) = *group {
                warm(&self.groups.pages[number]);
            }
        }
        for Pending { job, group, .. } in pending {
            if let Some(number) = *group {
                self.groups.pages[number].sums.warm_for(&job.run);
            }
        }
    }

    fn add_to_groups(&mut self, pending: &[Pending], spare: &mut String) -> Result<()> {
        for Pending { job, hash, group } in pending {
            let resource_peaks = job.resource_peaks(self.scheme);
            match group {
                Some(number) => self.groups.add_at(*number, &job.run, &resource_peaks),
                None => {
                    let key = job.key(stem_of(job.run.job, spare), self.scheme);
                    self.groups.find_or_add(job, *hash, key, resource_peaks)?
                }
            }
        }
        Ok(())
    }
}

/// First a job, and a little later what it points to.
#[inline(always)]
fn warm_jobs_after(at: usize, jobs: &[&Job]) {
    if let Some(job) = jobs.get(at + 2 * LEAD) {
        warm(*job);
    }
    if let Some(job) = jobs.get(at + LEAD) {
        warm(&*job.request);
        warm_start(job.name.as_bytes());
        warm_start(job.hosts.as_bytes());
    }
}
