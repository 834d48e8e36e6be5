//! What became of our earlier advice. It is never held against anyone.

use super::context::Context;
use super::family::{Family, InPipeline};
use super::memory;
use super::rule::Amount;
use super::verdict::{Needs, Verdict};
use crate::model::{
    Advised, Bytes, Cause, Edit, FamilyWeek, LARGEST_PART_KEPT, Shortage, Size, fills,
};
use crate::tally::Busy;

const AMOUNTS: [Amount; 5] =
    [Amount::Cores, Amount::Nodes, Amount::Gpus, Amount::Memory, Amount::Time];
/// Dividing a figure among cores or nodes rounds it up a little.
const ROUNDING: f64 = 1.05;
/// A request this near to our figure is taken to be our figure.
const NEAR: std::ops::RangeInclusive<f64> = 0.75..=1.1;

const MUCH_LONGER: f64 = 1.25;
/// Whoever takes our lines is thanked before they are asked to cut the memory that those restated.
const WEEKS_TO_SETTLE: i32 = 3;

fn held(size: Size, amount: Amount) -> Option<f64> {
    match amount {
        Amount::Cores => Some(size.cores.into()),
        Amount::Nodes => Some(size.nodes.into()),
        Amount::Gpus => Some(size.gpus.into()),
        Amount::Memory => size.memory.map(|memory| memory.gib()),
        Amount::Time => size.time_limit.map(|limit| limit.as_f64()),
    }
}

fn figure(advised: &Advised, amount: Amount) -> Option<f64> {
    match amount {
        Amount::Cores => advised.cores.map(f64::from),
        Amount::Nodes => advised.nodes.map(f64::from),
        Amount::Gpus => advised.gpus.map(f64::from),
        Amount::Memory => advised.memory.map(|memory| memory.gib()),
        Amount::Time => advised.time_limit.map(|limit| limit.as_f64()),
    }
}

/// Where the request that it replaced is not on record, only figures that were cuts are.
fn cut(advised: &Advised, amount: Amount) -> bool {
    let Some(ours) = figure(advised, amount) else { return false };
    advised
        .replaced
        .is_none_or(|size| held(size, amount).is_some_and(|before| ours * ROUNDING < before))
}

fn is_within(size: Size, advised: &Advised, amount: Amount) -> bool {
    figure(advised, amount).zip(held(size, amount)).is_none_or(|(ours, now)| now <= ours * ROUNDING)
}

fn is_near(now: Option<f64>, advised: &Advised, amount: Amount) -> bool {
    now.zip(figure(advised, amount)).is_some_and(|(now, ours)| NEAR.contains(&(now / ours)))
}

fn cuts(advised: &Advised) -> impl Iterator<Item = Amount> {
    AMOUNTS.into_iter().filter(|amount| cut(advised, *amount))
}

/// Whether the request has one of our cuts or, where we cut nothing, what we raised.
fn has_taken_up(size: Size, advised: &Advised) -> bool {
    if cuts(advised).next().is_some() {
        return cuts(advised).any(|amount| is_within(size, advised, amount));
    }
    let reaches =
        |amount| held(size, amount) >= figure(advised, amount).map(|ours| ours * NEAR.start());
    reaches(Amount::Memory) && reaches(Amount::Time)
}

/// Whether the request has every cut of some advice of ours.
pub fn follows_advice(family: &Family, context: &Context) -> bool {
    let size = family.id.size;
    context.advised.iter().any(|advised| {
        cuts(advised).next().is_some()
            && cuts(advised).all(|amount| is_within(size, advised, amount))
    })
}

/// Whether an edit departs from the cores or memory that we last gave for the same request.
pub fn revises(edit: &Edit, family: &Family, context: &Context) -> bool {
    let amounts = Some(family.id.size.amounts());
    let for_it = context.advised.iter().filter(|it| it.replaced.map(Size::amounts) == amounts);
    let now = edit.applied_to(&family.request);
    let last = for_it.max_by_key(|advised| advised.week);
    !edit.is_empty()
        && last.is_some_and(|it| (it.cores, it.memory) != (Some(now.cores), now.memory))
}

/// Whether we gave another figure than the request had, and did not only restate it.
fn changed(advised: &Advised, amount: Amount) -> bool {
    let Some(ours) = figure(advised, amount) else { return false };
    let before = advised.replaced.and_then(|size| held(size, amount));
    before.is_none_or(|before| ours * ROUNDING < before || ours > before * ROUNDING)
}

/// Whether a verdict leads to a lower figure for this amount.
fn can_cut(family: &Family, context: &Context, amount: Amount, verdict: &Verdict) -> bool {
    match amount {
        Amount::Memory => verdict.cause == Cause::Oversized && memory::can_be_cut(family, context),
        Amount::Cores => verdict.needs.cores.is_some_and(|cores| cores < family.cores()),
        Amount::Nodes | Amount::Gpus | Amount::Time => false,
    }
}

