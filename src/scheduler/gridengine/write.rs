//! An edit as Grid Engine directives.

use super::complexes::{self, ONLY_A_LIMIT};
use crate::input::fields::{clock_seconds, pairs};
use crate::model::{Bytes, Edit, Per, Request, Seconds};
use crate::scheduler::lines::{Hint, Lines, SHORT_UNITS, bundle_loop, clock, size, word};

pub fn lines(request: &Request, edit: &Edit) -> Lines {
    let after = edit.applied_to(request);
    let mut lines = Lines::after("#$ ");

    if let Some(slots) = edit.cores {
        lines.set(format!("-pe {} {slots}", word(&request.parallel_env, "smp")));
    }
    if edit.memory.is_some() {
        memory(request, &after, &mut lines);
    }
    slot_limits(request, &after, &mut lines);
    if let Some(gpus) = edit.gpus {
        let typed = pairs(&request.typed, b',').find(|(_, value)| value.is_empty());
        lines.set(format!("-l {}={gpus}", word(typed.map_or("", |(name, _)| name), "gpu")));
    }
    if let Some(model) = &edit.gpu_model {
        lines.set(format!("-l gpu_type={}", word(model, "MODEL")));
    }
    if let Some(resource) = &edit.resource {
        lines.set(format!("-l {}={}", word(&resource.name, "RESOURCE"), resource.written("G")));
    }
    if let Some(limit) = edit.time_limit {
        lines.set(format!("-l h_rt={}", clock(limit)));
        lines
            .options
            .extend(soft_limit(request, limit).map(|soft| format!("-l s_rt={}", clock(soft))));
    }
    if let Some(bundle) = &edit.bundle {
        lines.set(format!("-t 1-{}", bundle.jobs()));
        lines.body = bundle_loop(bundle, "SGE_TASK_ID");
    }
    lines
}

/// A job is signalled at `s_rt`, which most programs die of, so that keeps its distance from `h_rt`.
fn soft_limit(request: &Request, hard: Seconds) -> Option<Seconds> {
    let (_, typed) = pairs(&request.typed, b',').find(|(name, _)| *name == "s_rt")?;
    let soft = Seconds::checked(clock_seconds(typed)?)?;
    let warning = request.time_limit?.0.saturating_sub(soft.0);
    Some(Seconds(hard.0 - warning.min(hard.0 / 4)))
}

/// With fewer slots, a limit for each must grow, or the job no longer has the room that it had.
fn slot_limits(before: &Request, after: &Request, lines: &mut Lines) {
    for (name, value) in pairs(&before.typed, b',') {
        let Some((name, each)) = name.strip_prefix(ONLY_A_LIMIT).zip(complexes::size(value)) else {
            continue;
        };
        let rise = if after.memory > before.memory { after.gib() / before.gib() } else { 1.0 };
        let new = each.times(rise * f64::from(before.cores) / f64::from(after.cores.max(1)));
        if new > each {
            lines.set(format!("-l {name}={}", size(new, SHORT_UNITS)));
        }
    }
}

/// A job may name several complexes for its memory, and they must change together.
fn memory(before: &Request, after: &Request, lines: &mut Lines) {
    let Some((was, written)) = before.written_memory().zip(after.written_memory()) else { return };
    let main = &after.memory_request;
    lines.set(format!("-l {}={}", word(&main.name, "mem_free"), size(written, SHORT_UNITS)));

    for (name, value) in pairs(&before.typed, b',').filter(|(name, _)| {
        *name != main.name && *name != "s_rt" && !name.starts_with(ONLY_A_LIMIT)
    }) {
        let Some(each) = complexes::size(value) else { continue };
        let parts = f64::from(before.memory_parts()) / f64::from(after.memory_parts());
        let same_total = each.times(parts);
        // Nothing shows how much address space is needed, so none is taken away.
        let keeps_total = complexes::limits_address_space(name) && !main.limits_address_space;
        let other: Bytes = match keeps_total {
            _ if each == was && !keeps_total => written,
            true => same_total.max(written),
            false => same_total.min(written),
        };
        if other != each {
            lines.set(format!("-l {}={}", word(name, "mem_free"), size(other, SHORT_UNITS)));
        }
    }

    if before.cores != after.cores && main.per == Some(Per::Core) && !main.assumed {
        lines.hints.push(Hint::MemoryIsPerSlot);
    }
}
