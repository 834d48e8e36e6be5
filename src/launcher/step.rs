//! One unit's edit, and the spellings that launchers share.

use crate::model::{Bytes, Edit, Request};

#[derive(Clone)]
pub struct Step<'a> {
    /// `None` if the records do not show it.
    pub unit: Option<&'a str>,
    pub request: &'a Request,
    pub edit: Edit,
    /// Runs that failed were tried again with a larger request.
    pub is_retried: bool,
    /// What it held and used, for a comment in a setting that covers several.
    pub note: Option<String>,
}

impl Step<'_> {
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

    /// Takes in the edit of another request of the same unit. The larger figure holds both.
    pub fn absorb(&mut self, other: &Self) {
        let (ours, theirs) = (&mut self.edit, &other.edit);
        ours.cores = ours.cores.max(theirs.cores);
        ours.memory = ours.memory.max(theirs.memory);
        ours.time_limit = ours.time_limit.max(theirs.time_limit);
        ours.bundle = ours.bundle.take().or_else(|| theirs.bundle.clone());
        self.is_retried |= other.is_retried;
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
