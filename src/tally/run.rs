//! A job in the light of its nodes, with only the figures that can be trusted.

use super::class::{Busy, Class, GpuReading, band};
use super::scheme::Scheme;
use super::totals::Measured;
use super::usage::{Usage, WHOLE};
use crate::model::gpu::slice_part;
use crate::model::{
    Bytes, Doubt, Exit, Inventory, Job, NotJudged, Placement, Prices, Request, Span, Spread, State,
    Totals, cards_held, fills,
};

/// No process is this small, so such a peak was never sampled.
const SMALLEST_PEAK: Bytes = Bytes(64 << 10);
/// What a node of unknown size may have.
const MOST_CORES_OF_A_NODE: u32 = 128;
/// A run with no length, whose end is this long after its start, had its length lost.
const LONGEST_PROLOGUE: i64 = 360;

/// A run that failed with this part of its memory in use is taken to have run out.
const NEARLY_ALL: f64 = 0.97;
/// How the kernel's killer ends a script, and a program that the script was waiting for.
const KILLED: [Exit; 2] = [Exit::Signal(9), Exit::Code(137)];

pub struct Run<'r, 'a> {
    pub job: &'r Job<'a>,
    pub placement: Option<Placement>,
    /// The model of its GPUs, as recorded or else as its nodes have it.
    pub gpu_type: &'r str,
    /// Physical: two hyperthreads are one.
    pub cores: u32,
    pub class: Class,
    pub usage: Usage,
    /// For all its nodes for an hour, if they are priced whole.
    pub node_price: Option<f64>,
}

/// How many of a request's cores make one physical core.
#[inline]
pub fn threads_per_core(request: &Request, placement: Option<Placement>) -> u32 {
    match placement.map(|nodes| nodes.threads_per_core) {
        Some(known @ 1..) => known,
        _ if request.cores == 2 && request.cores_asked == Some(1) => 2,
        _ => 1,
    }
}

impl<'r, 'a> Run<'r, 'a> {
    #[inline(always)]
    pub fn of(job: &'r Job<'a>, inventory: &'r Inventory, scheme: &Scheme) -> Self {
        let placement = inventory.place(job);
        let cores = match threads_per_core(&job.request, placement) {
            1 => job.request.cores,
            threads => job.request.cores.div_ceil(threads),
        };
        let shows_its_work = |busy: &f64| !job.cpu_may_be_lost || Busy::of(*busy) > Busy::UnderHalf;
        let (busy, peak) = (job.busy_cores().filter(shows_its_work), peak_of(job));
        let gpu_type = if job.request.gpu_count() > 0 { inventory.gpu_type(job) } else { "" };

        let doubt = doubt_about(job, busy, peak.is_some(), placement);
        let is_short = job.elapsed < scheme.min_runtime;
        let is_plainly_broken = job.state == State::NodeFailure
            || matches!(
                job.doubt,
                Some(Doubt::Impossible | Doubt::StepOutOfMemory | Doubt::MayBeForged)
            );
        let not_judged =
            if is_short && !is_plainly_broken { Some(NotJudged::TooShort) } else { doubt };
        let is_brief =
            is_short && job.elapsed >= scheme.min_cpu_runtime && doubt.is_none() && busy.is_some();

        let busy = busy.filter(|_| not_judged.is_none() || is_brief);
        let peak = peak.filter(|_| not_judged != Some(NotJudged::Impossible));
        let held = job.request.memory.unwrap_or_default();
        let is_full_of_cache = peak.is_some_and(|peak| {
            fills(peak, held) && inventory.peaks.may_be_cache(&job.request, peak, Some(held))
        });
        let class = Class {
            state: job.state,
            not_judged,
            is_brief,
            length: scheme.length_edges.iter().filter(|edge| job.elapsed >= **edge).count() as u8,
            lost_its_length: job.elapsed.0 == 0 && job.end - job.start > LONGEST_PROLOGUE,
            busy: busy.map(Busy::of),
            busy_band: busy.map_or(0, |busy| band(busy.max(1.0), cores.into())),
            has_cpu_time: job.cpu_seconds.is_some(),
            peak_band: peak.map(|peak| band(peak.gib(), held.gib())),
            is_full_of_cache,
            ran_out_of_memory: ran_out_of_memory(job, peak, is_full_of_cache),
            has_address_space: job.address_space_peak.is_some(),
            gpu: match job.gpu_use {
                None if job.gpu_use_is_disputed => GpuReading::Disputed,
                None => GpuReading::None,
                Some(used) if used * WHOLE >= 0.5 => GpuReading::AboveZero,
                Some(_) if cannot_report(job, gpu_type, placement) => GpuReading::None,
                Some(_) => GpuReading::Zero,
            },
            idle_gpus: job.idle_gpus.min(u8::MAX.into()) as u8,
            has_gpu_memory: job.gpu_memory_peak.is_some(),
        };

        let node_price = scheme.prices.of_nodes(job);
        let mut usage = usage_of(job, cores, busy, peak);
        if node_price.is_some() {
            let so_far = Self { job, placement, gpu_type, cores, class, usage, node_price };
            usage.idle_node_seconds = whole(so_far.idle_part_of_nodes() * WHOLE) * usage.seconds;
        }
        Self { job, placement, gpu_type, cores, class, usage, node_price }
    }

