//! The memory figure that advice gives.

use super::context::Context;
use super::family::Family;
use super::rounding::{round_down, round_up};
use super::tool_setting;
use super::verdict::Needs;
use crate::launcher::Role;
use crate::model::{Bytes, Firmness, LARGEST_PART_KEPT, Request};

/// How much to leave above the largest need, and the least part of the request to keep.
struct Caution {
    margin: f64,
    least_part: f64,
}

/// By how much has been seen of a script. The less that is, the more caution.
type Table = [Caution; 3];

/// A run that outgrows its figure is lost.
const PLAIN: Table = [
    Caution { margin: 1.25, least_part: 0.15 },
    Caution { margin: 2.0, least_part: 0.25 },
    Caution { margin: 2.0, least_part: 0.33 },
];
/// A workflow tool runs it again with what it had, so a mistake costs one attempt.
const WITH_RETRIES: Table = [
    Caution { margin: 1.15, least_part: 0.01 },
    Caution { margin: 1.5, least_part: 0.01 },
    Caution { margin: 2.0, least_part: 0.01 },
];
const MANY_RUNS: u32 = 10;
const SOME_RUNS: u32 = 3;

/// What is kept of a request where spikes can kill a job, and no peak shows them.
const LEAST_PART_UNSEEN: f64 = 0.5;
/// The least room above the largest need, where a cut has to get under some figure.
const LEAST_MARGIN: f64 = 1.5;
/// A pool's worker writes to disk, and so slows, once a little over half its memory is in use.
const WORKERS_MARGIN: f64 = 2.0;
/// A program's own start takes about this much, whatever its samples show.
const SMALLEST_FIGURE: Bytes = Bytes(100 << 20);

/// Memory that comes with a job's cores is seldom what another job waits for.
const LARGEST_PART_OF_A_SHARE: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cut {
    pub amount: Bytes,
    pub firmness: Firmness,
    /// It is safe only if a failed run is tried again with more.
    pub is_tight: bool,
}

/// The memory to ask for instead, rounded for the shape that the request has `after` the edit.
pub fn cut(family: &Family, context: &Context, needs: &Needs, after: &Request) -> Option<Cut> {
    let held = context.reserved_memory(family)?;
    if family.hides_address_space() || context.peaks_have_misled() {
        return None;
    }
    let mut cut = by_the_table(family, context, after)?;

    if let Some(most) = needs.most_memory.map(|most| round_down(most, after))
        && cut.amount > most
        && context.recent.even_need()?.times(LEAST_MARGIN) <= most
    {
        cut = Cut { amount: most, firmness: Firmness::Provisional, ..cut };
    }
    let amount = cut.amount.max(least_allowed(family, context, needs, after));
    let cores = after.cores.div_ceil(family.threads_per_core());
    let is_its_share = context.is_within_the_share_of(cores, family);
    let most_kept =
        if is_its_share && !cut.is_tight { LARGEST_PART_OF_A_SHARE } else { LARGEST_PART_KEPT };
    (amount <= held.times(most_kept)).then_some(Cut { amount, ..cut })
}

/// Whether there is a safe cut, with all else as it is.
pub fn can_be_cut(family: &Family, context: &Context) -> bool {
    cut(family, context, &Needs::default(), &family.request).is_some()
}

/// The most that we would give in place of `held`, with the least to go on.
pub fn most_cautious_figure(held: Bytes, need: Bytes, request: &Request) -> Bytes {
    let [.., caution] = &PLAIN;
    round_up(caution.figure(held, need), request)
}

impl Caution {
    fn figure(&self, held: Bytes, need: Bytes) -> Bytes {
        need.times(self.margin).max(held.times(self.least_part))
    }
}

/// Only runs that did the work with this much memory vouch for a cut, since a changed amount is the
/// user's own word that the work changed. Any run under the same name can raise the figure. Runs too
/// short to judge vouch for nothing alone, as trials use almost no memory before real runs begin;
/// but many of a pipeline's steps are that short, and a retry makes up for a mistake.
fn by_the_table(family: &Family, context: &Context, after: &Request) -> Option<Cut> {
    let (recent, held) = (&context.recent, family.request.memory?);
    let is_tight = tool_setting::can_retry(family, context);
    let vouching = recent.families.iter().filter(|(_, runs)| runs.vouching_jobs > 0);
    let vouching: Vec<_> = vouching.filter(|(_, runs)| runs.size.memory == Some(held)).collect();
    if !is_tight && vouching.iter().all(|(_, runs)| runs.judged_jobs == 0) {
        return None;
    }

    let runs = vouching.iter().fold(0u32, |sum, (_, runs)| sum.saturating_add(runs.vouching_jobs));
    let is_settled = vouching.first()?.0 < vouching.last()?.0
        && !family.is_an_unfinished_array()
        && !recent.all().any(|runs| runs.had_exceptions);
    let is_firm = runs >= MANY_RUNS && is_settled;

    let [many, some, few] = if is_tight { &WITH_RETRIES } else { &PLAIN };
    let caution = match runs {
        MANY_RUNS.. if is_firm || is_tight => many,
        SOME_RUNS.. => some,
        _ => few,
    };
    let figure = caution.figure(held, recent.even_need()?).max(SMALLEST_FIGURE);
    Some(Cut {
        amount: if is_tight { in_small_steps(figure, after) } else { round_up(figure, after) },
        firmness: if is_firm { Firmness::Firm } else { Firmness::Provisional },
        is_tight,
    })
}

/// What the site, the rule and the kind of work each rule out going below.
fn least_allowed(family: &Family, context: &Context, needs: &Needs, after: &Request) -> Bytes {
    let for_the_rule = needs.least_memory.map(|least| round_down(least, after));
    let for_the_site = context.limits.least_memory.map(|least| round_up(least, after));
    let for_spikes = match family.request.memory {
        Some(held) if context.site.peaks().miss_spikes() => Some(held.times(LEAST_PART_UNSEEN)),
        _ => None,
    };
    let to_spill = match context.recent.even_need() {
        Some(need) if family.role() == Role::Worker => Some(need.times(WORKERS_MARGIN)),
        _ => None,
    };
    let for_the_work = for_spikes.max(to_spill).map(|least| round_up(least, after));
    for_the_rule.max(for_the_site).max(for_the_work).unwrap_or_default()
}

/// Two digits could take away most of what a tight margin gains.
fn in_small_steps(total: Bytes, request: &Request) -> Bytes {
    let step = SMALLEST_FIGURE.0.saturating_mul(request.memory_parts().into());
    round_up(total, request).min(Bytes(total.0.div_ceil(step).saturating_mul(step)))
}
