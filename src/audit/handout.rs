//! How a site hands out cores.

use super::context::Context;
use super::family::Family;
use crate::tally::Busy;

#[derive(Clone, Copy)]
pub struct Handout {
    /// A job gets one part in this many of each core's time.
    pub jobs_per_core: f64,
    /// Cores come in lots of this many.
    pub lot: u32,
    /// It takes no job with fewer.
    pub fewest: u32,
}

impl Handout {
    pub const ONE_BY_ONE: Self = Self { jobs_per_core: 1.0, lot: 1, fewest: 1 };

    pub fn at_site(family: &Family, context: &Context) -> Self {
        let on_a_node = family.cores() / family.request.node_count();
        Self {
            jobs_per_core: context.limits.jobs_per_core.unwrap_or(1).into(),
            lot: if context.gives_whole_nodes(family) { on_a_node.max(1) } else { 1 },
            fewest: context.limits.fewest_cores.unwrap_or(1).div_ceil(family.threads_per_core()),
        }
    }

    pub fn is_one_by_one(self) -> bool {
        self.jobs_per_core == 1.0 && self.lot == 1 && self.fewest <= 1
    }

    /// The cores to hold for so many busy ones, and `at_least` so many.
    pub fn cores_for(self, busy: f64, at_least: u32) -> u32 {
        let busy = busy * self.jobs_per_core;
        let for_work = if Busy::of(busy) <= Busy::One { 1 } else { (busy - 1e-6).ceil() as u32 };
        for_work.max(at_least).max(self.fewest).div_ceil(self.lot).saturating_mul(self.lot)
    }
}
