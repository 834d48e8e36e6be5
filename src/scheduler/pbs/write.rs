//! An edit as PBS Pro or Torque directives.

use super::chunks;
use super::typed::Typed;
use crate::model::{Bytes, Dialect, Edit, Request, Seconds};
use crate::scheduler::lines::{Hint, Lines, bundle_loop, clock, is_plain, size, word};

pub const UNITS: [&str; 3] = ["kb", "mb", "gb"];

pub fn lines(request: &Request, edit: &Edit) -> Lines {
    let after = edit.applied_to(request);
    let mut lines = Lines::after("#PBS ");
    let (array, index) = if request.dialect == Dialect::PbsPro {
        select(request, &after, edit, &mut lines);
        share_nodes(request, edit, &mut lines);
        ("-J", "PBS_ARRAY_INDEX")
    } else {
        nodes(request, &after, edit, &mut lines);
        ("-t", "PBS_ARRAYID")
    };

    if let Some(resource) = &edit.resource {
        lines.set(format!("-l {}={}", word(&resource.name, "RESOURCE"), resource.written("gb")));
    }
    if let Some(limit) = edit.time_limit {
        time_limit(request, limit, &mut lines);
    }
    if let Some(bundle) = &edit.bundle {
        lines.set(format!("{array} 1-{}", bundle.jobs()));
        lines.body = bundle_loop(bundle, index);
        if request.dialect == Dialect::PbsPro {
            lines.set("-r y".into());
            lines.hints.push(Hint::ArraysRerun);
        }
    }
    lines
}

pub fn gpu_name(request: &Request) -> &str {
    word(Typed::of(&request.typed).gpu_name.unwrap_or_default(), "ngpus")
}

/// A `place` of the user's beats one that the queue gives by default, which removing theirs would not.
pub fn share_nodes(before: &Request, edit: &Edit, lines: &mut Lines) {
    if edit.leaves_whole_nodes && before.cores_asked.is_some() {
        let ways = Typed::of(&before.typed).place.split(':');
        let kept = ways
            .filter(|way| is_plain(way) && !matches!(*way, "" | "excl" | "exclhost" | "shared"));
        lines.set(format!("-l place={}", Vec::from_iter(kept.chain(["shared"])).join(":")));
    }
}

/// Given a range, the scheduler overwrites `walltime`, and may choose as little as the range's start.
fn time_limit(before: &Request, limit: Seconds, lines: &mut Lines) {
    let typed = Typed::of(&before.typed);
    let Some((least, had)) = typed.min_walltime.zip(before.time_limit) else {
        return lines.set(format!("-l walltime={}", clock(limit)));
    };
    let least = least.times(limit.as_f64() / had.as_f64()).rounded_up().min(limit);
    lines.set(format!("-l min_walltime={}", clock(least)));
    if typed.max_walltime.is_some_and(|most| most < limit) {
        lines.set(format!("-l max_walltime={}", clock(limit)));
    }
}

/// One chunk's items as they were typed, to be changed in place so that the rest are kept.
struct Chunk(Vec<String>);

impl Chunk {
    fn typed(items: &str, lines: &mut Lines) -> Self {
        let (plain, others): (Vec<_>, Vec<_>) =
            items.split(':').filter(|item| !item.is_empty()).partition(|item| is_plain(item));
        if !others.is_empty() {
            lines.hints.push(Hint::KeepTheRest);
        }
        Self(plain.into_iter().map(str::to_owned).collect())
    }

    fn find(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|item| item.split('=').next() == Some(name))
    }

    fn size(&self, name: &str) -> Option<Bytes> {
        Bytes::parse(self.0[self.find(name)?].split_once('=')?.1, Bytes(1))
    }

    fn set(&mut self, name: &str, value: impl std::fmt::Display) {
        let item = format!("{name}={value}");
        match self.find(name) {
            Some(at) => self.0[at] = item,
            None => self.0.push(item),
        }
    }
}

/// A new `select` replaces the old one whole.
fn select(before: &Request, after: &Request, edit: &Edit, lines: &mut Lines) {
    if !(edit.reshapes() || edit.changes_gpus() || edit.memory.is_some()) {
        return;
    }
    let cores = after.cores_asked.unwrap_or(after.cores);
    let (typed_count, items) = chunks::alike(Typed::of(&before.typed).chunks).unwrap_or((1, ""));
    let keeps_chunks =
        edit.nodes.is_none() && edit.ranks.is_none() && !edit.changes_gpus() && !items.is_empty();
    let count = if keeps_chunks { typed_count.max(1) } else { after.node_count() };

    let mut chunk = Chunk::typed(items, lines);
    chunk.set("ncpus", cores.div_ceil(count));
    if after.rank_count() > count || chunk.find("mpiprocs").is_some() {
        chunk.set("mpiprocs", after.rank_count().div_ceil(count));
    }
    if edit.cores.is_some() && chunk.find("ompthreads").is_some() {
        chunk.set("ompthreads", after.threads());
    }
    let for_a_chunk = |total: Bytes| size(Bytes(total.0.div_ceil(count.into())), UNITS);
    if let Some(total) = after.memory {
        chunk.set("mem", for_a_chunk(total));
    }
    // Nothing shows how much address space is needed, so none is taken away.
    if let Some(total) = chunk.size("vmem").map(|each| each.times(typed_count.into()))
        && (count != typed_count || after.memory > Some(total))
    {
        chunk.set("vmem", for_a_chunk(total.max(after.memory.unwrap_or_default())));
    }
    if after.gpu_count() > 0 {
        chunk.set(gpu_name(before), after.gpu_count().div_ceil(count));
    }
    if let Some(model) = &edit.gpu_model {
        chunk.set("gpu_type", word(model, "MODEL"));
    }
    lines.set(format!("-l select={count}:{}", chunk.0.join(":")));

    // The server writes a select for these too, and refuses them beside one.
    lines.drop_options(["-l nodes", "-l ncpus", "-l mem"]);
    if after.gpu_count() > 0 {
        lines.remove.push(format!("-l {}", gpu_name(before)));
    }
}

fn nodes(before: &Request, after: &Request, edit: &Edit, lines: &mut Lines) {
    let typed = Typed::of(&before.typed);
    if edit.reshapes() || edit.changes_gpus() {
        let (typed_count, items) = chunks::alike(typed.chunks).unwrap_or((1, ""));
        // A list may start with a host's name in place of a count.
        let names_a_host = typed_count == 1 && items == typed.chunks && !items.is_empty();
        let mut chunk = Chunk::typed(items, lines);
        if !names_a_host {
            chunk.0.insert(0, after.node_count().to_string());
        }

        chunk.set("ppn", after.cores.div_ceil(after.node_count()));
        if after.gpu_count() > 0 {
            chunk.set("gpus", after.gpu_count().div_ceil(after.node_count()));
        }
        chunk.0.extend(edit.gpu_model.as_deref().map(|model| word(model, "MODEL").to_owned()));
        lines.set(format!("-l nodes={}", chunk.0.join(":")));
        if !typed.chunks.contains("ppn=") {
            lines.drop_options(["-l procs", "-l ncpus"]);
        }
    }

    if let Some(written) = after.written_memory().filter(|_| edit.memory.is_some()) {
        let name = word(&after.memory_request.name, "mem");
        lines.set(format!("-l {name}={}", size(written, UNITS)));
        let goes_with_it = |vmem| {
            Some(vmem) == before.memory || (before.memory..after.memory).contains(&Some(vmem))
        };
        if name == "mem" && typed.vmem.is_some_and(goes_with_it) {
            lines.set(format!("-l vmem={}", size(written, UNITS)));
        }
    }
}
