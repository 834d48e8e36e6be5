//! A tool has one setting for a unit, so an edit of it must suit all the requests that the unit had.

use super::context::Context;
use super::family::Family;
use super::rounding::round_up;
use crate::launcher::{Launched, Role, Step};
use crate::model::{Edit, Per, StepBounds};

/// What a figure leaves above the most that a run with another request took.
const ROOM: f64 = 1.25;

pub fn fit_every_run(edit: &mut Edit, family: &Family, context: &Context) {
    if family.role() == Role::Plain {
        return;
    }
    if edit.firmness.is_none() && edit.memory == family.request.memory {
        restate_memory(edit, family, context);
    }

    let recent = &context.recent;
    let longest_limit = recent.all().filter_map(|runs| runs.size.time_limit).max();
    let needed = Some(recent.longest().times(ROOM).rounded_up()).min(longest_limit);
    // A tool groups tiny tasks in its own way, and sizes the groups itself.
    edit.time_limit = edit.time_limit.filter(|_| edit.bundle.is_none());
    edit.time_limit = edit.time_limit.and(edit.time_limit.max(needed));
}

/// Whether we can write a setting that has its tool try a failed run again with more memory.
pub fn can_retry(family: &Family, context: &Context) -> bool {
    let Some(Launched { launcher, unit }) = Launched::by_a_tool(&family.id.stem) else {
        return false;
    };
    let (name, request) = (family.name(), &family.request);
    let edit = Edit { memory: request.memory, time_limit: request.time_limit, ..Edit::default() };
    let step = Step::new(unit, &name, request, edit, bounds(family, context));
    launcher.can_retry(&step) && launcher.can_set(&step)
}

/// Only a pipeline's steps are tried again with more, or reached by each other's settings.
pub fn bounds(family: &Family, context: &Context) -> StepBounds {
    if family.role() != Role::Task {
        return StepBounds::default();
    }
    StepBounds {
        longest_time_limit: context.limits.longest_time_limit,
        most_memory: context.most_memory(family, family.request.node_count()),
        namesakes: family.namesakes.clone(),
    }
}

/// Memory is restated in case it comes with the cores. Where the unit has had other amounts, the
/// tool works it out for each run, and a fixed figure would end that.
fn restate_memory(edit: &mut Edit, family: &Family, context: &Context) {
    let (request, recent) = (&family.request, &context.recent);
    let most_held = recent.all().filter_map(|runs| runs.size.memory).max();
    if most_held <= request.memory {
        return;
    }

    let comes_with_the_shape = matches!(request.memory_request.per, Some(Per::Core | Per::Gpu))
        || context.default_memory(family).is_some();
    let after = edit.applied_to(request);
    let needed = recent.even_need().map(|need| round_up(need.times(ROOM), &after)).min(most_held);
    edit.memory = edit.memory.max(needed).filter(|_| comes_with_the_shape);
}
