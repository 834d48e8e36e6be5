//! `#SBATCH` lines in a user's own script.

use super::gres::Gpus;
use super::submit_line::{long_name, memory_per, sizes_in, usual_name};
use super::{values, write};
use crate::model::{Bytes, Edit, Per, Request, Seconds};
use crate::scheduler::directives::header::{Grammar, Header, Item, Typed, unquote};
use crate::scheduler::directives::syntax::{Part, Stated, Syntax, Variable};
use crate::scheduler::lines::Lines;

pub const SYNTAX: Syntax = Syntax {
    grammar: Grammar { prefix: "#SBATCH", reads_past_commands: false, items },
    name: "--job-name",
    script_name: |name, _| name,
    stated,
    lines,
    variables: &[
        Variable::with(&["--cpus-per-task"], "SLURM_CPUS_PER_TASK", Part::CoresPerRank),
        Variable::with(&["--ntasks", "--ntasks-per-node"], "SLURM_NTASKS", Part::Ranks),
        Variable::with(&["--ntasks", "--ntasks-per-node"], "SLURM_NPROCS", Part::Ranks),
        Variable::with(&["--ntasks-per-node"], "SLURM_NTASKS_PER_NODE", Part::RanksPerNode),
        Variable::always("SLURM_TASKS_PER_NODE", Part::RanksPerNode),
        Variable::always("SLURM_CPUS_ON_NODE", Part::CoresPerNode),
        Variable::always("SLURM_JOB_CPUS_PER_NODE", Part::CoresPerNode),
        Variable::always("SLURM_JOB_NUM_NODES", Part::Nodes),
        Variable::always("SLURM_NNODES", Part::Nodes),
        Variable::with(&["--mem"], "SLURM_MEM_PER_NODE", Part::MemoryPerNode),
        Variable::with(&["--mem-per-cpu"], "SLURM_MEM_PER_CPU", Part::MemoryPerCore),
        Variable::always("SLURM_GPUS_ON_NODE", Part::GpusPerNode),
        Variable::with(&["--gpus-per-node"], "SLURM_GPUS_PER_NODE", Part::GpusPerNode),
        Variable::with(&["--gpus"], "SLURM_GPUS", Part::Gpus),
    ],
};

fn items<'s>(option: &Typed<'s>) -> Vec<Item<'s>> {
    let item = |name: &str, value| option.item(format!("--{}", usual_name(name)), value);
    let item = match option.name.strip_prefix("--") {
        Some(long) => match long.split_once('=') {
            Some((name, value)) => item(name, unquote(value)),
            None => item(long, option.value()),
        },
        None if option.name.starts_with('-') => {
            let (name, value) = option.short();
            item(long_name(&name[1..]), value)
        }
        None => option.item(option.name, option.value()),
    };
    vec![item]
}

fn stated(header: &Header, request: &Request) -> Option<Stated> {
    if header.has("hetjob") || header.has("packjob") {
        return None;
    }
    let nodes = header.count("--nodes");
    let on_all_nodes = |each: u32| each.saturating_mul(nodes.unwrap_or(request.node_count()));
    let by_node = header.count("--ntasks-per-node").map(on_all_nodes);
    let tasks = header.count("--ntasks").or(by_node).unwrap_or(on_all_nodes(1));
    let gpus = gpus(header, on_all_nodes(1), tasks);
    let tasks = header.count("--ntasks-per-gpu").map_or(tasks, |each| each.saturating_mul(gpus));

    let for_the_gpus = header.count("--cpus-per-gpu").map(|each| each.saturating_mul(gpus));
    let by_task = header.count("--cpus-per-task").map(|each| each.saturating_mul(tasks));
    // A site may give each GPU cores, and whole nodes have as many as they have.
    let is_up_to_the_site = gpus > 0 || header.has("--exclusive") || header.has("--mincpus");
    let ways = [("--mem", Per::Node), ("--mem-per-cpu", Per::Core), ("--mem-per-gpu", Per::Gpu)];
    let memory =
        |(option, per)| Some((Bytes::parse(header.get(option)?, Bytes::MIB)?.nonzero()?, per));
    Some(Stated {
        cores: by_task.or(for_the_gpus).or((!is_up_to_the_site).then_some(tasks)),
        ranks: Some(tasks),
        nodes,
        // A whole node comes with all its GPUs.
        gpus: Some(gpus).filter(|gpus| !header.has("--exclusive") || *gpus >= request.gpu_count()),
        whole_nodes: header.get("--exclusive") == Some(""),
        names_its_nodes: header.has("--nodelist") || header.has("--nodefile"),
        memory: ways.into_iter().find_map(memory),
        time_limit: header.get("--time").and_then(time_limit),
    })
}

