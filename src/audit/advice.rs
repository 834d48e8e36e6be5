//! The figures that advice gives. `backtest` replays logs through [`memory_for`].

use super::History;
use super::family::Family;
use crate::model::{Bytes, Change, Firmness, Peak, Request, Seconds, Setback, Shortage, Week};

/// How much to leave above the largest peak, and the least part of the request to keep. The less
/// history there is, the more of both.
struct Caution {
    margin: f64,
    least_part: f64,
}

const FIRM: Caution = Caution { margin: 1.25, least_part: 0.25 };
const PROVISIONAL: Caution = Caution { margin: 2.0, least_part: 0.25 };
const BARELY_SEEN: Caution = Caution { margin: 2.0, least_part: 0.5 };
const JOBS_TO_BE_FIRM: u32 = 10;
const JOBS_TO_BE_SEEN: u32 = 5;
/// A smaller cut is not worth anyone's risk.
pub const LARGEST_PART_KEPT: f64 = 0.8;

/// The memory to ask for in place of `request`, from the weeks up to and including `last`.
///
/// Only runs with this very request vouch for a cut, since a changed request is the user's own
/// word that the work changed. Any run under the same name can raise the figure. Runs too short to
/// judge vouch for nothing alone: trial runs use almost no memory before the real ones begin.
pub fn memory_for(
    stem: &str,
    request: &Request,
    history: &History,
    last: Week,
) -> Option<(Bytes, Firmness)> {
    let held = request.memory?;
    let related = history.related(stem, (request.cores, request.memory), last);
    let same = related
        .clone()
        .filter(|(_, peak)| (peak.cores, peak.memory) == (request.cores, request.memory));
    let same = same.filter(|(_, peak)| peak.measured_jobs > 0);
    same.clone().find(|(_, peak)| peak.judged_jobs > 0)?;
    let jobs = same.clone().fold(0u32, |sum, (_, peak)| sum.saturating_add(peak.measured_jobs));
    let several_weeks = same.clone().map(|(week, _)| week).min() < same.map(|(week, _)| week).max();
    let (caution, firmness) = match jobs {
        JOBS_TO_BE_FIRM.. if several_weeks => (FIRM, Firmness::Firm),
        JOBS_TO_BE_SEEN.. => (PROVISIONAL, Firmness::Provisional),
        _ => (BARELY_SEEN, Firmness::Provisional),
    };
    let peak = largest_need(related.map(|(_, peak)| peak))?;
    let advised =
        round_memory(peak.times(caution.margin).max(held.times(caution.least_part)), request);
    (advised <= held.times(LARGEST_PART_KEPT)).then_some((advised, firmness))
}

/// A run that was killed for memory needed more than it held, whatever was sampled.
pub fn largest_need<'p>(peaks: impl Iterator<Item = &'p Peak>) -> Option<Bytes> {
    peaks.filter_map(|peak| peak.peak.max(peak.memory.filter(|_| peak.out_of_memory))).max()
}

/// Rounds a total so that the figure written for each core or node is whole GiB, or has
/// two significant digits.
fn round_with(round: fn(f64) -> f64, total: Bytes, request: &Request) -> Bytes {
    let parts = f64::from(
        if request.memory_request.per_core { request.cores } else { request.nodes }.max(1),
    );
    let each = (total.0 as f64 / parts).max(1.0);
    if (each / Bytes::GIB.0 as f64).fract() == 0.0 {
        return total;
    }
    let units = [Bytes::GIB, Bytes::MIB].map(|unit| unit.0 as f64);
    let unit = units.into_iter().find(|unit| each >= 8.0 * unit).unwrap_or(1024.0);
    let step = unit * 10f64.powf(((each / unit).log10().floor() - 1.0).max(0.0));
    Bytes((round(each / step) * step * parts) as u64)
}

pub fn round_memory(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::ceil, total, request)
}

pub fn round_memory_down(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::floor, total, request)
}

