//! What is shown of a family beside its answer: what it held and used, and its worst jobs.

use std::collections::BTreeMap;

use super::family::{Family, InPipeline};
use super::followed;
use super::judged::Judged;
use super::rule::Definition;
use super::runs::{highest, timed_out_busy};
use super::tool_setting;
use super::verdict::Verdict;
use crate::model::{Advice, Bytes, Cause, Edit, Example, Exception, Setback, Shortage, Unit, text};
use crate::tally::{Group, Sample};

const JOBS_SHOWN: usize = 5;

/// What one rule says of a family.
pub fn advice(judged: &Judged, rule: usize, verdict: &Verdict) -> Advice {
    let Judged { family, context, .. } = judged;
    let wasteful = || verdict.waste.groups(family);
    let is_affected = |group: &&Group| verdict.affects.is_none_or(|test| test(group));
    let affected = || wasteful().map(|(group, _)| group).filter(is_affected);

    let edit = match judged.answer().edit() {
        Some(edit) if judged.is_met(rule, verdict) => edit.clone(),
        _ => Edit::default(),
    };
    let cause = match verdict.cause {
        Cause::Oversized if verdict.needs.less_memory && edit.is_empty() => Cause::NoSafeCut,
        Cause::Memory if edit.is_empty() => Cause::MemoryUnproven,
        cause => cause,
    };
    let most_busy_cores = highest(affected().filter_map(Group::most_busy_cores));
    let peak = family.peak();
    let fewest_cores = context.limits.fewest_cores.filter(|fewest| *fewest > 1);

    Advice {
        family: family.id.stem.to_string(),
        name: family.name(),
        has_several_names: family.has_several_names(),
        partition: family.id.partition.to_string(),
        request: family.request.clone(),
        jobs: wasteful().map(|(group, _)| group.jobs()).sum(),
        family_jobs: family.all_groups().map(Group::jobs).sum(),
        affected_jobs: affected().map(Group::jobs).sum(),
        waste: verdict.waste.total(),
        cause,
        default: verdict.setting,
        frees: frees(judged, judged.rules[rule].definition, verdict, &edit),
        peak_doubt: context.peak_doubt(family, edit.firmness.is_some()),
        keeps_fewest_cores: edit.cores.is_some() && edit.cores <= fewest_cores,
        exceptions: exceptions_of(judged, &edit),
        example: match judged.rules[rule].definition.is_about_memory() {
            true => first_run(affected(), |run| run.peak),
            false => first_run(affected(), |run| run.elapsed),
        }
        .map(|run| run.id.to_string()),
        timed_out_jobs: family.jobs_that(timed_out_busy),
        is_revised: followed::revises(&edit, family, context),
        edit,
        still_running: family.is_an_unfinished_array(),
        is_retried: family.is(InPipeline::Retried),
        is_a_step: false,
        bounds: tool_setting::bounds(family, context),
        waste_by_account: Vec::from_iter(waste_by(wasteful(), |it| it.key.account.to_string())),
        most_busy_cores,
        earlier_busy_cores: context.recent.busy_cores().filter(|it| Some(*it) > most_busy_cores),
        peak,
        earlier_peak: context.recent.need().filter(|need| Some(*need) > peak),
        longest: family.longest(),
        gpu_use: highest(affected().filter_map(Group::most_gpu_use)),
        idle_gpus: affected().map(|group| group.key.class.idle_gpus.into()).min().unwrap_or(0),
    }
}

/// Of the runs that are kept to be named, the one with the most of something.
fn first_run<'g, T: Ord>(
    groups: impl Iterator<Item = &'g Group>,
    amount: impl Fn(&Sample) -> T,
) -> Option<Sample> {
    let runs = groups.flat_map(|group| group.sums.samples.longest_first());
    runs.min_by(|a, b| amount(b).cmp(&amount(a)).then_with(|| a.id.cmp(&b.id)))
}

