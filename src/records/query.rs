//! What to read.

use std::collections::BTreeSet;

use super::job_id;
use crate::model::{Job, Period, State, Timestamp};

/// Which runs to hand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Those that started and ended, once each.
    Finished,
    /// Also those still running, which are counted as skipped all the same.
    Running,
    /// Also those that are waiting or never started.
    Unfinished,
    /// Also repeats, and records of abandoned attempts.
    EveryRecord,
}

#[derive(Clone, Debug)]
pub struct Query {
    /// When runs must have ended.
    pub period: Period,
    /// Runs that ended before this are only background, and are left out of the count of records.
    pub counted_from: Timestamp,
    pub keep: Keep,
    /// Whether to parse site resources, which costs time.
    pub resources: bool,
    pub user: Option<String>,
    /// A job, or all or some parts of an array.
    pub job: Option<String>,
    /// If there are any, only these jobs, arrays and tasks, with ids as Slurm writes them.
    pub jobs: BTreeSet<String>,
    /// The runs are few, the period reaches now, and hardly any that is wanted began before both this
    /// and the period. So one question to a live scheduler will do.
    pub first_start: Option<Timestamp>,
    pub threads: usize,
}

impl Query {
    /// Every finished run of the period.
    pub fn new(period: Period, threads: usize) -> Self {
        Self {
            period,
            counted_from: 0,
            keep: Keep::Finished,
            resources: false,
            user: None,
            job: None,
            jobs: BTreeSet::new(),
            first_start: None,
            threads,
        }
    }

    pub fn wants(&self, job: &Job, raw_id: &str) -> bool {
        self.user.as_ref().is_none_or(|user| user == job.user)
            && self.job.as_ref().is_none_or(|asked| job_id::is_named(job, raw_id, asked))
            && (self.jobs.is_empty() || self.lists(&job.full_id()))
    }

    fn lists(&self, id: &str) -> bool {
        let whole = id.split(['_', '+']).next().unwrap_or(id);
        self.jobs.contains(id) || self.jobs.contains(whole)
    }

    pub fn is_for_everyone(&self) -> bool {
        self.user.is_none() && self.job.is_none() && self.jobs.is_empty()
    }

    pub fn hands_on(&self, job: &Job) -> bool {
        match self.keep {
            Keep::Finished => job.is_finished(),
            Keep::Running => job.is_finished() || job.state == State::Running,
            Keep::Unfinished | Keep::EveryRecord => true,
        }
    }
}