    /// A peak that was seen, even in a run too short or too doubtful to judge.
    pub fn seen_peak(&self) -> Option<Bytes> {
        self.class.peak_band.map(|_| self.usage.peak)
    }

    pub fn has_hyperthreads(&self) -> bool {
        threads_per_core(&self.job.request, self.placement) > 1
    }

    pub fn totals(&self, prices: &Prices) -> Totals {
        self.measured().totals(prices)
    }

    fn measured(&self) -> Measured<'_> {
        Measured {
            request: &self.job.request,
            cores: self.cores,
            cards: cards_held(&self.job.request, self.placement, self.gpu_type).unwrap_or(0.0),
            class: &self.class,
            usage: &self.usage,
            node_price: self.node_price,
            counts_stand_ins: false,
        }
    }

    /// A node is needed whole if any one of its resources is.
    #[cold]
    fn idle_part_of_nodes(&self) -> f64 {
        let totals = self.measured().totals(&Prices::default());
        let gpu = if totals.gpu_hours > 0.0 { totals.gpu_efficiency().unwrap_or(1.0) } else { 0.0 };
        let used =
            totals.cpu_efficiency().unwrap_or(1.0).max(totals.memory_efficiency().unwrap_or(0.0));
        1.0 - used.max(gpu)
    }
}

/// A run whose child was killed, or whose allocation was refused, is recorded as failed. But cache
/// fills the request of a run that fails for any other reason too.
#[inline]
fn ran_out_of_memory(job: &Job, peak: Option<Bytes>, is_full_of_cache: bool) -> bool {
    if job.state != State::Failed || job.doubt == Some(Doubt::StepOutOfMemory) {
        return job.state == State::OutOfMemory;
    }
    let was_full = job.request.memory.is_some_and(|held| peak >= Some(held.times(NEARLY_ALL)));
    was_full && (!is_full_of_cache || job.exit.is_some_and(|exit| KILLED.contains(&exit)))
}

/// A MIG slice always reads zero, except to a monitor that has a reading for each device.
fn cannot_report(job: &Job, gpu_type: &str, nodes: Option<Placement>) -> bool {
    let may_be_a_slice = job.gpu_type.is_empty() && nodes.is_some_and(|on| on.has_slices);
    (may_be_a_slice || slice_part(gpu_type).is_some()) && job.idle_gpus == 0
}

/// Rounded. Going through `i64` is one instruction, and no figure here is negative.
#[inline(always)]
fn whole(amount: f64) -> u64 {
    ((amount + 0.5) as i64).max(0) as u64
}

