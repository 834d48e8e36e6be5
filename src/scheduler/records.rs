//! The account of a read: records read equal those used plus those skipped.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::model::{named, text};

named! {
    /// Why a record gave no job. Those from `Malformed` on are faults in the input.
    Skip {
        NeverStarted = "never-started",
        NotFinished = "not-finished",
        Duplicate = "duplicate",
        ArrayParent = "array-parent",
        /// A step or parallel task whose job is not in the input.
        WithoutJob = "step-without-job",
        HalfWritten = "half-written-last-line",
        /// It stands inside another user's job, as text in a job name would.
        Forged = "inside-another-record",
        Malformed = "malformed",
        BadValue = "bad-value",
        TooLong = "too-long",
    }
}

impl Skip {
    pub fn is_unreadable(self) -> bool {
        self >= Self::Malformed
    }
}

/// Where a skipped record is, and what was wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub file: String,
    pub line: u64,
    pub reason: Skip,
    pub detail: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}: {} ({})", self.file, self.line, self.detail, self.reason)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Records {
    pub read: u64,
    pub used: u64,
    pub skipped: BTreeMap<Skip, u64>,
    /// The first few skipped records of each reason.
    pub problems: Vec<Problem>,
    /// Records met on the way that ended outside the period, or were not asked for. They are not
    /// counted as read.
    #[serde(skip)]
    pub passed_over: u64,
    /// What had to be assumed, and how to settle it.
    pub notes: BTreeSet<String>,
    /// Files that could not be read to their end.
    pub failures: Vec<String>,
}

impl Records {
    pub const PROBLEMS_PER_REASON: usize = 5;

    pub fn skip(&mut self, reason: Skip, records: u64) {
        self.read += records;
        *self.skipped.entry(reason).or_default() += records;
    }

    pub fn unreadable(&self) -> u64 {
        self.skipped.iter().filter(|(reason, _)| reason.is_unreadable()).map(|(_, n)| n).sum()
    }

    /// An unreadable record has no date, so it is weighed against every record that was met.
    pub fn unreadable_share(&self) -> f64 {
        text::ratio(self.unreadable() as f64, (self.read + self.passed_over) as f64).unwrap_or(0.0)
    }

    pub fn absorb(&mut self, other: Self) {
        self.read += other.read;
        self.used += other.used;
        self.passed_over += other.passed_over;
        for (reason, records) in other.skipped {
            *self.skipped.entry(reason).or_default() += records;
        }
        self.problems.extend(other.problems);
        self.notes.extend(other.notes);
        self.failures.extend(other.failures);
    }

    /// `240 records read, 3 skipped (2 never-started, 1 malformed)`.
    pub fn summary(&self) -> String {
        let read = format!("{} read", text::count(self.read, "record"));
        let reasons: Vec<_> = (self.skipped.iter())
            .map(|(reason, n)| format!("{} {reason}", text::amount(*n as f64)))
            .collect();
        match self.read - self.used {
            0 => read,
            n => format!("{read}, {} skipped ({})", text::amount(n as f64), reasons.join(", ")),
        }
    }
}
