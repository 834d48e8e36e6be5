//! What one run, or a group of them, held, used and cost.

use super::class::{Busy, Class};
use super::usage::{Usage, WHOLE};
use crate::model::{Prices, Request, Totals};

pub struct Measured<'a> {
    pub request: &'a Request,
    /// Physical.
    pub cores: u32,
    /// Of GPUs: less than one for a part.
    pub cards: f64,
    pub class: &'a Class,
    pub usage: &'a Usage,
    pub node_price: Option<f64>,
    /// Whether a request that only stands in for memory holds any.
    pub counts_stand_ins: bool,
}

impl Measured<'_> {
    pub fn totals(&self, prices: &Prices) -> Totals {
        let Self { request, class, usage, .. } = self;
        let hours = usage.hours();
        let holds_memory = self.counts_stand_ins || !request.memory_request.stands_in;
        let mut totals = Totals {
            jobs: usage.jobs,
            core_hours: f64::from(request.cores) * hours,
            gib_hours: if holds_memory { request.gib() * hours } else { 0.0 },
            gpu_hours: self.cards * hours,
            ..Totals::default()
        };
        if class.not_judged.is_none() {
            self.add_use(&mut totals);
        }

        if let Some(price) = self.node_price {
            totals.cost = price * hours;
            totals.unused_cost = price * usage.idle_node_seconds as f64 / WHOLE / 3600.0;
        } else {
            // A site bills the cores that it counts, hyperthreads or not.
            let idle_cores = totals.core_hours * (1.0 - totals.cpu_efficiency().unwrap_or(1.0));
            totals.cost = prices.of_hours(totals.core_hours, totals.gib_hours, totals.gpu_hours);
            totals.unused_cost =
                prices.of_hours(idle_cores, totals.idle_gib_hours(), totals.idle_gpu_hours());
        }
        totals
    }

    fn add_use(&self, totals: &mut Totals) {
        let Self { request, class, usage, .. } = self;
        totals.judged_jobs = totals.jobs;
        totals.judged_core_hours = totals.core_hours;

        if let Some(busy) = class.busy {
            totals.cpu_held_hours = f64::from(self.cores) * usage.hours();
            totals.cpu_used_hours = usage.cpu_hours().min(totals.cpu_held_hours);
            if self.cores <= 1 && busy == Busy::Idle && !request.is_a_gpu_job() {
                totals.idle_one_core_hours = usage.hours();
            }
        }
        if class.is_brief {
            return;
        }
        if class.peak_band.is_some() && totals.gib_hours > 0.0 {
            totals.gib_held_hours = totals.gib_hours;
            totals.gib_used_hours = usage.peak_gib_hours();
        }
        if class.gpu.is_sound() {
            totals.gpu_held_hours = totals.gpu_hours;
            totals.gpu_used_hours = self.cards * usage.gpu_use_hours();
        }
    }
}
