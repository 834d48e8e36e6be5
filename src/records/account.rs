//! The account of a read: records read equal those used plus those skipped.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};

use serde::{Deserialize, Serialize};

use crate::model::{JobsByDay, Note, Week, named, text};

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
    pub notes: BTreeSet<Note>,
    /// Files that could not be read to their end.
    pub failures: Vec<String>,
    #[serde(skip)]
    pub by_week: BTreeMap<Week, WeekRecords>,
    /// Those in files with no readable record, which could be of any week.
    #[serde(skip)]
    pub unreadable_in_no_week: u64,
}

/// These count jobs, however many rows each has.
#[derive(Clone, Copy, Debug, Default)]
pub struct WeekRecords {
    pub readable: u64,
    pub unreadable: u64,
    pub jobs_by_day: JobsByDay,
}

impl Records {
    pub const PROBLEMS_PER_REASON: usize = 5;

    pub fn skip(&mut self, reason: Skip, records: u64) {
        if records > 0 {
            self.read += records;
            *self.skipped.entry(reason).or_default() += records;
        }
    }

    #[inline]
    pub(super) fn in_week(&mut self, week: Week) -> &mut WeekRecords {
        self.by_week.entry(week).or_default()
    }

    /// Fails unless every file was read, for callers that must not act on part of a week.
    pub fn whole(self) -> Result<Self> {
        if self.failures.is_empty() { Ok(self) } else { bail!("{}", self.failures.join("\n")) }
    }

    pub fn unreadable(&self) -> u64 {
        self.skipped.iter().filter(|(reason, _)| reason.is_unreadable()).map(|(_, n)| n).sum()
    }

    /// The part of the jobs of these weeks that could not be read.
    pub fn unreadable_share(&self, first: Week, last: Week) -> f64 {
        let (mut readable, mut unreadable) = (0, self.unreadable_in_no_week);
        for (_, week) in self.by_week.range(first..=last) {
            readable += week.readable;
            unreadable += week.unreadable;
        }
        text::ratio(unreadable as f64, (readable + unreadable) as f64).unwrap_or(0.0)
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
        self.unreadable_in_no_week += other.unreadable_in_no_week;
        for (week, theirs) in other.by_week {
            let ours = self.in_week(week);
            ours.readable += theirs.readable;
            ours.unreadable += theirs.unreadable;
            ours.jobs_by_day
                .iter_mut()
                .zip(theirs.jobs_by_day)
                .for_each(|(sum, more)| *sum += more);
        }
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
