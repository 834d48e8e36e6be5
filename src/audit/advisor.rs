//! Turns all verdicts on a family into one edit of its request, and checks the result.

use super::context::Context;
use super::family::Family;
use super::judged::{self, Judged};
use super::memory::{LARGEST_PART_KEPT, least_for_spikes, memory_figure, round_down, round_up};
use super::reshape::{self, Shape};
use super::tool_setting;
use super::verdict::{Needs, Verdict};
use crate::launcher::Role;
use crate::model::{Action, Bytes, Cause, Edit, Firmness, Per, Request, Seconds};

/// Fewer GPUs can call for fewer cores, and those for fewer nodes.
const MOST_ROUNDS: usize = 3;
/// The least room above the largest need, where a cut has to get under some figure.
const LEAST_MARGIN: f64 = 1.5;
/// A pool's worker writes to disk, and so slows, once a little over half its memory is in use.
const WORKERS_MARGIN: f64 = 2.0;
/// A smaller rise would not save the next run.
const LEAST_RISE: f64 = 1.2;

/// The edit that meets these verdicts, and any that meeting them would bring about.
pub fn edit_for<'v>(judged: &Judged, verdicts: impl Iterator<Item = &'v Verdict>) -> Edit {
    let Judged { family, context, .. } = judged;
    // A program that never found its GPU, or hung on it, shows nothing of what it needs once it works.
    if judged
        .verdicts
        .iter()
        .any(|(_, verdict)| matches!(verdict.cause, Cause::Unused | Cause::Spinning))
    {
        return Edit::default();
    }

    let mut needs = Needs::default();
    verdicts.for_each(|verdict| needs.fill_from(&verdict.needs));
    let mut edit = meet(family, context, &needs);

    for _ in 0..MOST_ROUNDS {
        let before = needs.clone();
        for verdict in brought_about(judged, &edit) {
            needs.fill_from(&verdict.needs);
        }
        if needs == before {
            break;
        }
        edit = meet(family, context, &needs);
    }
    edit
}

/// The verdicts that the edited request would get, under rules that had none on the present one.
fn brought_about(judged: &Judged, edit: &Edit) -> Vec<Verdict> {
    if !(edit.reshapes() || edit.changes_gpus() || edit.memory.is_some()) {
        return Vec::new();
    }
    let after = judged.family.after(edit);
    let is_new = |rule: usize| judged.verdicts.iter().all(|(of, _)| *of != rule);
    let rules = judged
        .rules
        .iter()
        .enumerate()
        .filter(|(rule, settings)| is_new(*rule) && settings.action >= Action::Mention);
    let verdicts =
        rules.filter_map(|(_, settings)| judged::verdict(settings, &after, &judged.context));
    verdicts.filter(|verdict| verdict.caveat.is_none() && !verdict.is_the_sites()).collect()
}

/// The edit that gives a family what it needs, as far as that is safe and the site allows.
pub fn meet(family: &Family, context: &Context, needs: &Needs) -> Edit {
    let request = &family.request;
    // Only runs that did the work vouch for less.
    let only_more = Needs {
        more_memory: needs.more_memory,
        longer_limit: needs.longer_limit,
        ..Needs::default()
    };
    let needs = if family.did_the_work() { needs } else { &only_more };

    let mut edit =
        if request.has_unlike_parts { Edit::default() } else { resize(family, context, needs) };
    edit.gpu_model.clone_from(&needs.gpu_model);
    edit.resource.clone_from(&needs.resource);
    edit.bundle.clone_from(&needs.bundle);
    edit.time_limit = time_limit(family, context, needs, &edit);
    tool_setting::fit_every_run(&mut edit, family, context);
    edit
}

/// Cores, nodes, GPUs and memory, which must change together.
fn resize(family: &Family, context: &Context, needs: &Needs) -> Edit {
    let wanted = reshape::smaller(family, context, needs);
    let present = Shape::of(&family.request);
    let attempt = |shape: Shape| {
        let memory = memory_for(family, context, needs, shape)?;
        let shape = reshape::to_hold(family, context, shape, memory.amount)?;
        // Cores that were added to cover it may divide it differently.
        let memory = memory_for(family, context, needs, shape)?;
        let is_allowed = reshape::is_allowed(shape, memory.amount, family, context);
        is_allowed.then(|| edit_to(family, context, shape, memory))
    };
    attempt(wanted).or_else(|| attempt(present)).unwrap_or_default()
}

#[derive(Clone, Copy)]
struct Memory {
    amount: Option<Bytes>,
    /// Set for a cut.
    firmness: Option<Firmness>,
}

fn edit_to(family: &Family, context: &Context, shape: Shape, memory: Memory) -> Edit {
    let request = &family.request;
    let mut edit = shape.as_edit_of(request);
    // Memory that comes by the core, node or GPU would shrink with them, so its total is restated.
    if memory.amount != request.memory || edit.reshapes() || edit.gpus.is_some() {
        edit.memory = memory.amount;
        edit.firmness = memory.firmness;
    }

    let held_whole_nodes = family.holds_whole_nodes().unwrap_or(family.was_widened());
    edit.leaves_whole_nodes =
        held_whole_nodes && shape.cores < request.cores && !context.gives_whole_nodes(family);
    edit
}