/// Whether we are the reason for these amounts: we gave them, or what we gave was too little.
/// An amount that our lines only restated may still be cut, but it gets no mere complaint.
pub fn is_our_doing(
    family: &Family,
    context: &Context,
    amounts: &[Amount],
    verdict: &Verdict,
) -> bool {
    let size = family.id.size;
    let stands = |advised: &Advised, amount: Amount| {
        let is_fresh = amount == Amount::Memory && context.week - advised.week <= WEEKS_TO_SETTLE;
        changed(advised, amount)
            || (figure(advised, amount).is_some()
                && (is_fresh || !can_cut(family, context, amount, verdict)))
    };
    let gave_them = |advised: &Advised| {
        has_taken_up(size, advised)
            && amounts.iter().any(|amount| stands(advised, *amount))
            && amounts.iter().all(|amount| is_within(size, advised, *amount))
    };
    let failed_them = |advised: &Advised| {
        let mut since = context.recent.families.iter().filter(|(week, _)| *week > advised.week);
        since.any(|(_, since)| {
            shortage(since, advised, context).is_some()
                || was_slower(since, advised, family)
                || was_full(since, advised)
        }) || context.advised.iter().any(|later| corrects(later, advised))
    };
    let is_on_record = context.advised.iter().any(|it| gave_them(it) || failed_them(it));
    (is_on_record && !amounts.is_empty())
        || (amounts == [Amount::Memory] && may_have_our_memory(family, context))
}

/// Whether it came down from a larger amount to one that we could have given. Nothing records what
/// people are shown when they ask, and a figure that they took must bring no further one.
pub fn may_have_our_memory(family: &Family, context: &Context) -> bool {
    let (recent, request) = (&context.recent, &family.request);
    let Some(((held, need), span)) =
        request.memory.zip(recent.even_need()).zip(recent.span_of(family.id.size))
    else {
        return false;
    };
    let earlier = recent.all().filter(|runs| runs.span.first_submit < span.first_submit);
    earlier.filter_map(|runs| runs.size.memory).max().is_some_and(|before| {
        held <= before.times(LARGEST_PART_KEPT)
            && held <= memory::most_cautious_figure(before, need, request).times(ROUNDING)
    })
}

/// Whether parallel work tried the fewer cores that we gave, and took much longer than it does here.
fn was_slower(trial: &FamilyWeek, advised: &Advised, family: &Family) -> bool {
    cut(advised, Amount::Cores)
        && is_near(Some(trial.size.cores.into()), advised, Amount::Cores)
        && trial.busy_cores().is_some_and(|busy| Busy::of(busy) == Busy::Several)
        && trial.longest > family.longest().times(MUCH_LONGER)
}

/// Whether runs filled the memory that we gave. That may have been file cache, which is no reason
/// for us to raise it, and reason enough for their owner.
fn was_full(trial: &FamilyWeek, advised: &Advised) -> bool {
    cut(advised, Amount::Memory)
        && is_near(trial.size.memory.map(Bytes::gib), advised, Amount::Memory)
        && trial.peak.zip(trial.size.memory).is_some_and(|(peak, held)| fills(peak, held))
}

/// Whether `later` raised a figure that `earlier` had cut. This outlasts the runs that ran short.
fn corrects(later: &Advised, earlier: &Advised) -> bool {
    let Some(failed) = later.replaced.filter(|_| later.week > earlier.week) else { return false };
    [Amount::Memory, Amount::Time].into_iter().any(|amount| {
        let was_ours = cut(earlier, amount) && is_near(held(failed, amount), earlier, amount);
        was_ours && cuts(later).next().is_none() && figure(later, amount) > held(failed, amount)
    })
}

/// What some runs, with a request that we gave, ran short of because we had cut it.
fn shortage(runs: &FamilyWeek, advised: &Advised, context: &Context) -> Option<Shortage> {
    let we_cut = |amount| context.advised.iter().any(|any| cut(any, amount));
    let memory = runs.size.memory.map(|memory| memory.gib());
    if runs.out_of_memory && we_cut(Amount::Memory) && is_near(memory, advised, Amount::Memory) {
        return Some(Shortage::Memory);
    }

    // Work that restarts from checkpoints reached its limit before we said anything.
    let first_advice = context.advised.iter().map(|any| any.week).min()?;
    let always_did =
        context.recent.families.iter().any(|(week, runs)| *week <= first_advice && runs.timed_out)
            || (first_advice <= context.week - crate::model::History::WEEKS
                && context.recent.all().all(|runs| runs.timed_out));
    let limit = runs.size.time_limit.map(|limit| limit.as_f64());
    let has_our_limit = advised.time_limit.is_none() || is_near(limit, advised, Amount::Time);
    let has_our_cores =
        advised.cores.is_none() || is_near(Some(runs.size.cores.into()), advised, Amount::Cores);
    let could_be_slower = [Amount::Time, Amount::Cores, Amount::Gpus].into_iter().any(we_cut);
    (runs.timed_out && !always_did && could_be_slower && has_our_limit && has_our_cores)
        .then_some(Shortage::Time)
}

/// Whether a family took our latest figure and ran short, and what it needs instead.
pub fn setback(family: &Family, context: &Context) -> Option<(Shortage, Needs)> {
    let latest = context.advised.iter().map(|advised| advised.week).max()?;
    if family.is(InPipeline::Retried) || family.is(InPipeline::Retry) {
        return None;
    }
    let mut runs = family.runs_with(std::cmp::Ordering::Equal)?;
    runs.out_of_memory = family.ran_out_of_memory();
    let mut of_latest = context.advised.iter().filter(|advised| advised.week == latest);
    let shortage = of_latest.find_map(|advised| {
        shortage(&runs, advised, context).filter(|_| has_taken_up(family.id.size, advised))
    })?;

    let request = &family.request;
    let needs = match shortage {
        Shortage::Memory => Needs {
            more_memory: context.recent.more_memory_than(request.memory),
            ..Needs::default()
        },
        Shortage::Time => Needs {
            longer_limit: context.recent.more_time_than(request.time_limit),
            ..Needs::default()
        },
    };
    Some((shortage, needs))
}
