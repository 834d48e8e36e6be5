//! One user's runs that are alike in all that is asked of them.

use super::class::Busy;
use super::key::Key;
use super::run::threads_per_core;
use super::sums::Sums;
use super::totals::Measured;
use super::usage::WHOLE;
use crate::model::{Bytes, Prices, Request, Seconds, SiteFacts, State, Totals, cards_held};

#[derive(Clone, Debug)]
pub struct Group {
    pub key: Key,
    pub sums: Sums,
}

impl Group {
    pub fn request(&self) -> &Request {
        &self.key.request
    }

    pub fn state(&self) -> State {
        self.key.class.state
    }

    pub fn jobs(&self) -> u64 {
        self.sums.usage.jobs
    }

    pub fn hours(&self) -> f64 {
        self.sums.usage.hours()
    }

    pub fn longest(&self) -> Seconds {
        self.sums.usage.longest
    }

    /// Physical: two hyperthreads are one.
    pub fn cores(&self) -> u32 {
        self.request().cores.div_ceil(threads_per_core(self.request(), self.key.placement))
    }

    /// The GPUs that each run held: less than one for a part, and `None` for a part of unknown size.
    pub fn cards(&self) -> Option<f64> {
        cards_held(self.request(), self.key.placement, &self.key.gpu_type)
    }

    pub fn node_price(&self) -> Option<f64> {
        self.key.node_price.map(f64::from_bits)
    }

    pub fn is_judged(&self) -> bool {
        self.key.class.not_judged.is_none()
    }

    /// Whether its sampled figures, of memory and GPUs, can be trusted as well as its CPU time.
    pub fn is_fully_judged(&self) -> bool {
        self.is_judged() && !self.key.class.is_brief
    }

    /// `None` unless it is judged, as are the next two.
    pub fn busy(&self) -> Option<Busy> {
        self.key.class.busy.filter(|_| self.is_judged())
    }

    /// The highest average of any of its runs.
    pub fn most_busy_cores(&self) -> Option<f64> {
        self.busy().map(|_| f64::from(self.sums.usage.most_busy_millicores) / 1000.0)
    }

    /// The same, and also for parallel runs that are too brief to be judged: their CPU time is exact.
    pub fn load(&self) -> Option<f64> {
        let busy = f64::from(self.sums.usage.most_busy_millicores) / 1000.0;
        let is_parallel = self.key.class.busy.is_some() && busy >= 2.0;
        self.most_busy_cores().or(is_parallel.then_some(busy))
    }

    pub fn least_busy_cores(&self) -> Option<f64> {
        self.busy().map(|_| f64::from(self.sums.usage.least_busy_millicores) / 1000.0)
    }

    /// The largest that was seen, even if it is not judged.
    pub fn peak(&self) -> Option<Bytes> {
        self.key.class.peak_band.map(|_| self.sums.usage.peak)
    }

    /// The highest of any of its runs, from 0 to 1. `None` unless it is fully judged.
    pub fn most_gpu_use(&self) -> Option<f64> {
        let is_read = self.is_fully_judged() && self.key.class.gpu.is_sound();
        is_read.then(|| f64::from(self.sums.usage.most_gpu_use) / WHOLE)
    }

    /// As if the same work had been done on fewer GPUs, each with `load` times as much of it.
    pub fn concentrate_gpu_use(&mut self, load: f64) {
        let usage = &mut self.sums.usage;
        usage.gpu_use_seconds =
            (usage.gpu_use_seconds as f64 * load).min(usage.seconds as f64 * WHOLE) as u64;
        usage.most_gpu_use = (f64::from(usage.most_gpu_use) * load).min(WHOLE) as u32;
        self.key.class.idle_gpus = 0;
    }

    pub fn totals(&self, prices: &Prices, site: &SiteFacts) -> Totals {
        let measured = Measured {
            request: self.request(),
            cores: self.cores(),
            cards: self.cards().unwrap_or(0.0),
            class: &self.key.class,
            usage: &self.sums.usage,
            node_price: self.node_price(),
            counts_stand_ins: site.seen.stand_ins_reserve(),
        };
        measured.totals(prices)
    }
}