/// `None` if no figure is safe for this shape.
fn memory_for(family: &Family, context: &Context, needs: &Needs, shape: Shape) -> Option<Memory> {
    let request = &family.request;
    let after = shape.as_edit_of(request).applied_to(request);
    let kept = |amount| Some(Memory { amount, firmness: None });
    let Some(held) = request.memory else { return kept(None) };

    if let Some(more) = needs.more_memory {
        return kept(Some(raised(more, family, context, &after).unwrap_or(held)));
    }
    if context.memory_is_uncertain(family) {
        return uncertain_memory(family, context, &after);
    }

    // One process on several nodes only ever had the memory of the first.
    let loses_idle_nodes = request.ranks.is_none() && shape.nodes < request.nodes;
    let usable = if loses_idle_nodes { Bytes(held.0 / u64::from(request.nodes)) } else { held };
    match cut(family, context, needs, &after).filter(|(figure, _)| *figure < usable) {
        Some((figure, firmness)) => Some(Memory { amount: Some(figure), firmness: Some(firmness) }),
        None => kept(Some(usable)),
    }
}

fn cut(
    family: &Family,
    context: &Context,
    needs: &Needs,
    after: &Request,
) -> Option<(Bytes, Firmness)> {
    let held = context.reserved_memory(family)?;
    let peaks = context.site.peaks();
    if !needs.less_memory || family.hides_address_space() || context.peaks_have_misled() {
        return None;
    }

    let mut figure = memory_figure(
        &family.request,
        after,
        &context.recent,
        peaks,
        !family.is_an_unfinished_array(),
    );
    if let Some(most) = needs.most_memory.map(|most| round_down(most, after))
        && figure.is_none_or(|(figure, _)| figure > most)
        && family.to_remember().judged_jobs > 0
        && context.recent.even_need()?.times(LEAST_MARGIN) <= most
    {
        figure = Some((most, Firmness::Provisional));
    }
    let (figure, firmness) = figure?;

    // Asking for less than the cores' share would free nothing, unless the site adds cores to cover it.
    let cores = after.cores.div_ceil(family.threads_per_core());
    let share = context.known_share(family.placement).filter(|_| !context.added_cores(family));
    let share =
        share.map(|each| each.times(cores.into())).max(needs.least_memory).unwrap_or_default();
    let most = context.limits.most_memory_per_core.map(|each| each.times(after.cores.into()));
    let least = round_down(most.map_or(share, |most| share.min(most)), after);

    let to_spill = context.recent.even_need().filter(|_| family.role() == Role::Worker);
    let to_spill = to_spill.map(|need| round_up(need.times(WORKERS_MARGIN), after));

    let allowed = context.limits.least_memory.map(|least| round_up(least, after));
    let for_spikes = least_for_spikes(held, after, &context.recent, peaks);
    let figure = figure.max(least).max(for_spikes).max(to_spill.max(allowed).unwrap_or_default());
    (figure <= held.times(LARGEST_PART_KEPT)).then_some((figure, firmness))
}

/// As much of `wanted` as its nodes and the site allow, if that is worth asking for.
fn raised(wanted: Bytes, family: &Family, context: &Context, after: &Request) -> Option<Bytes> {
    let most = context.most_memory(family, after.node_count()).map(|most| round_down(most, after));
    let figure = most.into_iter().fold(round_up(wanted, after), Bytes::min);
    (figure >= family.request.memory?.times(LEAST_RISE)).then_some(figure)
}

/// Where the written figure may or may not be multiplied, it must hold the work by itself, and
/// must not grow.
fn uncertain_memory(family: &Family, context: &Context, after: &Request) -> Option<Memory> {
    let request = &family.request;
    if after.size() == request.size() {
        return Some(Memory { amount: request.memory, firmness: None });
    }
    // Memory that the site does not schedule is written as a total, and holds whatever the shape.
    if request.memory_request.per.is_none() {
        return Some(Memory { amount: request.memory, firmness: None });
    }

    let written = request.written_memory()?;
    let holds_the_work = context.recent.even_need()? <= written && !family.hides_address_space();
    let stays_whole = request.memory_request.per == Some(Per::Job);
    let amount = Some(written.times(after.memory_parts().into()));
    (holds_the_work || stays_whole).then_some(Memory { amount, firmness: None })
}

/// A longer limit wherever the edit may slow the work, and a shorter one only with room for that.
fn time_limit(family: &Family, context: &Context, needs: &Needs, edit: &Edit) -> Option<Seconds> {
    let limit = family.request.time_limit?;
    let cores = edit.cores.unwrap_or(family.request.cores);
    let most = context.limits.longest_for(cores).unwrap_or(Seconds(u32::MAX));
    let slowed = reshape::longest_after(family, context, edit);

    if let Some(longer) = needs.longer_limit.max(slowed).filter(|longer| *longer > limit) {
        let longer = longer.rounded_up().min(most);
        let is_worth_it =
            slowed > Some(limit) || edit.bundle.is_some() || longer >= limit.times(LEAST_RISE);
        return (longer > limit && is_worth_it).then_some(longer);
    }

    let may_be_slower = edit.bundle.is_some() || edit.gpu_model.is_some();
    let shorter = needs.shorter_limit.filter(|_| !may_be_slower)?;
    let shortest = context.limits.shortest_time_limit.unwrap_or_default();
    let shorter = shorter.max(slowed.unwrap_or_default().times(2.0)).max(shortest).rounded_up();
    (shorter <= limit.times(LARGEST_PART_KEPT)).then_some(shorter)
}
