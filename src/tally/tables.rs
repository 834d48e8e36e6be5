//! The tables that the reading threads share.
//!
//! Any table can take any job. But a user's jobs nearly all go to the same one, so that a small
//! group is made once, and not once for each thread.

use std::hash::{BuildHasher, Hasher};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;

use super::groups::check_users;
use super::table::Table;
use crate::input::threads::lock;
use crate::model::Job;

/// What all tables may take, with the record of which runs have been read.
pub const MEMORY_BUDGET: usize = 128 << 20;
/// What that record takes for each run.
const BYTES_A_RUN: usize = 14;
/// Enough that a thread seldom finds the one that it wants in use.
const TABLES_A_THREAD: usize = 4;
/// With more, each would get too few of a block's jobs to be worth its lock.
const MOST_TABLES: usize = 32;

pub struct Tables<'a> {
    pub threads: usize,
    each: Vec<Mutex<Table<'a>>>,
    /// The bytes of each table's groups, to be read without its lock.
    weights: Vec<AtomicUsize>,
    budget: usize,
    runs: AtomicUsize,
    /// Those who have reached their own table, so that none is counted twice.
    users: AtomicUsize,
}

/// The jobs that belong in one table.
struct Part<'j, 't> {
    table: usize,
    jobs: Vec<&'j Job<'t>>,
}

impl<'a> Tables<'a> {
    /// Past `budget` bytes in all, groups move to a temporary file.
    pub fn new(threads: usize, budget: usize, new_table: impl Fn() -> Table<'a>) -> Self {
        let count = (threads * TABLES_A_THREAD).clamp(1, MOST_TABLES);
        Self {
            threads,
            each: (0..count).map(|_| Mutex::new(new_table())).collect(),
            weights: (0..count).map(|_| AtomicUsize::new(0)).collect(),
            budget,
            runs: AtomicUsize::new(0),
            users: AtomicUsize::new(0),
        }
    }

    /// Adds jobs that have ended or are running.
    pub fn add<'j, 't: 'j>(
        &self,
        jobs: impl Iterator<Item = &'j Job<'t>>,
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let mut parts = self.split_by_user(jobs);
        self.runs.fetch_add(parts.iter().map(|part| part.jobs.len()).sum(), Relaxed);

