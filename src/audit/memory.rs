//! The memory figure that advice gives. `backtest` replays logs through [`memory_figure`].

use super::recent::Recent;
use crate::model::{Bytes, Firmness, Peaks, Request};

/// How much to leave above the largest need, and the least part of the request to keep. The less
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
/// What is kept of a request where spikes can kill a job, and no peak shows them.
const LEAST_PART_UNSEEN: f64 = 0.5;

/// A smaller cut, of anything, is not worth anyone's risk.
pub const LARGEST_PART_KEPT: f64 = 0.8;

/// The memory to ask for in place of `request`, rounded for the shape that it has `after` the edit.
///
/// Only runs that did the work with this very request vouch for a cut, since a changed request is
/// the user's own word that the work changed. Any run under the same name can raise the figure. Runs
/// too short to judge vouch for nothing alone: trials use almost no memory before real runs begin.
pub fn memory_figure(
    request: &Request,
    after: &Request,
    recent: &Recent,
    peaks: Peaks,
    may_be_firm: bool,
) -> Option<(Bytes, Firmness)> {
    let held = request.memory?;
    let vouching: Vec<_> =
        recent.with(request).filter(|(_, family)| family.vouching_jobs > 0).collect();
    vouching.iter().find(|(_, family)| family.judged_jobs > 0)?;

    let jobs =
        vouching.iter().fold(0u32, |sum, (_, family)| sum.saturating_add(family.vouching_jobs));
    let several_weeks = vouching.first()?.0 < vouching.last()?.0;
    let is_settled =
        may_be_firm && several_weeks && !recent.all().any(|family| family.had_exceptions);
    let (caution, firmness) = match jobs {
        JOBS_TO_BE_FIRM.. if is_settled => (FIRM, Firmness::Firm),
        JOBS_TO_BE_SEEN.. => (PROVISIONAL, Firmness::Provisional),
        _ => (BARELY_SEEN, Firmness::Provisional),
    };

    let figure = recent.even_need()?.times(caution.margin).max(held.times(caution.least_part));
    let figure = round_up(figure, after).max(least_for_spikes(held, after, recent, peaks));
    (figure <= held.times(LARGEST_PART_KEPT)).then_some((figure, firmness))
}

/// Where peaks miss spikes, a death for memory shows that they say nothing of this work.
pub fn least_for_spikes(held: Bytes, after: &Request, recent: &Recent, peaks: Peaks) -> Bytes {
    if !peaks.miss_spikes() {
        Bytes(0)
    } else if recent.all().any(|runs| runs.out_of_memory) {
        held
    } else {
        round_up(held.times(LEAST_PART_UNSEEN), after)
    }
}

/// Rounds a total so that the figure written for it has two significant digits, unless it is whole
/// GiB or, if small, whole quarters.
fn round_with(round: fn(f64) -> f64, total: Bytes, request: &Request) -> Bytes {
    let parts = f64::from(request.memory_parts());
    let each = (total.0 as f64 / parts).max(1.0);
    let gib = Bytes::GIB.0 as f64;
    let round_step = if each < 8.0 * gib { gib / 4.0 } else { gib };
    if (each / round_step).fract() == 0.0 {
        return total;
    }

    let units = [Bytes::GIB, Bytes::MIB].map(|unit| unit.0 as f64);
    let unit = units.into_iter().find(|unit| each >= 8.0 * unit).unwrap_or(1024.0);
    let step = unit * 10f64.powf(((each / unit).log10().floor() - 1.0).max(0.0));
    Bytes((round(each / step) * step * parts) as u64)
}

pub fn round_up(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::ceil, total, request)
}

pub fn round_down(total: Bytes, request: &Request) -> Bytes {
    round_with(f64::floor, total, request)
}
