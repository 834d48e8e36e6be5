//! One line of the accounting file, in either spelling.

use crate::model::Timestamp;

/// All but the job's name, which JSON may have had to spell otherwise.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub queue: &'a str,
    pub host: &'a str,
    pub owner: &'a str,
    pub number: &'a str,
    pub task: &'a str,
    /// `task` as a number.
    pub index: Option<u64>,
    /// Its project, or else its account, or else its owner's group.
    pub account: &'a str,
    pub parallel_env: &'a str,
    /// Empty in a job's own row.
    pub parallel_task: &'a str,
    pub category: &'a str,
    pub submit: Timestamp,
    pub start: Timestamp,
    pub end: Timestamp,
    pub failed: u64,
    pub exit_status: u64,
    pub slots: u32,
    pub wall: f64,
    /// Over all processes. A usage figure that is no number is -1 here.
    pub cpu: f64,
    /// From rusage, which loses the children of a killed job.
    pub process_cpu: f64,
    /// Of the largest process, in bytes.
    pub process_rss: f64,
    pub maxvmem: f64,
    /// Only Univa and Open Cluster Scheduler have it.
    pub maxrss: Option<f64>,
}

/// Seconds, milliseconds and microseconds are told apart by their size.
#[inline(always)]
pub fn seconds(stamp: u64) -> Timestamp {
    (match stamp {
        ..100_000_000_000 => stamp,
        100_000_000_000..100_000_000_000_000 => stamp / 1000,
        _ => stamp / 1_000_000,
    }) as Timestamp
}

/// Whether it is something other than what stands for nothing.
#[inline(always)]
pub fn is_named(name: &[u8]) -> bool {
    name != b"NONE" && name != b"sge" && !name.is_empty()
}
