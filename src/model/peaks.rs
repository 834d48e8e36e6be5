//! What a recorded peak of memory means at a site.

use serde::{Deserialize, Serialize};

use super::{Bytes, Request, named};

/// A peak within this range of the request has filled it. The kernel lets a job pass its limit a little.
const FULL: std::ops::RangeInclusive<f64> = 0.97..=1.03;

/// How a site gathers and enforces memory. `None` is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Peaks {
    /// Files that a job read or wrote count in its peak, until they fill its request.
    pub hold_cache: Option<bool>,
    /// They are the highest of some samples, and not the kernel's own high-water mark.
    pub are_sampled: Option<bool>,
    /// The kernel kills a job that passes its request, however briefly.
    pub limit_is_enforced: Option<bool>,
}

named! {
    /// Why a peak is not simply what the work needs.
    PeakDoubt {
        /// It may be far too high.
        Cache = "cache",
        /// It may be too low, as may the next.
        StepsAddUp = "steps-add-up",
        Sampled = "sampled",
    }
}

pub fn fills(peak: Bytes, held: Bytes) -> bool {
    FULL.contains(&(peak.gib() / held.gib()))
}

impl Peaks {
    /// These, with `other` for whatever they leave open.
    pub fn or(self, other: Self) -> Self {
        Self {
            hold_cache: self.hold_cache.or(other.hold_cache),
            are_sampled: self.are_sampled.or(other.are_sampled),
            limit_is_enforced: self.limit_is_enforced.or(other.limit_is_enforced),
        }
    }

    /// Whether the peak of a run that held so much is only an upper bound. Where the site has not
    /// said, that is so of one that just fills its request, as a program's own use seldom does.
    #[inline]
    pub fn may_be_cache(self, request: &Request, peak: Bytes, held: Option<Bytes>) -> bool {
        !(request.memory_request.limits_address_space || request.peak_is_resident)
            && self.hold_cache.unwrap_or_else(|| held.is_some_and(|held| fills(peak, held)))
    }

    /// Whether a job can be killed for a spike that no peak shows.
    pub fn miss_spikes(self) -> bool {
        self.are_sampled == Some(true) && self.limit_is_enforced == Some(true)
    }

    /// Whether files in `/dev/shm` count against a job's request, and in none of its peaks.
    pub fn miss_files(self) -> bool {
        self.hold_cache == Some(false) && self.limit_is_enforced == Some(true)
    }
}
