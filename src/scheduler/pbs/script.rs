//! `#PBS` lines in a user's own script.

use super::typed::Typed as Recorded;
use super::{chunks, write};
use crate::input::fields::{clock_seconds, pieces};
use crate::model::text::whole;
use crate::model::{Bytes, Dialect, Edit, Per, Request, Seconds};
use crate::scheduler::directives::header::{Grammar, Header, Item, Typed};
use crate::scheduler::directives::syntax::{Part, Stated, Syntax, Variable};
use crate::scheduler::lines::{Lines, size};

pub const SYNTAX: Syntax = Syntax {
    grammar: Grammar { prefix: "#PBS", reads_past_commands: false, items },
    name: "-N",
    script_name,
    stated,
    lines,
    variables: &[
        Variable::always("PBS_NP", Part::Ranks),
        Variable::always("PBS_NUM_PPN", Part::CoresPerNode),
        Variable::always("PBS_NUM_NODES", Part::Nodes),
    ],
};

fn items<'s>(option: &Typed<'s>) -> Vec<Item<'s>> {
    match option.short() {
        ("-l", list) => option.list("-l", list),
        (name, value) => vec![option.item(name, value)],
    }
}

fn bytes(text: &str) -> Option<u64> {
    Bytes::parse(text, Bytes(1)).map(|size| size.0)
}

fn stated(header: &Header, request: &Request) -> Option<Stated> {
    let chunks = header.get("-l select").or(header.get("-l nodes"));
    let count = |total: u64| u32::try_from(total).ok();
    let in_chunks = |names: &[&str]| count(chunks::total(chunks?, names, whole)?);
    let one_each = |chunks| {
        pieces(chunks, b'+').fold(0u32, |sum, chunk| sum.saturating_add(chunks::counted(chunk).0))
    };
    let for_the_job = header.count("-l ncpus").or(header.count("-l procs"));
    let cores = in_chunks(&["ncpus", "ppn"]).or(for_the_job).or(chunks.map(one_each));

    let gpu_name = write::gpu_name(request);
    // Beside `min_walltime`, the scheduler overwrites it.
    let walltime = if header.has("-l min_walltime") { None } else { header.get("-l walltime") };
    let asked = &request.memory_request;
    let name = if asked.name.is_empty() { "mem" } else { &asked.name };
    let per = if asked.per == Some(Per::Core) { Per::Core } else { Per::Job };
    let by_name = header.get(&format!("-l {name}")).and_then(bytes).map(|each| (Bytes(each), per));
    let memory = chunks.and_then(|chunks| chunks::total(chunks, &["mem"], bytes));
    Some(Stated {
        cores: cores.or(Some(1)),
        ranks: in_chunks(&["mpiprocs"]),
        // Several chunks can share a node.
        nodes: None,
        gpus: in_chunks(&[gpu_name, "gpus"]).or(header.count(&format!("-l {gpu_name}"))),
        memory: memory.map(|total| (Bytes(total), Per::Job)).or(by_name),
        time_limit: walltime.and_then(clock_seconds).and_then(Seconds::checked),
        whole_nodes: header.get("-l place").is_some_and(|place| place.contains("excl")),
        // Chunks that name hosts are of different kinds, and are left alone anyway.
        names_its_nodes: false,
    })
}

/// A script keeps to its own of the three ways to ask, as a site may allow no other.
fn lines(header: &Header, request: &Request, edit: &Edit) -> Lines {
    let mut as_written = request.clone();
    let recorded = Recorded::of(&request.typed);
    let with = |chunks| Recorded { chunks, ..recorded }.to_keep();
    let has_totals = header.has("-l ncpus") || header.has("-l procs") || header.has("-l mem");
    let mut lines = match (header.get("-l select"), header.get("-l nodes")) {
        (Some(chunks), _) => {
            as_written.typed = with(chunks);
            write::lines(&as_written, edit)
        }
        (None, Some(nodes)) => {
            (as_written.dialect, as_written.typed) = (Dialect::Torque, with(nodes));
            as_written.memory_request.per = whole_job_unless_by_core(request);
            write::lines(&as_written, edit)
        }
        (None, None) if has_totals => totals(header, request, edit),
        (None, None) => write::lines(request, edit),
    };

    if request.dialect == Dialect::PbsPro
        && !lines.options.iter().any(|it| it.starts_with("-l place="))
    {
        write::share_nodes(request, edit, &mut lines);
    }
    lines
}

fn whole_job_unless_by_core(request: &Request) -> Option<Per> {
    request.memory_request.per.filter(|per| *per == Per::Core).or(Some(Per::Job))
}

/// As in `-l ncpus=4,mem=8gb`.
fn totals(header: &Header, request: &Request, edit: &Edit) -> Lines {
    let others =
        Edit { time_limit: edit.time_limit, resource: edit.resource.clone(), ..Edit::default() };
    let mut lines = write::lines(request, &others);
    let mut after = edit.applied_to(request);
    after.memory_request.per = whole_job_unless_by_core(request);

    let cores = if header.has("-l procs") { "procs" } else { "ncpus" };
    lines.options.extend(edit.cores.map(|count| format!("-l {cores}={count}")));
    lines.options.extend(edit.gpus.map(|count| format!("-l {}={count}", write::gpu_name(request))));
    if let Some(written) = after.written_memory().filter(|_| edit.memory.is_some()) {
        let name = Some(after.memory_request.name.as_str()).filter(|name| !name.is_empty());
        lines.set(format!("-l {}={}", name.unwrap_or("mem"), size(written, write::UNITS)));
    }
    lines
}

/// Torque adds the index to a task's name.
fn script_name(name: &str, index: Option<u32>) -> &str {
    index.and_then(|index| name.strip_suffix(&format!("-{index}"))).unwrap_or(name)
}
