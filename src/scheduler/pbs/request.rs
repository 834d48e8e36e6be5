//! What a job held. The dialects say it differently, and Torque in four ways.

use std::borrow::Cow;

use super::message::{Key, Message};
use crate::input::fields::{clock_seconds, cut, pairs, pieces};
use crate::model::text::whole;
use crate::model::{Bytes, Inventory, Job, Scheduler, Seconds, Spread, hostlist};
use crate::scheduler::batch::{self, Flaw};

/// Splits `2:ncpus=4` into its count and the rest. A chunk with no count, or a host name, is one.
pub fn counted(chunk: &str) -> (u32, &str) {
    let (first, rest) = cut(chunk, b':').unwrap_or((chunk, ""));
    whole(first).map_or((1, chunk), |count| (count.min(Job::MOST_CORES) as u32, rest))
}

/// Adds up one amount over the chunks of `2:ncpus=4+1:ncpus=1`. `None` if no chunk names it.
fn total(chunks: &str, names: &[&str], parse: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    pieces(chunks, b'+').map(counted).fold(None, |sum, (count, chunk)| {
        let each = pairs(chunk, b':').find(|(name, _)| names.contains(name));
        match each.and_then(|(_, value)| parse(value.trim_end_matches(')'))) {
            Some(each) => {
                Some(sum.unwrap_or(0u64).saturating_add(each.saturating_mul(count.into())))
            }
            None => sum,
        }
    })
}

/// The same over Torque 6's `-L tasks=2:lprocs=4 -L ...`, where amounts are per task.
fn task_total(request: &str, name: &str, parse: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let groups = request.split("-L ").filter_map(|group| group.trim().strip_prefix("tasks="));
    groups.filter_map(|group| total(group, &[name], &parse)).reduce(u64::saturating_add)
}

/// The hosts in `exec_host`, with the slots on all of them and on the first.
///
/// Pro writes `n1/0*4+n2/3`; Torque `n1/0+n1/1`, or from 5.1 `n1/0-3,7`.
fn hosts(exec_host: &str) -> (Cow<'_, str>, u32, u64, u64) {
    let mut names = Vec::new();
    let (mut first, mut previous) = ("", "");
    let (mut slots, mut on_first) = (0u64, 0u64);
    for part in pieces(exec_host, b'+').filter(|part| !part.is_empty()) {
        let (host, cpus) = cut(part, b'/').unwrap_or((part, ""));
        let in_range = |range| match cut(range, b'-') {
            Some((low, high)) => {
                whole(high).zip(whole(low)).map_or(1, |(high, low)| high.saturating_sub(low) + 1)
            }
            None => 1,
        };
        let count = match cut(cpus, b'*') {
            Some((_, count)) => whole(count).unwrap_or(1),
            None => pieces(cpus, b',').map(in_range).fold(0, u64::saturating_add),
        };
        first = if first.is_empty() { host } else { first };
        slots = slots.saturating_add(count);
        if host == first {
            on_first = on_first.saturating_add(count);
        } else if host != previous {
            names.push(host);
        }
        previous = host;
    }
    let (list, count) = hostlist::join(first, names);
    (list, count, slots, on_first)
}

pub fn read<'a>(
    message: &Message<'a>,
    inventory: &Inventory,
    job: &mut Job<'a>,
) -> Result<(), Flaw> {
    let pro = !(message.get(Key::ExecVnode).is_empty()
        && message.get(Key::Select).is_empty()
        && message.get(Key::RunCount).is_empty());
    let (names, host_count, slots, on_first) = hosts(message.get(Key::ExecHost));
    let slots = Some(slots).filter(|slots| *slots > 0);
    let bytes = |text: &str| Bytes::parse(text, Bytes(1)).map(|size| size.0);
    let size = |key, text: &str| match text {
        "" => Ok(None),
        _ => bytes(text).map(Some).ok_or_else(|| Flaw::value(key, text, "a size")),
    };
    // Edited logs have been seen with the node list under `nodect`.
    let node_list = if message.get(Key::Nodes).is_empty() {
        message.get(Key::Nodect)
    } else {
        message.get(Key::Nodes)
    };
    let listed_nodes =
        || pieces(node_list, b'+').map(|chunk| counted(chunk).0).fold(0, u32::saturating_add);

    let cores = if pro {
        whole(message.get(Key::Mppwidth))
            .or(whole(message.get(Key::Ncpus)))
            .or_else(|| total(message.get(Key::ExecVnode), &["ncpus"], whole))
            .or(slots)
    } else {
        // Torque's `ncpus` can say 1 beside `nodes=1:ppn=4`.
        let asked = || {
            total(node_list, &["ppn"], whole)
                .or(whole(message.get(Key::Procs)))
                .or(whole(message.get(Key::Ncpus)))
        };
        whole(message.get(Key::Mppwidth))
            .or(whole(message.get(Key::Slots)))
            .or(slots)
            .or_else(asked)
    };
    let cores = match cores {
        Some(cores @ Job::MOST_CORES..) => batch::count("the number of cores", &cores.to_string())?,
        cores => cores.unwrap_or(0) as u32,
    };
    let for_job = size("Resource_List.mem", message.get(Key::Mem))?;
    let by_process = size("Resource_List.pmem", message.get(Key::Pmem))?
        .map(|each| each.saturating_mul(cores.into()));
    let memory = (for_job.max(by_process))
        .or_else(|| total(message.get(Key::Select), &["mem"], bytes))
        .or_else(|| task_total(message.get(Key::TaskRequest), "memory", bytes));
    let gpus = whole(message.get(Key::Gpus))
        .or_else(|| {
            total(
                if pro { message.get(Key::Select) } else { node_list },
                &["ngpus", "gpus", "gpu"],
                whole,
            )
        })
        .or_else(|| task_total(message.get(Key::TaskRequest), "gpus", whole))
        .or_else(|| whole(message.get(Key::Gres).strip_prefix("gpus:")?));

    job.hosts = names;
    job.tasks = (cores > 1)
        .then(|| total(message.get(Key::Select), &["mpiprocs"], whole)?.try_into().ok())
        .flatten();
    let request = &mut job.request;
    request.scheduler = if pro { Scheduler::PbsPro } else { Scheduler::Torque };
    request.cores = cores;
    request.nodes =
        if host_count > 0 || node_list.is_empty() { host_count } else { listed_nodes() };
    request.memory = memory.and_then(|bytes| Bytes::checked(bytes as f64)).and_then(Bytes::nonzero);
    request.memory_request.per_core = by_process > for_job;
    request.gpus = Some(gpus.unwrap_or(0).min(Job::MOST_CORES) as u32);
    request.time_limit = clock_seconds(message.get(Key::Walltime))
        .and_then(Seconds::checked)
        .filter(|limit| limit.0 > 0);

    // The daemons miss ranks started by ssh, and nothing in a record shows whether they did.
    if request.nodes > 1 || !message.get(Key::Mppwidth).is_empty() {
        let even = cores.div_ceil(request.nodes.max(1));
        job.spread = Spread::Unproven { one_host: even.max(on_first.min(cores.into()) as u32) };
    }
    let whole_hosts = pieces(message.get(Key::Place), b':').any(|way| {
        way == "exclhost" || (way == "excl" && !message.get(Key::ExecVnode).contains('['))
    });
    if whole_hosts && let Some(nodes) = inventory.place(job).filter(|nodes| nodes.cpus > cores) {
        (job.cores_asked, job.request.cores) = (Some(cores), nodes.cpus);
    }
    Ok(())
}