pub fn setback(judged: &Judged) -> Option<Setback> {
    let Judged { family, context, .. } = judged;
    let (shortage, _) = followed::setback(family, context)?;
    let ran_short = family.groups.iter().filter(|group| match shortage {
        Shortage::Memory => group.key.class.ran_out_of_memory,
        Shortage::Time => timed_out_busy(group),
    });
    let run = first_run(ran_short, |run| run.elapsed);
    Some(Setback {
        family: family.id.stem.to_string(),
        name: run.as_ref().map_or_else(|| family.name(), |run| run.name.to_string()),
        example: run.map(|run| run.id.to_string()),
        shortage,
        request: family.request.clone(),
        edit: judged.answer().edit().cloned().unwrap_or_default(),
        bounds: tool_setting::bounds(family, context),
    })
}

/// What the edit would have freed of a verdict's waste.
fn frees(judged: &Judged, rule: &Definition, verdict: &Verdict, edit: &Edit) -> f64 {
    let waste = verdict.waste.total();
    if edit.is_empty() {
        return 0.0;
    }
    if !rule.waste_is_idle {
        return if rule.unit == Unit::CoreHours { 0.0 } else { waste };
    }
    let unused_by = |family: &Family| -> f64 {
        verdict.waste.groups(family).map(|(group, _)| (rule.unused)(group)).sum()
    };
    let usable = if rule.unit == Unit::CoreHours { usable_part(edit, judged) } else { 1.0 };
    ((unused_by(judged.family) - unused_by(&judged.family.after(edit))) * usable).clamp(0.0, waste)
}

/// The part of the cores that an edit gives up which another job could use, as memory is left for them.
fn usable_part(edit: &Edit, Judged { family, context, .. }: &Judged) -> f64 {
    let share =
        family.placement.and_then(|placed| placed.memory_per_core()).and_then(Bytes::nonzero);
    let Some((share, held)) = share.zip(context.reserved_memory(family)) else { return 1.0 };
    let (before, after) = (f64::from(family.cores()), f64::from(family.after(edit).cores()));
    let with_memory = after.max((edit.memory.unwrap_or(held).0 / share.0) as f64);
    text::ratio(before - with_memory, before - after).unwrap_or(1.0).clamp(0.0, 1.0)
}

pub fn waste_by<'g, K: Ord>(
    groups: impl Iterator<Item = (&'g Group, f64)>,
    key: impl Fn(&'g Group) -> K,
) -> BTreeMap<K, f64> {
    let mut sums = BTreeMap::new();
    groups.for_each(|(group, waste)| *sums.entry(key(group)).or_default() += waste);
    sums
}

/// Those of the last eight weeks that the edit would hurt, newest first.
fn exceptions_of(judged: &Judged, edit: &Edit) -> Vec<Exception> {
    let keeps_memory = edit.firmness.is_none() && !edit.is_empty();
    let weeks = judged.context.recent.families.iter().rev();
    let all = weeks.flat_map(|(_, runs)| &runs.exceptions);
    all.filter(|job| !(job.needed_memory && keeps_memory)).cloned().collect()
}

/// `groups` are with their waste.
pub fn worst_jobs<'g>(groups: impl Iterator<Item = (&'g Group, f64)>) -> Vec<Example> {
    let mut runs = Vec::new();
    for (group, waste) in groups {
        for run in group.sums.samples.longest_first().take(JOBS_SHOWN) {
            let part = text::ratio(run.elapsed.hours(), group.hours())
                .unwrap_or(1.0 / group.jobs() as f64);
            runs.push((waste * part, run, group));
        }
    }
    runs.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.id.cmp(&b.1.id)));

    let example = |(waste, run, group): (f64, Sample, &Group)| Example {
        id: run.id.to_string(),
        name: run.name.to_string(),
        family: group.key.stem.to_string(),
        elapsed: run.elapsed,
        cores: group.cores().into(),
        busy_cores: group.busy().map(|_| run.busy_cores),
        memory: group.request().memory,
        peak: group.peak().filter(|_| group.is_fully_judged()).map(|_| run.peak),
        gpus: group.request().gpu_count(),
        gpu_use: group.most_gpu_use().map(|_| run.gpu_use),
        time_limit: group.request().time_limit,
        waste,
    };
    runs.into_iter().take(JOBS_SHOWN).map(example).collect()
}