fn gpus(header: &Header, nodes: u32, tasks: u32) -> u32 {
    // `4` or `a100:4`.
    let count = |option| header.get(option)?.rsplit(':').next()?.parse::<u32>().ok();
    let by_gres = header.get("--gres").map(|list| Gpus::from_gres(list).count());
    let by_node = count("--gpus-per-node").or(by_gres).map(|each| each.saturating_mul(nodes));
    let by_task = count("--gpus-per-task").map(|each| each.saturating_mul(tasks));
    count("--gpus").or(by_task).or(by_node).unwrap_or(0)
}

/// `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`.
fn time_limit(text: &str) -> Option<Seconds> {
    let (days, clock) =
        text.split_once('-').map_or((None, text), |(days, rest)| (Some(days), rest));
    let parts = clock.split(':').map(|part| part.parse::<u32>().ok().map(f64::from));
    let seconds = match (days, &parts.collect::<Option<Vec<_>>>()?[..]) {
        (_, [hours, minutes, seconds]) => hours * 3600.0 + minutes * 60.0 + seconds,
        (Some(_), [hours, minutes]) => hours * 3600.0 + minutes * 60.0,
        (Some(_), [hours]) => hours * 3600.0,
        (None, [minutes, seconds]) => minutes * 60.0 + seconds,
        (None, [minutes]) => minutes * 60.0,
        _ => return None,
    };
    values::time_limit(f64::from(days.unwrap_or("0").parse::<u32>().ok()?) * 86_400.0 + seconds)
}

fn lines(header: &Header, request: &Request, edit: &Edit) -> Lines {
    let options = header.items.iter().filter(|item| item.key.len() > 2);
    let options = options.map(|item| format!(" {}={}", item.key, item.value.replace(' ', "_")));
    let mut as_written = request.clone();
    as_written.typed = sizes_in(&format!("sbatch{}", options.collect::<String>()));
    as_written.memory_request.per = memory_per(&as_written.typed);
    // The script names the model, if it wants one.
    as_written.gpu_model.clear();

    let mut lines = write::lines(&as_written, edit);
    keep_tasks_per_node(&mut lines, header, edit.applied_to(request).node_count());
    lines.drop_options(edit.cores.map(|_| "--mincpus"));
    let goes_without_saying = |option: &String| {
        ["--ntasks", "--cpus-per-task"].iter().any(|name| {
            !header.has(name) && option.strip_prefix(name).is_some_and(|value| value == "=1")
        })
    };
    lines.options.retain(|option| !goes_without_saying(option));
    lines
}

/// A script that counts its tasks by the node goes on doing so.
fn keep_tasks_per_node(lines: &mut Lines, header: &Header, nodes: u32) {
    const BY_NODE: &str = "--ntasks-per-node";
    let tasks =
        lines.options.iter().find_map(|option| option.strip_prefix("--ntasks=")?.parse().ok());
    let Some(tasks) =
        tasks.filter(|tasks: &u32| header.has(BY_NODE) && tasks.is_multiple_of(nodes))
    else {
        return;
    };

    lines.remove.retain(|option| *option != BY_NODE);
    lines.options.retain(|option| header.has("--ntasks") || !option.starts_with("--ntasks="));
    lines.options.push(format!("{BY_NODE}={}", tasks / nodes));
}