/// Up to a quarter of an hour, or past four hours to a whole one.
pub fn round_time(seconds: f64) -> Seconds {
    let step = if seconds > 4.0 * 3600.0 { 3600.0 } else { 900.0 };
    Seconds(((seconds / step).ceil().max(1.0) * step) as u32)
}

/// Joins what several rules want of one family into lines that are safe together.
pub fn combine<'c>(family: &Family, changes: impl Iterator<Item = &'c Change>) -> Change {
    let mut all = Change::default();
    for change in changes {
        all.cores = all.cores.max(change.cores);
        all.nodes = all.nodes.max(change.nodes);
        all.time_limit = all.time_limit.max(change.time_limit);
        all.gpus = all.gpus.max(change.gpus);
        all.bundle = all.bundle.or(change.bundle);
        all.gpu_type = all.gpu_type.take().or_else(|| change.gpu_type.clone());
        all.resource = all.resource.take().or_else(|| change.resource.clone());
        if change.memory > all.memory {
            (all.memory, all.firmness) = (change.memory, change.firmness);
        }
    }
    let request = &family.request;
    // On fewer cores or GPUs a parallel job may run longer than it ever has.
    let may_slow =
        family.traits.most_busy_cores.is_none_or(|busy| busy > 1.1) && all.cores.is_some();
    if (may_slow || all.gpus.is_some() || all.gpu_type.is_some()) && all.bundle.is_none() {
        all.time_limit = None;
    }
    // Memory that comes per core or per node would shrink with them, so its total is restated.
    if all.cores.is_some() || all.nodes.is_some() {
        all.memory = all.memory.or(request.memory);
    }
    if request.nodes > 1 && (all.cores.is_some() || all.nodes.is_some()) {
        let by_cores =
            all.cores.map(|cores| cores.div_ceil(request.cores.div_ceil(request.nodes).max(1)));
        let node_memory = family
            .placement
            .and_then(|nodes| Some(nodes.memory?.0 / u64::from(nodes.nodes.max(1))));
        let node_memory =
            node_memory.or(request.memory.map(|held| held.0 / u64::from(request.nodes)));
        let by_memory =
            all.memory.zip(node_memory).map(|(total, each)| total.0.div_ceil(each.max(1)));
        let by_memory = by_memory.map(|nodes| nodes.min(request.nodes.into()) as u32);
        let by_gpus = (request.gpu_count() > 0 && all.nodes.is_none()).then_some(request.nodes);
        all.nodes = all.nodes.or(by_cores).max(by_memory).max(by_gpus);
        all.cores = all.cores.map(|cores| cores.max(all.nodes.unwrap_or(1)));
    }
    all
}

/// Whether a family took a figure of ours and then ran short, and what to ask for instead.
pub fn setback(family: &Family, history: &History, week: Week) -> Option<Setback> {
    let (request, traits) = (&family.request, &family.traits);
    let near = |held: f64, advised: f64| (0.75..=1.1).contains(&(held / advised));
    let (shortage, change) = history.advice_for(&family.stem, week).find_map(|advised| {
        if let Some((held, ours)) =
            request.memory.zip(advised.memory).filter(|_| traits.out_of_memory)
            && near(held.gib(), ours.gib())
        {
            let memory = Some(round_memory(held.max(ours).times(2.0), request));
            return Some((
                Shortage::Memory,
                Change { memory, firmness: Some(Firmness::Provisional), ..Change::default() },
            ));
        }
        let limit = request.time_limit.filter(|_| traits.timed_out)?;
        let took_limit = advised.time_limit.is_some_and(|ours| near(limit.as_f64(), ours.as_f64()));
        let took_cores = advised.cores.is_some_and(|ours| near(request.cores.into(), ours.into()));
        let time_limit = Some(round_time(limit.as_f64() * 2.0));
        (took_limit || took_cores)
            .then(|| (Shortage::Time, Change { time_limit, ..Change::default() }))
    })?;
    let (stem, name) = (family.stem.clone(), family.name.clone());
    Some(Setback {
        family: stem,
        name,
        shortage,
        request: request.clone(),
        many_tasks: traits.many_tasks,
        change,
    })
}
