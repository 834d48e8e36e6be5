//! What else there is to know about a script and its edit.

use std::collections::BTreeSet;

use serde_json::json;

use super::topic::{Reason, Topic};
use crate::launcher::Launched;
use crate::model::{Advice, Cause, Caveat, Firmness, PeakDoubt, SiteSetting, text};
use crate::report::book::Book;
use crate::report::words::unit_name;

/// Another run's figure is named once it is this much above those that are shown.
const WORTH_NAMING: f64 = 1.2;
const LITTLE: f64 = 0.25;
const STEPS_NAMED: usize = 5;
const EXCEPTIONS_NAMED: usize = 10;

fn those_that_apply<const N: usize>(all: [(bool, &str); N], book: &Book) -> Vec<String> {
    all.into_iter().filter(|(applies, _)| *applies).map(|(_, key)| book.words(key)).collect()
}

/// Without these, the advice could hurt or mislead. They are never left out.
pub fn needed(topic: &Topic, book: &Book) -> Vec<String> {
    let advice = topic.main.advice;
    let Advice { request, edit, .. } = advice;
    let mut all =
        Vec::from_iter(edit.ranks.map(|ranks| fewer_ranks(request.rank_count(), ranks, book)));
    all.extend(tools_own_cure(advice, book));
    for step in topic.all_advice() {
        all.extend(exceptions(step, book));
    }

    all.extend(unsaid_time_outs(topic, book));
    all.extend(steps_that_get_more(topic, book));
    all.extend(memory_in_the_way(topic, book));

    let doubts = topic.reasons.iter().filter_map(|reason| reason.finding.caveat);
    all.extend(
        doubts
            .filter(|it| *it != Caveat::AlreadyChanged)
            .map(|it| book.words(&format!("doubt.{it}"))),
    );
    let is_restated = edit.time_limit.is_some() && edit.time_limit == request.time_limit;
    let any = |test: fn(&Advice) -> bool| topic.all_advice().any(test);
    all.extend(those_that_apply(
        [
            (
                any(|it| it.edit.firmness.is_some() && it.peak_doubt == Some(PeakDoubt::Sampled)),
                "peak-doubt.sampled",
            ),
            (any(|it| it.edit.memory_on_retry.is_some()), "remark.tight"),
            (any(|it| it.is_revised), "remark.revised"),
            (advice.still_running, "remark.still-running"),
            (keeps_cores_for_memory(advice), "remark.cores-for-memory"),
            (is_restated && edit.bundle.is_none() && topic.more_steps() == 0, "remark.same-limit"),
        ],
        book,
    ));
    all
}

fn keeps_cores_for_memory(
    Advice { request, edit, cause, keeps_fewest_cores, .. }: &Advice,
) -> bool {
    let keeps_several =
        edit.cores.is_some_and(|it| it > 2 || (it == 2 && request.cores_asked != Some(1)));
    *cause == Cause::Serial && keeps_several && !keeps_fewest_cores
}

/// Figures of runs that were cut off are only so far.
fn unsaid_time_outs(topic: &Topic, book: &Book) -> Option<String> {
    let is_said = topic
        .reasons_told()
        .any(|it| matches!(it.advice.cause, Cause::TimedOut | Cause::OutOfTime));
    let scripts = topic.all_advice().skip(is_said.into());
    let as_short = scripts.filter(|it| it.edit.time_limit <= it.request.time_limit);
    let runs = as_short.map(|advice| advice.timed_out_jobs).max().filter(|runs| *runs > 0)?;
    Some(book.counting("remark.timed-out", runs))
}

/// The text above a pipeline's setting is about its worst step alone.
fn steps_that_get_more(topic: &Topic, book: &Book) -> Option<String> {
    let short = topic
        .other_steps
        .iter()
        .filter(|it| matches!(it.cause, Cause::OutOfMemory | Cause::OutOfTime));
    let steps =
        BTreeSet::from_iter(short.filter_map(|step| unit_name(&step.family)).take(STEPS_NAMED));
    (!steps.is_empty()).then(|| book.say("remark.steps-get-more", json!({ "steps": steps })))
}

/// Cores that are given up are of no use to others while its memory fills their node.
fn memory_in_the_way(topic: &Topic, book: &Book) -> Option<String> {
    let Reason { finding, advice } = topic.main;
    let Advice { request, edit, .. } = advice;
    let (held, peak) = request.memory.zip(advice.earlier_peak.or(advice.peak))?;
    let frees_little = finding.rule == "low-cpu" && advice.frees < advice.waste * LITTLE;
    let keeps_it = edit.cores.is_some() && edit.memory == Some(held) && peak.times(2.0) < held;
    (frees_little && keeps_it)
        .then(|| book.say("remark.memory-in-the-way", json!({ "peak": peak })))
}

pub fn fewer_ranks(before: u32, after: u32, book: &Book) -> String {
    book.say("remark.fewer-ranks", json!({ "before": before, "after": after }))
}

/// That an amount is a default, which its owner never chose.
pub fn default(topic: &Topic, book: &Book) -> Option<String> {
    Some(match topic.reasons.iter().find_map(|reason| reason.advice.default)? {
        SiteSetting::DefaultWholeNodes => book.words("remark.default-whole-nodes"),
        _ => book.words("remark.default"),
    })
}