#[inline]
fn usage_of(job: &Job, cores: u32, busy: Option<f64>, peak: Option<Bytes>) -> Usage {
    let seconds = u64::from(job.elapsed.0);
    let all_cores = f64::from(cores) * job.elapsed.as_f64();
    let millicores = whole(busy.unwrap_or(0.0) * 1000.0).min(u32::MAX.into()) as u32;
    let needed_cores = if millicores <= 1050 { 1 } else { millicores.div_ceil(1000) };

    let peak = peak.unwrap_or_default();
    let peak_held = peak.min(job.request.memory.unwrap_or_default());
    let gpu_use = whole(job.gpu_use.unwrap_or(0.0) * WHOLE);
    Usage {
        jobs: 1,
        seconds,
        longest: job.elapsed,
        span: Span::of(job),
        cpu_milliseconds: whole(job.cpu_seconds.unwrap_or(0.0).min(all_cores) * 1000.0),
        needed_core_seconds: u64::from(needed_cores) * seconds,
        least_busy_millicores: millicores,
        most_busy_millicores: millicores,
        peak_kib_seconds: (peak_held.0 >> 10).saturating_mul(seconds),
        least_peak: peak,
        peak,
        even_peak: even_peak(job, peak),
        peak_with_files: job.memory_with_files.unwrap_or_default(),
        resident_peak: job.resident_peak.unwrap_or_default(),
        gpu_spin_seconds: job.gpu_spin.0.into(),
        gpu_use_seconds: gpu_use.saturating_mul(seconds),
        most_gpu_use: gpu_use as u32,
        idle_node_seconds: 0,
        gpu_memory_peak: job.gpu_memory_peak.unwrap_or_default(),
        gpu_memory_in_all: job.gpu_memory_in_all.unwrap_or_default(),
    }
}

/// The most that it needed of whatever its request limits.
#[inline]
fn peak_of(job: &Job) -> Option<Bytes> {
    let resident = job.memory_peak.filter(|peak| *peak >= SMALLEST_PEAK)?;
    let mapped = job.address_space_peak.filter(|_| job.request.memory_request.limits_address_space);
    Some(resident.max(mapped.unwrap_or_default()))
}

/// Where the records do not show the split, one host is taken to have used twice its part.
#[inline]
fn even_peak(job: &Job, peak: Bytes) -> Bytes {
    let spread = match job.host_peak {
        _ if job.request.nodes <= 1 || peak.0 == 0 => peak,
        Some(on_one) => on_one.times(job.request.nodes.into()).max(peak),
        None => peak.times(2.0),
    };
    match job.memory_with_files {
        Some(with_files) if peak.0 > 0 => spread.times(with_files.gib() / peak.gib()),
        _ => spread,
    }
}

/// Why its usage cannot be trusted, however long it ran.
#[inline]
fn doubt_about(
    job: &Job,
    busy: Option<f64>,
    has_peak: bool,
    nodes: Option<Placement>,
) -> Option<NotJudged> {
    let cores = f64::from(job.request.cores);
    // A job can run on more cores than it was given, but not on more than its nodes have.
    let most_cores =
        f64::from(nodes.map_or(MOST_CORES_OF_A_NODE, |nodes| nodes.cpus)).max(cores) * 2.0;
    let has_usage = busy.is_some() || has_peak || job.gpu_use.is_some();
    let may_hide_on_other_hosts = match job.spread {
        Spread::Measured => false,
        Spread::Unproven { one_host } => {
            busy.is_none_or(|busy| busy <= (f64::from(one_host) * 1.05).min(cores * 0.75))
        }
    };

    Some(match job.doubt {
        Some(Doubt::MayBeForged) => NotJudged::MayBeForged,
        _ if job.state == State::NodeFailure => NotJudged::NodeFailure,
        Some(Doubt::Impossible) => NotJudged::Impossible,
        _ if busy.is_some_and(|busy| busy > most_cores) => NotJudged::Impossible,
        Some(Doubt::ReservedUsage) => NotJudged::ReservedUsage,
        Some(Doubt::PartsMissing) => NotJudged::PartsMissing,
        Some(Doubt::Resized) => NotJudged::Resized,
        Some(Doubt::StepOutOfMemory) => NotJudged::StepOutOfMemory,
        None if cores == 0.0 || !has_usage => NotJudged::NoUsage,
        None if may_hide_on_other_hosts => NotJudged::PossiblyUnmeasured,
        None => return None,
    })
}
