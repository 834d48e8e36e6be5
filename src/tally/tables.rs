//! The tables that the reading threads share.
//!
//! Any table can take any job. But a user's jobs nearly all go to the same one, so that a small
//! group is made once, and not once for each thread.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::table::Table;
use crate::input::threads::lock;
use crate::model::Job;

/// Enough that a thread seldom finds the one that it wants in use.
const TABLES_A_THREAD: usize = 4;
/// With more, each would get too few of a block's jobs to be worth its lock.
const MOST_TABLES: usize = 32;

pub struct Tables<'a> {
    pub threads: usize,
    each: Vec<Mutex<Table<'a>>>,
    runs: AtomicUsize,
}

/// The jobs that belong in one table.
struct Part<'j, 't> {
    table: usize,
    jobs: Vec<&'j Job<'t>>,
}

impl<'a> Tables<'a> {
    /// `new_table` is told how many there are.
    pub fn new(threads: usize, new_table: impl Fn(usize) -> Table<'a>) -> Self {
        let count = (threads * TABLES_A_THREAD).clamp(1, MOST_TABLES);
        let each = (0..count).map(|_| Mutex::new(new_table(count))).collect();
        Self { threads, each, runs: AtomicUsize::new(0) }
    }

    /// Adds jobs that have ended or are running.
    pub fn add<'j, 't: 'j>(
        &self,
        jobs: impl Iterator<Item = &'j Job<'t>>,
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let mut parts = self.split_by_user(jobs);
        let count = parts.iter().map(|part| part.jobs.len()).sum();
        // All tables make room for the record of runs, even if one user has most of them.
        let runs_each = (self.runs.fetch_add(count, Ordering::Relaxed) + count) / self.each.len();

        while !parts.is_empty() {
            let (at, mut table) = self.next_to_add(&parts);
            table.add(&parts.swap_remove(at).jobs, runs_each, &cluster_of)?;
        }
        Ok(())
    }

    pub(super) fn into_each(self) -> impl Iterator<Item = Table<'a>> {
        self.each
            .into_iter()
            .map(|table| table.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn split_by_user<'j, 't>(&self, jobs: impl Iterator<Item = &'j Job<'t>>) -> Vec<Part<'j, 't>> {
        let (count, (_, most)) = (self.each.len(), jobs.size_hint());
        let empty = |table| Part { table, jobs: Vec::with_capacity(2 * most.unwrap_or(0) / count) };
        let mut parts: Vec<_> = (0..count).map(empty).collect();
        for job in jobs {
            let hash = hash_of(job.user) >> 32;
            parts[((hash * count as u64) >> 32) as usize].jobs.push(job);
        }
        parts.retain(|part| !part.jobs.is_empty());
        parts
    }

    /// A part whose own table is free, or else the first part and any free table. So one user with
    /// most of the jobs does not make the threads take turns.
    fn next_to_add(&self, parts: &[Part]) -> (usize, MutexGuard<'_, Table<'a>>) {
        let own = parts.iter().map(|part| &self.each[part.table]).enumerate();
        let any = self.each.iter().map(|table| (0, table));
        own.chain(any)
            .find_map(|(at, table)| Some((at, table.try_lock().ok()?)))
            .unwrap_or_else(|| (0, lock(&self.each[0])))
    }
}

#[inline(always)]
fn hash_of(user: &str) -> u64 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    hasher.write(user.as_bytes());
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Calendar, Inventory};
    use crate::tally::{MEMORY_BUDGET, Scheme, Tally};

    #[test]
    fn jobs_whose_table_is_in_use_go_to_another_and_still_join_their_group() -> Result<()> {
        let (scheme, inventory) = (Scheme::default(), Inventory::default());
        let calendar = Calendar::new(tz::TimeZone::utc());
        let tables = Tables::new(1, |_| Table::new(&scheme, &inventory, &calendar, MEMORY_BUDGET));
        let users: Vec<_> = (0..40).map(|number| format!("user{number}")).collect();
        let jobs: Vec<_> = users.iter().map(|user| Job { user, ..Job::default() }).collect();

        tables.add(jobs.iter(), |_| "tiger")?;
        let in_use: Vec<_> = tables.each[1..].iter().map(lock).collect();
        tables.add(jobs.iter(), |_| "tiger")?;
        drop(in_use);
        assert_eq!(lock(&tables.each[0]).groups.users.len(), 40);

        let tally = Tally::merge(tables)?;
        assert_eq!(tally.users.len(), 40);
        for user in &tally.users {
            let groups = tally.groups_of(user)?.into_values().flatten();
            assert_eq!(Vec::from_iter(groups.map(|group| group.jobs())), [2]);
        }
        Ok(())
    }
}