fn exceptions(advice: &Advice, book: &Book) -> Vec<String> {
    let naming = |(for_memory, key): (bool, &str)| {
        let own = advice.exceptions.iter().filter(|job| job.needed_memory == for_memory);
        let ids: Vec<_> = own.take(EXCEPTIONS_NAMED).map(|job| text::brief(&job.id, 40)).collect();
        (!ids.is_empty()).then(|| book.say(key, json!({ "jobs": ids, "n": ids.len() })))
    };
    let kinds = [(true, "remark.memory-exceptions"), (false, "remark.core-exceptions")];
    kinds.into_iter().filter_map(naming).collect()
}

/// What a tool offers against idle workers and sessions, or against tiny tasks.
fn tools_own_cure(advice: &Advice, book: &Book) -> Option<String> {
    let tool = Launched::from_stem(&advice.family)?.launcher.name();
    let key = match advice.cause {
        Cause::Tiny | Cause::Mixed => format!("{tool}.tiny"),
        Cause::IdlePool | Cause::LeftOpen | Cause::Idle | Cause::Light => format!("{tool}.idle"),
        Cause::Unused | Cause::Starved | Cause::Unfinished => format!("{tool}.idle"),
        _ => return None,
    };
    book.has(&key).then(|| book.words(&key))
}

/// A message cannot see the script's commands, which may fix the amounts that it cuts.
pub fn own_figures(advice: &Advice, book: &Book) -> Option<String> {
    let Advice { request, edit, cause, .. } = advice;
    let has_fewer_threads =
        edit.cores.is_some_and(|cores| cores < request.cores) && edit.ranks.is_none();
    let figures = those_that_apply(
        [
            (
                has_fewer_threads && !matches!(cause, Cause::Serial | Cause::Idle),
                "remark.own-threads",
            ),
            (edit.firmness.is_some(), "remark.own-memory"),
            (edit.gpus.is_some(), "remark.own-gpus"),
        ],
        book,
    );
    let is_their_own = Launched::by_a_tool(&advice.family).is_none();
    (is_their_own && !figures.is_empty())
        .then(|| book.say("remark.own-figures", json!({ "figures": figures })))
}

/// Why the figures are what they are, with what would puzzle most first.
pub fn reasons_for_figures(advice: &Advice, book: &Book) -> Vec<String> {
    let Advice { request, edit, cause, .. } = advice;
    let (cuts_memory, cuts_cores) =
        (edit.firmness.is_some(), edit.cores.is_some_and(|it| it < request.cores));
    let may_slow = (edit.gpus.is_some() || cuts_cores) && edit.bundle.is_none();
    let has_more_time = may_slow && edit.time_limit > request.time_limit;
    let restates_its_limit = edit.time_limit.is_some()
        && edit.time_limit == request.time_limit
        && Launched::by_a_tool(&advice.family).is_none();
    let mut all = those_that_apply(
        [
            (has_more_time && *cause != Cause::Serial, "remark.longer-limit"),
            (has_more_time && *cause == Cause::Serial, "remark.near-its-limit"),
            (restates_its_limit, "remark.own-limit"),
        ],
        book,
    );

    let shown = advice.peak.unwrap_or_default().times(WORTH_NAMING);
    if let Some(peak) = advice.earlier_peak.filter(|peak| cuts_memory && *peak > shown) {
        all.push(book.say("remark.earlier-peak", json!({ "peak": peak })));
    }
    let shown = advice.most_busy_cores.unwrap_or_default() * WORTH_NAMING;
    if let Some(cores) = advice.earlier_busy_cores.filter(|cores| cuts_cores && *cores > shown) {
        all.push(book.say("remark.earlier-cores", json!({ "cores": cores })));
    }

    let doubts = |doubt| advice.peak_doubt == Some(doubt);
    let is_about_gpus = matches!(cause, Cause::MemoryUnproven | Cause::Both);
    all.extend(those_that_apply(
        [
            (advice.keeps_fewest_cores, "remark.fewest-cores"),
            (edit.cores > Some(request.cores), "remark.more-cores"),
            (edit.memory > request.memory && *cause != Cause::OutOfMemory, "remark.more-memory"),
            (doubts(PeakDoubt::Cache) && (cuts_memory || is_about_gpus), "peak-doubt.cache"),
            (doubts(PeakDoubt::StepsAddUp) && cuts_memory, "peak-doubt.steps-add-up"),
            (
                edit.firmness == Some(Firmness::Provisional) && edit.memory_on_retry.is_none(),
                "remark.larger-inputs",
            ),
            (
                edit.time_limit.is_some() && edit.time_limit < request.time_limit,
                "remark.shorter-limit",
            ),
            (
                edit.gpus.is_some() && edit.ranks.is_none() && (cuts_cores || cuts_memory),
                "remark.with-the-gpus",
            ),
            (advice.is_retried && !edit.is_empty(), "remark.retries"),
            (edit.memory.is_some() && edit.memory == request.memory, "remark.same-memory"),
        ],
        book,
    ));
    all
}
