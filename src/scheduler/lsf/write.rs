//! An edit as LSF directives.

use super::requirement;
use crate::model::{Edit, Request};
use crate::scheduler::lines::{Hint, Lines, SHORT_UNITS, bundle_loop, size, word};

pub fn lines(request: &Request, edit: &Edit, name: &str) -> Lines {
    let mut lines = with_a_line_for_each_section(request, edit, name);
    if requirement::allows_only_one(request) {
        join_requirements(&mut lines);
    }
    lines
}

pub fn join_requirements(lines: &mut Lines) {
    let Some(first) = lines.options.iter().position(|option| option.starts_with("-R ")) else {
        return;
    };
    let all: Vec<_> = lines.options.extract_if(.., |option| option.starts_with("-R ")).collect();
    let sections = Vec::from_iter(all.iter().map(|option| option[3..].trim_matches('"')));
    lines.options.insert(first, format!("-R \"{}\"", sections.join(" ")));
    lines.hints.push(Hint::OneRequirement);
}

pub fn with_a_line_for_each_section(request: &Request, edit: &Edit, name: &str) -> Lines {
    let after = edit.applied_to(request);
    let mut lines = Lines::after("#BSUB ");

    let (_, is_threaded) = requirement::typed(request);
    let tasks = if is_threaded { after.rank_count() } else { after.cores };
    if edit.cores.is_some() {
        lines.set(format!("-n {tasks}"));
    }
    if edit.cores.is_some() && is_threaded {
        lines.set(format!("-R \"affinity[core({})]\"", after.threads()));
    }
    if edit.reshapes() {
        let span = match after.node_count() {
            1 => "hosts=1".into(),
            hosts => format!("ptile={}", tasks.div_ceil(hosts)),
        };
        lines.set(format!("-R \"span[{span}]\""));
    }
    if edit.leaves_whole_nodes && request.cores_asked.is_some() {
        lines.drop_options(["-x"]);
    }

    let reserved = reservations(&after, edit);
    if !reserved.is_empty() {
        lines.set(format!("-R \"rusage[{}]\"", reserved.join(":")));
    }
    if edit.changes_gpus() || (edit.nodes.is_some() && after.gpu_count() > 0) {
        let model =
            edit.gpu_model.as_deref().map(|model| format!(":gmodel={}", word(model, "MODEL")));
        let each = after.gpu_count().div_ceil(after.node_count());
        lines.set(format!("-gpu \"num={each}{}\"", model.unwrap_or_default()));
    }
    if lines.options.iter().any(|option| option.ends_with('"')) {
        lines.hints.push(Hint::KeepTheRest);
    }
    if after.written_memory() > request.written_memory() {
        lines.hints.push(Hint::RaiseMemoryLimit);
    }

    if let Some(limit) = edit.time_limit {
        let minutes = limit.0.div_ceil(60);
        lines.set(format!("-W {}:{:02}", minutes / 60, minutes % 60));
    }
    if let Some(bundle) = &edit.bundle {
        let name = name.split('[').next().unwrap_or(name);
        lines.set(format!("-J \"{}[1-{}]\"", word(name, "bundle"), bundle.jobs()));
        lines.body = bundle_loop(bundle, "LSB_JOBINDEX");
    }
    lines
}

fn reservations(after: &Request, edit: &Edit) -> Vec<String> {
    let mut items = Vec::new();
    if let Some(written) = after.written_memory().filter(|_| edit.memory.is_some()) {
        let amount = match after.memory_request.unit {
            Some(unit) => written.0.div_ceil(unit.0.max(1)).to_string(),
            None => size(written, SHORT_UNITS),
        };
        items.push(format!("mem={amount}{}", requirement::typed(after).0));
    }
    if let Some(resource) = &edit.resource {
        items.push(format!("{}={}", word(&resource.name, "RESOURCE"), resource.written("G")));
    }
    items
}
