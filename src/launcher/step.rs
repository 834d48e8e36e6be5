//! One unit's edit, and the spellings that launchers share.

use crate::model::{Bytes, Edit, Request, StepBounds, lower};

/// Pipelines give up long before this.
const MOST_ATTEMPTS: u64 = 10;

#[derive(Clone)]
pub struct Step<'a> {
    /// `None` if the records do not show it.
    pub unit: Option<&'a str>,
    /// That of one of its jobs.
    pub job_name: &'a str,
    pub request: &'a Request,
    pub edit: Edit,
    pub bounds: StepBounds,
    /// Runs that failed were tried again with a larger request.
    pub is_retried: bool,
    /// What it held and used, for a comment in a setting that covers several.
    pub note: Option<String>,
}

/// A tight figure is followed by what the step had, and then by twice that.
pub(super) const RETRIES: u32 = 2;

impl<'a> Step<'a> {
    pub fn new(
        unit: Option<&'a str>,
        job_name: &'a str,
        request: &'a Request,
        edit: Edit,
        bounds: StepBounds,
    ) -> Self {
        let (is_retried, note) = Default::default();
        Self { unit, job_name, request, edit, bounds, is_retried, note }
    }
    pub fn after(&self) -> Request {
        self.edit.applied_to(self.request)
    }

    /// Its unit, if that is a plain identifier. It comes from the user's text, and ends up in code.
    pub(super) fn identifier(&self) -> Option<&str> {
        self.unit.filter(|unit| is_identifier(unit))
    }

    /// Whether it is one process on one node, and only its cores, memory or time change.
    pub(super) fn is_simple(&self) -> bool {
        let edit = &self.edit;
        self.request.node_count() == 1
            && self.request.rank_count() == 1
            && !edit.changes_gpus()
            && edit.resource.is_none()
    }

    pub(super) fn minutes(&self) -> Option<u32> {
        self.edit.time_limit.map(|limit| limit.0.div_ceil(60))
    }

    pub(super) fn minutes_by_attempt(&self) -> Option<Growth> {
        let most = self.bounds.longest_time_limit.map(|limit| (limit.0 / 60).into());
        Some(Growth::of(self.minutes()?.into(), most))
    }

    /// In MiB, for the whole job or for each of the parts that its memory is written for.
    pub(super) fn memory_by_attempt(&self, for_each_part: bool) -> Option<Growth> {
        Some(self.growing_from(self.edit.memory?, for_each_part))
    }

    /// The same for the attempts after a tight figure, counted from the second.
    pub(super) fn memory_by_retry(&self, for_each_part: bool) -> Option<Growth> {
        Some(self.growing_from(self.edit.memory_on_retry?, for_each_part))
    }

    fn growing_from(&self, total: Bytes, for_each_part: bool) -> Growth {
        let parts = u64::from(if for_each_part { self.after().memory_parts().max(1) } else { 1 });
        let most = self.bounds.most_memory.map(|most| most.0 / Bytes::MIB.0 / parts);
        Growth::of(mib(Bytes(total.0.div_ceil(parts))), most)
    }

    /// Takes in the edit of another request of the same unit. The larger figure holds both.
    pub fn absorb(&mut self, other: &Self) {
        let (ours, theirs) = (&mut self.edit, &other.edit);
        ours.cores = ours.cores.max(theirs.cores);
        ours.memory = ours.memory.max(theirs.memory);
        let on_retry = ours.memory_on_retry.max(theirs.memory_on_retry);
        ours.memory_on_retry = on_retry.and(on_retry.max(ours.memory));
        ours.time_limit = ours.time_limit.max(theirs.time_limit);
        ours.bundle = ours.bundle.take().or_else(|| theirs.bundle.clone());
        self.is_retried |= other.is_retried;

        let (ours, theirs) = (&mut self.bounds, &other.bounds);
        ours.longest_time_limit = lower(ours.longest_time_limit, theirs.longest_time_limit);
        ours.most_memory = lower(ours.most_memory, theirs.most_memory);
    }
}

/// How a figure grows as a task is tried again, within what the site allows.
#[derive(Clone, Copy)]
pub enum Growth {
    Fixed(u64),
    /// It is multiplied by the attempt.
    Free(u64),
    Capped {
        first: u64,
        most: u64,
    },
}

impl Growth {
    fn of(first: u64, most: Option<u64>) -> Self {
        match most {
            Some(most) if most <= first => Self::Fixed(first),
            Some(most) if most < first.saturating_mul(MOST_ATTEMPTS) => {
                Self::Capped { first, most }
            }
            _ => Self::Free(first),
        }
    }

    pub fn first(self) -> u64 {
        let (Self::Fixed(first) | Self::Free(first) | Self::Capped { first, .. }) = self;
        first
    }
}

pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// Rounded up.
pub fn mib(amount: Bytes) -> u64 {
    amount.0.div_ceil(Bytes::MIB.0)
}

/// In whole GiB where it is so, or else in MiB, with the word for that unit.
pub fn sized(amount: Bytes, [mega, giga]: [&str; 2]) -> (u64, &str) {
    match mib(amount) {
        mib if mib.is_multiple_of(1024) => (mib / 1024, giga),
        mib => (mib, mega),
    }
}
