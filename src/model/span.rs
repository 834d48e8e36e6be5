//! When some runs were submitted, and when they ended.

use serde::{Deserialize, Serialize};

use super::{Job, Timestamp};

/// In seconds since 1970. All are 0 where that is not on record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    pub first_submit: u32,
    pub last_submit: u32,
    pub last_end: u32,
}

impl Span {
    #[inline]
    pub fn of(job: &Job) -> Self {
        let narrowed = |moment: Timestamp| moment.clamp(0, u32::MAX.into()) as u32;
        let submit = narrowed(job.submit.unwrap_or(job.start));
        Self { first_submit: submit, last_submit: submit, last_end: narrowed(job.end) }
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self {
            first_submit: self.first_submit.min(other.first_submit),
            last_submit: self.last_submit.max(other.last_submit),
            last_end: self.last_end.max(other.last_end),
        }
    }

    /// Whether all of these were submitted after all of `earlier`, and some outlasted them.
    pub fn follows(self, earlier: Self) -> bool {
        self.first_submit > earlier.last_submit && self.last_end > earlier.last_end
    }
}
