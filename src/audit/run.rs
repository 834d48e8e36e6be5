//! A job in the light of its nodes, with only the figures that can be trusted.

use crate::model::{
    Bytes, Doubt, Inventory, Job, NotJudged, Placement, Prices, Seconds, Spread, State, Totals,
};

/// What comes with a core when nothing says.
pub const ASSUMED_SHARE: Bytes = Bytes(4 << 30);
/// No process is this small, so such a peak was never sampled.
const SMALLEST_PEAK: Bytes = Bytes(64 << 10);
/// Below this many busy cores a job did next to nothing.
pub const IDLE: f64 = 0.05;

/// What is needed to look at one cluster's jobs.
#[derive(Clone, Copy)]
pub struct Lens<'a> {
    pub inventory: &'a Inventory,
    pub memory_per_core: Option<Bytes>,
    pub min_runtime: Seconds,
    pub prices: &'a Prices,
}

pub struct Run<'r, 'a> {
    pub job: &'r Job<'a>,
    pub hours: f64,
    /// Physical: two hyperthreads are one.
    pub cores: f64,
    pub threads_per_core: u32,
    pub placement: Option<Placement>,
    /// The memory that comes with one core; `None` where [`ASSUMED_SHARE`] stands in.
    pub share: Option<Bytes>,
    pub gpu_type: &'r str,
    pub not_judged: Option<NotJudged>,
    /// These three are `None` unless the run is judged.
    pub busy_cores: Option<f64>,
    pub peak: Option<Bytes>,
    pub gpu_use: Option<f64>,
    /// A peak that was seen, even in a run too short or too doubtful to judge.
    pub seen_peak: Option<Bytes>,
}

impl<'l> Lens<'l> {
    #[inline]
    pub fn look<'r, 'a>(&self, job: &'r Job<'a>) -> Run<'r, 'a>
    where
        'l: 'r,
    {
        let request = &job.request;
        let placement = self.inventory.place(job);
        let threads_per_core = match placement.map(|nodes| nodes.threads_per_core) {
            Some(known @ 1..) => known,
            _ if request.cores == 2 && job.cores_asked == Some(1) => 2,
            _ => 1,
        };
        let limited_by =
            job.address_space_peak.filter(|_| request.memory_request.limits_address_space);
        let busy = job.busy_cores();
        let measured_peak = job
            .memory_peak
            .filter(|peak| *peak >= SMALLEST_PEAK)
            .map(|peak| peak.max(limited_by.unwrap_or(peak)));
        let not_judged = self.why_not_judged(job, busy, measured_peak.is_some(), placement);
        let judged = not_judged.is_none();
        Run {
            job,
            hours: job.elapsed.hours(),
            cores: f64::from(if threads_per_core > 1 {
                request.cores.div_ceil(threads_per_core)
            } else {
                request.cores
            }),
            threads_per_core,
            placement,
            share: self.memory_per_core.or_else(|| placement?.memory_per_core()),
            gpu_type: if request.gpu_count() > 0 { self.inventory.gpu_type(job) } else { "" },
            not_judged,
            busy_cores: busy.filter(|_| judged),
            peak: measured_peak.filter(|_| judged),
            gpu_use: job.gpu_use.filter(|_| judged),
            seen_peak: measured_peak.filter(|_| not_judged != Some(NotJudged::Impossible)),
        }
    }

    #[inline]
    fn why_not_judged(
        &self,
        job: &Job,
        busy: Option<f64>,
        has_peak: bool,
        nodes: Option<Placement>,
    ) -> Option<NotJudged> {
        let cores = f64::from(job.request.cores);
        // A job can run on more cores than it was given, but not on more than its nodes have.
        let most_cores = nodes.map_or(128.0, |nodes| f64::from(nodes.cpus)).max(cores) * 2.0;
        let hides_on_other_hosts = |one_host: u32| {
            busy.is_none_or(|busy| busy <= (f64::from(one_host) * 1.05).min(cores * 0.75))
        };
        Some(match job.doubt {
            _ if job.state == State::NodeFailure => NotJudged::NodeFailure,
            Some(Doubt::Impossible) => NotJudged::Impossible,
            _ if job.elapsed < self.min_runtime => NotJudged::TooShort,
            _ if busy.is_some_and(|busy| busy > most_cores) => NotJudged::Impossible,
            Some(Doubt::ReservedUsage) => NotJudged::ReservedUsage,
            Some(Doubt::PartsMissing) => NotJudged::PartsMissing,
            _ if cores == 0.0 || (busy.is_none() && !has_peak && job.gpu_use.is_none()) => {
                NotJudged::NoUsage
            }
            _ if matches!(job.spread, Spread::Unproven { one_host } if hides_on_other_hosts(one_host)) => {
                NotJudged::PossiblyUnmeasured
            }
            _ => return None,
        })
    }
}

