//! Where a job ran, as PBS and LSF list it: slot by slot.

use std::borrow::Cow;

use crate::model::{Bytes, Inventory, Job, Request, Seconds, Spread, State, hostlist};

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

    /// For a job of which only the first host may have been measured.
    pub fn unproven_spread(&self, request: &Request) -> Spread {
        let even = request.cores.div_ceil(request.node_count());
        let on_first = self.slots_on_first.min(request.cores.into()) as u32;
        Spread::Unproven { one_host: even.max(on_first) }
    }
}

/// A parallel job that ends well, having run for long with next to no CPU time or memory, had its
/// processes started where the scheduler's daemon cannot see them.
#[inline(always)]
pub fn doubt_if_unseen(job: &mut Job) {
    const LEAST_BUSY: f64 = 0.002;
    const LEAST_PEAK: Bytes = Bytes(100 << 20);
    if job.memory_peak < Some(LEAST_PEAK)
        && job.state == State::Completed
        && job.request.cores > 1
        && job.elapsed >= Seconds::HOUR
        && job.busy_cores().is_some_and(|busy| busy < LEAST_BUSY)
    {
        job.spread = Spread::Unproven { one_host: job.request.cores };
    }
}

/// A job that asked to have its hosts to itself holds all their cores.
pub fn hold_whole_hosts(job: &mut Job, inventory: &Inventory) {
    if let Some(nodes) = inventory.place(job).filter(|nodes| nodes.cpus >= job.request.cores) {
        let request = &mut *job.request;
        (request.cores_asked, request.cores) = (Some(request.cores), nodes.cpus);
    }
}
