//! What a job held. The dialects say it differently, and Torque in four ways.

use std::borrow::Cow;

use super::message::Message;
use crate::model::text::whole;
use crate::model::{Bytes, Inventory, Job, Scheduler, Seconds, Spread, hostlist};
use crate::source::batch::{self, Flaw};
use crate::source::fields::{clock_seconds, cut, pairs, pieces};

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
    let m = message;
    let pro = !(m.exec_vnode.is_empty() && m.select.is_empty() && m.run_count.is_empty());
    let (names, host_count, slots, on_first) = hosts(m.exec_host);
    let slots = Some(slots).filter(|slots| *slots > 0);
    let bytes = |text: &str| Bytes::parse(text, Bytes(1)).map(|size| size.0);
    let size = |key, text: &str| match text {
        "" => Ok(None),
        _ => bytes(text).map(Some).ok_or_else(|| Flaw::value(key, text, "a size")),
    };
    // Edited logs have been seen with the node list under `nodect`.
    let node_list = if m.nodes.is_empty() { m.nodect } else { m.nodes };
    let listed_nodes =
        || pieces(node_list, b'+').map(|chunk| counted(chunk).0).fold(0, u32::saturating_add);

    let cores = if pro {
        whole(m.mppwidth)
            .or(whole(m.ncpus))
            .or_else(|| total(m.exec_vnode, &["ncpus"], whole))
            .or(slots)
    } else {
        // Torque's `ncpus` can say 1 beside `nodes=1:ppn=4`.
        let asked = || total(node_list, &["ppn"], whole).or(whole(m.procs)).or(whole(m.ncpus));
        whole(m.mppwidth).or(whole(m.slots)).or(slots).or_else(asked)
    };
    let cores = match cores {
        Some(cores @ Job::MOST_CORES..) => batch::count("the number of cores", &cores.to_string())?,
        cores => cores.unwrap_or(0) as u32,
    };
    let for_job = size("Resource_List.mem", m.mem)?;
    let by_process =
        size("Resource_List.pmem", m.pmem)?.map(|each| each.saturating_mul(cores.into()));
    let memory = (for_job.max(by_process))
        .or_else(|| total(m.select, &["mem"], bytes))
        .or_else(|| task_total(m.task_request, "memory", bytes));
    let gpus = whole(m.gpus)
        .or_else(|| total(if pro { m.select } else { node_list }, &["ngpus", "gpus", "gpu"], whole))
        .or_else(|| task_total(m.task_request, "gpus", whole))
        .or_else(|| whole(m.gres.strip_prefix("gpus:")?));

    job.hosts = names;
    job.tasks = total(m.select, &["mpiprocs"], whole).and_then(|tasks| tasks.try_into().ok());
    let request = &mut job.request;
    request.scheduler = if pro { Scheduler::PbsPro } else { Scheduler::Torque };
    request.cores = cores;
    request.nodes =
        if host_count > 0 || node_list.is_empty() { host_count } else { listed_nodes() };
    request.memory = memory.and_then(|bytes| Bytes::checked(bytes as f64)).and_then(Bytes::nonzero);
    request.memory_request.per_core = by_process > for_job;
    request.gpus = Some(gpus.unwrap_or(0).min(Job::MOST_CORES) as u32);
    request.time_limit =
        clock_seconds(m.walltime).and_then(Seconds::checked).filter(|limit| limit.0 > 0);

    // The daemons miss ranks started by ssh, and nothing in a record shows whether they did.
    if request.nodes > 1 || !m.mppwidth.is_empty() {
        let even = cores.div_ceil(request.nodes.max(1));
        job.spread = Spread::Unproven { one_host: even.max(on_first.min(cores.into()) as u32) };
    }
    let whole_hosts =
        m.place.contains("exclhost") || (m.place.contains("excl") && !m.exec_vnode.contains('['));
    if whole_hosts && let Some(nodes) = inventory.place(job).filter(|nodes| nodes.cpus > cores) {
        (job.cores_asked, job.request.cores) = (Some(cores), nodes.cpus);
    }
    Ok(())
}