impl Run<'_, '_> {
    pub fn is_judged(&self) -> bool {
        self.not_judged.is_none()
    }

    pub fn distrust(&mut self, reason: NotJudged) {
        (self.not_judged, self.busy_cores, self.peak, self.gpu_use) =
            (Some(reason), None, None, None);
    }

    pub fn share_or_assumed(&self) -> Bytes {
        self.share.unwrap_or(ASSUMED_SHARE)
    }

    /// The memory that it needed, or may have: with no peak, all that it held.
    pub fn needed_memory(&self) -> Bytes {
        self.peak.or(self.job.request.memory).unwrap_or_default()
    }

    /// The least that a request spread evenly over its hosts would have had to be. Where the
    /// records do not show the split, one host is taken to have used twice its part.
    pub fn sizing_peak(&self) -> Option<Bytes> {
        let (peak, nodes) = (self.seen_peak?, f64::from(self.job.request.nodes));
        Some(match self.job.host_peak {
            _ if nodes <= 1.0 => peak,
            Some(on_one) => on_one.times(nodes).max(peak),
            None => peak.times(2.0),
        })
    }

    /// Whether it was given more cores than it asked for, beyond filling a core's threads.
    pub fn was_widened(&self) -> bool {
        let request = &self.job.request;
        let rounding = (self.threads_per_core - 1).saturating_mul(request.nodes.max(1));
        self.job.cores_asked.is_some_and(|asked| {
            asked > 0
                && request.cores
                    > asked
                        .saturating_mul(self.threads_per_core)
                        .max(asked.saturating_add(rounding))
        })
    }

    pub fn holds_whole_nodes(&self) -> Option<bool> {
        self.placement.map(|nodes| self.job.request.cores >= nodes.cpus)
    }

    #[inline]
    pub fn add_to(&self, totals: &mut Totals, prices: &Prices) {
        let request = &self.job.request;
        let core_hours = f64::from(request.cores) * self.hours;
        let gib_hours = request.memory.map_or(0.0, Bytes::gib) * self.hours;
        let gpu_hours = f64::from(request.gpu_count()) * self.hours;
        // The part of each that was used, where it is known.
        let cpu = self.busy_cores.map(|busy| (busy / self.cores).min(1.0));
        let memory =
            self.peak.zip(request.memory).map(|(peak, held)| (peak.gib() / held.gib()).min(1.0));

        totals.jobs += 1;
        totals.core_hours += core_hours;
        totals.gib_hours += gib_hours;
        totals.gpu_hours += gpu_hours;
        if self.is_judged() {
            totals.judged_jobs += 1;
            totals.judged_core_hours += core_hours;
        }
        if let Some(used) = cpu {
            totals.cpu_held_hours += self.cores * self.hours;
            totals.cpu_used_hours += self.cores * self.hours * used;
            if self.cores <= 1.0 && used < IDLE && gpu_hours == 0.0 {
                totals.idle_one_core_hours += self.hours;
            }
        }
        if let Some(used) = memory {
            totals.gib_held_hours += gib_hours;
            totals.gib_used_hours += gib_hours * used;
        }
        if let Some(used) = self.gpu_use {
            totals.gpu_held_hours += gpu_hours;
            totals.gpu_used_hours += gpu_hours * used;
        }
        let idle = |used: Option<f64>| 1.0 - used.unwrap_or(1.0);
        if let Some(cost) = prices.of_nodes(self.job) {
            // A node is needed whole if any one of its resources is.
            let gpu = if gpu_hours > 0.0 { idle(self.gpu_use) } else { 1.0 };
            totals.cost += cost;
            totals.unused_cost +=
                cost * idle(cpu).min(memory.map_or(1.0, |used| 1.0 - used)).min(gpu);
        } else {
            totals.cost += prices.of_hours(core_hours, gib_hours, gpu_hours);
            totals.unused_cost += prices.of_hours(
                core_hours * idle(cpu),
                gib_hours * idle(memory),
                gpu_hours * idle(self.gpu_use),
            );
        }
    }
}