        while !parts.is_empty() {
            let (part, number, mut table) = self.next_to_add(&mut parts);
            let users_before = table.groups.users.len();
            part.jobs.iter().try_for_each(|job| table.add(job, cluster_of(job)))?;
            self.weights[number].store(table.groups.weight, Relaxed);
            if number == part.table {
                self.users.fetch_add(table.groups.users.len() - users_before, Relaxed);
            }
        }
        check_users(self.users.load(Relaxed))?;
        self.keep_to_the_budget()
    }

    /// The same for a reader that has one job at a time, which uses the first table alone.
    pub fn add_one(&self, job: &Job, cluster: &str) -> Result<()> {
        let mut table = lock(&self.each[0]);
        table.add(job, cluster)?;
        self.runs.fetch_add(1, Relaxed);
        self.weights[0].store(table.groups.weight, Relaxed);
        check_users(table.groups.users.len())?;
        drop(table);
        self.keep_to_the_budget()
    }

    fn keep_to_the_budget(&self) -> Result<()> {
        while let Some(number) = self.table_to_spill() {
            let mut table = lock(&self.each[number]);
            // Another thread may have made room in the meantime.
            if self.table_to_spill().is_some() {
                table.groups.spill()?;
                self.weights[number].store(0, Relaxed);
            }
        }
        Ok(())
    }

    /// The heaviest, if together they take too much.
    fn table_to_spill(&self) -> Option<usize> {
        let of_the_runs = self.runs.load(Relaxed) * BYTES_A_RUN;
        let room = self.budget.saturating_sub(of_the_runs).max(self.budget / 6);
        let weights = self.weights.iter().map(|weight| weight.load(Relaxed));
        let (heaviest, _) = weights.clone().enumerate().max_by_key(|(_, weight)| *weight)?;
        (weights.sum::<usize>() > room).then_some(heaviest)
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

    /// Removes a part, and gives it with a table and that table's number. It is a part whose own
    /// table is free, or else the first part with any free table, so one user with most of the jobs
    /// does not make the threads take turns. Only if all are in use does it wait.
    fn next_to_add<'j, 't>(
        &self,
        parts: &mut Vec<Part<'j, 't>>,
    ) -> (Part<'j, 't>, usize, MutexGuard<'_, Table<'a>>) {
        let own = parts.iter().map(|part| part.table).enumerate();
        let any = (0..self.each.len()).map(|number| (0, number));
        let (at, number, table) = own
            .chain(any)
            .find_map(|(at, number)| Some((at, number, self.each[number].try_lock().ok()?)))
            .unwrap_or_else(|| (0, 0, lock(&self.each[0])));
        (parts.swap_remove(at), number, table)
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
    use crate::tally::groups::MOST_USERS;
    use crate::tally::{Scheme, Tally};

    #[test]
    fn jobs_whose_table_is_in_use_go_to_another_and_still_join_their_group() -> Result<()> {
        let (scheme, inventory) = (Scheme::default(), Inventory::default());
        let calendar = Calendar::new(tz::TimeZone::utc());
        let tables = Tables::new(1, MEMORY_BUDGET, || Table::new(&scheme, &inventory, &calendar));
        let users: Vec<_> = (0..40).map(|number| format!("user{number}")).collect();
        let jobs: Vec<_> = users.iter().map(|user| Job { user, ..Job::default() }).collect();

        tables.add(jobs.iter(), |_| "tiger")?;
        let in_use: Vec<_> = tables.each[1..].iter().map(lock).collect();
        tables.add(jobs.iter(), |_| "tiger")?;
        drop(in_use);
        assert_eq!(lock(&tables.each[0]).groups.users.len(), 40);

        let tally = Tally::merge(tables, Default::default())?;
        assert_eq!(tally.users.len(), 40);
        for user in &tally.users {
            let groups = tally.groups_of(user)?.into_values().flatten();
            assert_eq!(Vec::from_iter(groups.map(|group| group.jobs())), [2]);
        }
        Ok(())
    }

    #[test]
    fn one_user_may_fill_the_whole_budget_and_no_more() -> Result<()> {
        let (scheme, inventory) = (Scheme::default(), Inventory::default());
        let calendar = Calendar::new(tz::TimeZone::utc());
        let accounts: Vec<_> = (0..1000).map(|number| number.to_string()).collect();
        let jobs: Vec<_> =
            accounts.iter().map(|account| Job { user: "ana", account, ..Job::default() }).collect();
        let bytes_kept = |budget| {
            let tables = Tables::new(8, budget, || Table::new(&scheme, &inventory, &calendar));
            tables.add(jobs.iter(), |_| "tiger")?;
            anyhow::Ok(tables.into_each().map(|table| table.groups.weight).sum::<usize>())
        };

        let needed = bytes_kept(MEMORY_BUDGET)?;
        assert!(needed > 100_000);
        assert_eq!(bytes_kept(needed + 1000 * BYTES_A_RUN)?, needed);
        assert_eq!(bytes_kept(needed)?, 0);
        Ok(())
    }

    #[test]
    fn too_many_users_stop_the_read_though_no_one_table_has_them() {
        let (scheme, inventory) = (Scheme::default(), Inventory::default());
        let calendar = Calendar::new(tz::TimeZone::utc());
        let tables = Tables::new(8, MEMORY_BUDGET, || Table::new(&scheme, &inventory, &calendar));
        let add = |user| tables.add([Job { user, ..Job::default() }].iter(), |_| "tiger");

        tables.users.store(MOST_USERS - 1, Relaxed);
        assert!(add("ana").is_ok() && add("ana").is_ok());
        assert!(add("ben").is_err_and(|error| error.to_string().contains("200000 users")));
    }
}
