//! Sharing work among threads, and taking turns where its order matters.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};

/// How often a thread gives way before it sleeps. Its turn is usually moments off, and waking
/// takes longer than that.
const TRIES_BEFORE_SLEEP: u32 = 200;

/// A panic while the lock was held is reported by [`each_on_a_thread`], so it need not stop this.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Calls `work` once for each worker, at the same time. A panic in one is an error.
pub fn each_on_a_thread<W: Send>(
    workers: &mut [W],
    work: impl Fn(&mut W) -> Result<()> + Sync,
) -> Result<()> {
    let others = workers.len().saturating_sub(1);
    let waiting = Mutex::new(workers.iter_mut());
    let outcome = Mutex::new(Ok(()));
    let take_workers = || {
        loop {
            let Some(worker) = lock(&waiting).next() else { return };
            let own = catch_unwind(AssertUnwindSafe(|| work(worker)))
                .unwrap_or_else(|_| Err(anyhow!(Panicked)));
            let mut outcome = lock(&outcome);
            if outcome.is_ok() {
                *outcome = own;
            }
        }
    };

    std::thread::scope(|scope| {
        for _ in 0..others {
            // A login node may limit a user's threads. Those that did start then do the work.
            let _ = std::thread::Builder::new().spawn_scoped(scope, take_workers);
        }
        take_workers();
    });
    outcome.into_inner().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug, thiserror::Error)]
#[error("a thread stopped on a fault in jobaudit itself; please report it, with the lines above")]
pub struct Panicked;

/// `work` on each item, on up to `threads` threads. The results are in the order of the items.
pub fn map_on_threads<T: Send, R: Send>(
    items: Vec<T>,
    threads: usize,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut done: Vec<Vec<(usize, R)>> = Vec::new();
    done.resize_with(threads.min(items.len()), Vec::new);
    let waiting = Mutex::new(items.into_iter().enumerate());
    each_on_a_thread(&mut done, |done| {
        loop {
            let Some((place, item)) = lock(&waiting).next() else { return Ok(()) };
            done.push((place, work(item)?));
        }
    })?;

    let mut all: Vec<_> = done.into_iter().flatten().collect();
    all.sort_unstable_by_key(|(place, _)| *place);
    Ok(all.into_iter().map(|(_, result)| result).collect())
}

/// A row of stages that numbered pieces of work go through in order. Each stage takes one piece at
/// a time, and different stages take different pieces at once.
pub struct Stages {
    /// The number that each stage takes next.
    next: Vec<AtomicU64>,
    sleepers: Mutex<usize>,
    moved: Condvar,
}

impl Stages {
    pub fn new(count: usize) -> Self {
        let next = (0..count).map(|_| AtomicU64::new(0)).collect();
        Self { next, sleepers: Mutex::new(0), moved: Condvar::new() }
    }

    /// Every number from 0 must be given out, once.
    pub fn turn(&self, number: u64) -> Turn<'_> {
        Turn { stages: self, number, stage: 0 }
    }

    fn wait(&self, stage: &AtomicU64, number: u64) {
        let is_due = || stage.load(Ordering::Acquire) == number;
        for _ in 0..TRIES_BEFORE_SLEEP {
            if is_due() {
                return;
            }
            std::thread::yield_now();
        }

        let mut sleepers = lock(&self.sleepers);
        *sleepers += 1;
        let woken = self.moved.wait_while(sleepers, |_| !is_due());
        *woken.unwrap_or_else(PoisonError::into_inner) -= 1;
    }

    fn advance(&self, stage: &AtomicU64) {
        stage.fetch_add(1, Ordering::Release);
        if *lock(&self.sleepers) > 0 {
            self.moved.notify_all();
        }
    }
}

/// One piece's way through the stages. Dropping it passes those that are left, so neither an error
/// nor a panic leaves a later piece waiting.
pub struct Turn<'s> {
    stages: &'s Stages,
    number: u64,
    stage: usize,
}

impl Turn<'_> {
    /// Does `step` in the next stage, after every earlier piece has been through it.
    pub fn next<T>(&mut self, step: impl FnOnce() -> T) -> T {
        let Some(stage) = self.stages.next.get(self.stage) else { return step() };
        self.stages.wait(stage, self.number);
        let outcome = step();
        self.stages.advance(stage);
        self.stage += 1;
        outcome
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        while self.stage < self.stages.next.len() {
            self.next(|| ());
        }
    }
}
