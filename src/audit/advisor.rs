//! Turns what a family needs into one edit of its request, and checks the result.

use super::context::Context;
use super::family::Family;
use super::memory::{self, Cut};
use super::reshape::{self, Shape};
use super::rounding::{round_down, round_up};
use super::rulebook::RuleSettings;
use super::tool_setting;
use super::verdict::{Needs, Verdict};
use crate::model::{Action, Bytes, Edit, LARGEST_PART_KEPT, Per, Request, Seconds};

/// Fewer GPUs can call for fewer cores, and those for fewer nodes.
const MOST_ROUNDS: usize = 3;
/// A smaller rise would not save the next run.
pub const LEAST_RISE: f64 = 1.2;

/// The edit that meets these needs, and any that meeting them would bring about under the rules
/// that are `silent` on the present request.
pub fn edit_for(
    family: &Family,
    context: &Context,
    mut needs: Needs,
    silent: &[&RuleSettings],
) -> Edit {
    let mut edit = meet(family, context, &needs);
    for _ in 0..MOST_ROUNDS {
        let before = needs.clone();
        for verdict in brought_about(family, context, &edit, silent) {
            needs.fill_from(&verdict.needs);
        }
        if needs == before {
            break;
        }
        edit = meet(family, context, &needs);
    }
    edit
}

/// The verdicts that the edited request would get.
fn brought_about(
    family: &Family,
    context: &Context,
    edit: &Edit,
    rules: &[&RuleSettings],
) -> Vec<Verdict> {
    if !(edit.reshapes() || edit.changes_gpus() || edit.memory.is_some()) {
        return Vec::new();
    }
    let after = family.after(edit);
    let told = rules.iter().filter(|settings| settings.action >= Action::Mention);
    let verdicts = told.filter_map(|settings| {
        settings.less_the_excused(settings.verdict_on_all(&after, context)?, &after, context)
    });
    // That runs fell short of the old request says nothing of the new one.
    verdicts.filter(|it| it.caveat.is_none() && it.is_blame() && !it.needs.is_for_more()).collect()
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
    let needs = if context.has_done_the_work(family) { needs } else { &only_more };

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
    /// Set if that is a cut.
    cut: Option<Cut>,
}

fn edit_to(family: &Family, context: &Context, shape: Shape, memory: Memory) -> Edit {
    let request = &family.request;
    let mut edit = shape.as_edit_of(request);
    // Memory that comes by the core, node or GPU would shrink with them, so its total is restated.
    if memory.amount != request.memory || edit.reshapes() || edit.gpus.is_some() {
        edit.memory = memory.amount;
        edit.firmness = memory.cut.map(|cut| cut.firmness);
        if memory.cut.is_some_and(|cut| cut.is_tight) {
            edit.memory_on_retry = request.memory;
        }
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
    let kept = |amount| Some(Memory { amount, cut: None });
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
    let cut = if needs.less_memory { memory::cut(family, context, needs, &after) } else { None };
    match cut {
        Some(cut) if cut.amount < usable => {
            Some(Memory { amount: Some(cut.amount), cut: Some(cut) })
        }
        _ => kept(Some(usable)),
    }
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
    // Memory that the site does not schedule is written as a total, and holds whatever the shape.
    if after.size() == request.size() || request.memory_request.per.is_none() {
        return Some(Memory { amount: request.memory, cut: None });
    }

    let written = request.written_memory()?;
    let holds_the_work = context.recent.even_need()? <= written && !family.hides_address_space();
    let stays_whole = request.memory_request.per == Some(Per::Job);
    let amount = Some(written.times(after.memory_parts().into()));
    (holds_the_work || stays_whole).then_some(Memory { amount, cut: None })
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

    // The script's runs with shorter limits get the longest, if they may need more than they had.
    let is_outrun = |(own, took): &(Option<Seconds>, Seconds)| {
        reshape::time_after(*took, family, context, edit) > *own
    };
    if family.limits_in_use().iter().any(is_outrun) {
        return Some(limit);
    }

    let may_be_slower = edit.bundle.is_some() || edit.gpu_model.is_some();
    let shorter = needs.shorter_limit.filter(|_| !may_be_slower)?;
    let shortest = context.limits.shortest_time_limit.unwrap_or_default();
    let shorter = shorter.max(slowed.unwrap_or_default().times(2.0)).max(shortest).rounded_up();
    (shorter <= limit.times(LARGEST_PART_KEPT)).then_some(shorter)
}
