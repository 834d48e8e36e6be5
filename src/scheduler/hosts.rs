//! Where a job ran, as PBS and LSF list it: slot by slot.

use std::borrow::Cow;

use crate::model::hostlist;

pub struct Hosts<'a> {
    pub list: Cow<'a, str>,
    pub count: u32,
    pub slots: u64,
    pub slots_on_first: u64,
}

impl<'a> Hosts<'a> {
    /// From each entry's host and number of slots. A host may have several entries.
    #[inline(always)]
    pub fn of(entries: impl Iterator<Item = (&'a str, u64)>) -> Self {
        let (mut first, mut previous, mut others) = ("", "", Vec::new());
        let (mut slots, mut slots_on_first) = (0u64, 0u64);
        for (host, count) in entries {
            slots = slots.saturating_add(count);
            if first.is_empty() || host == first {
                (first, slots_on_first) = (host, slots_on_first.saturating_add(count));
            } else if host != previous {
                others.push(host);
            }
            previous = host;
        }

        let (list, count) = hostlist::join(first, others);
        Self { list, count, slots, slots_on_first }
    }
}
