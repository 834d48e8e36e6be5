//! What a job held. The dialects say it differently, and Torque in four ways.

use super::chunks::{self, counted, task_total, total};
use super::message::{Key, Message};
use super::typed::Typed;
use crate::input::fields::{clock_seconds, cut, pieces};
use crate::model::text::whole;
use crate::model::{Bytes, Dialect, Inventory, Job, MemoryRequest, Per, Request, Seconds, Sharing};
use crate::records::batch::Flaw;
use crate::records::hosts::{Hosts, hold_whole_hosts};
use crate::records::known_requests::{KnownRequests, Parsed};

/// All that [`parse`] reads, but for the vnodes.
const KEYS: [Key; 18] = [
    Key::Place,
    Key::MinWalltime,
    Key::MaxWalltime,
    Key::Slots,
    Key::TaskRequest,
    Key::Ncpus,
    Key::Mem,
    Key::Pmem,
    Key::Vmem,
    Key::Pvmem,
    Key::Gpus,
    Key::Gres,
    Key::Select,
    Key::Nodes,
    Key::Nodect,
    Key::Procs,
    Key::Mppwidth,
    Key::Walltime,
];

/// Pro writes `n1/0*4+n2/3`; Torque `n1/0+n1/1`, or from 5.1 `n1/0-3,7`.
pub fn hosts(exec_host: &str) -> Hosts<'_> {
    let in_range = |range| match cut(range, b'-') {
        Some((low, high)) => {
            whole(high).zip(whole(low)).map_or(1, |(high, low)| high.saturating_sub(low) + 1)
        }
        None => 1,
    };
    Hosts::of(pieces(exec_host, b'+').filter(|part| !part.is_empty()).map(|part| {
        let (host, cpus) = cut(part, b'/').unwrap_or((part, ""));
        match cut(cpus, b'*') {
            Some((_, count)) => (host, whole(count).unwrap_or(1)),
            None => (host, pieces(cpus, b',').map(in_range).fold(0, u64::saturating_add)),
        }
    }))
}

#[inline]
pub fn read(message: &Message, hosts: &Hosts, known: &mut KnownRequests) -> Result<Parsed, Flaw> {
    let pro = message.has(Key::ExecVnode) || message.has(Key::Select) || message.has(Key::RunCount);
    let vnodes = if message.whole(Key::Ncpus).is_none() { message.get(Key::ExecVnode) } else { "" };
    // What follows a lone vnode's name is quicker to compare than to read.
    let reserved = match cut(message.get(Key::ExecVnode), b':') {
        Some((_, amounts)) if hosts.count == 1 && cut(amounts, b'+').is_none() => {
            (amounts, was_killed_for_memory(message), None)
        }
        _ => ("", false, reserved_on_vnodes(message)),
    };
    let words =
        known.words((message.values_of(&KEYS), vnodes, reserved, hosts.slots, hosts.count, pro));
    if let Some(known) = known.get(words) {
        return Ok(known);
    }

    let job = Job::holding(parse(message, pro, hosts)?.into());
    known.remember(words, &job);
    Ok(job.into())
}

/// `None` for a record with no chunks on vnodes, and 0 where they reserved none.
#[inline]
fn reserved_on_vnodes(message: &Message) -> Option<u64> {
    if !message.has(Key::ExecVnode) || !message.has(Key::Select) {
        return None;
    }
    let amounts = pieces(message.get(Key::ExecVnode), b'+').filter_map(|vnode| {
        pieces(vnode.trim_end_matches(')'), b':').find_map(|item| bytes(item.strip_prefix("mem=")?))
    });
    // A limit that reserves nothing is still what a job that was killed for memory must raise.
    let all = amounts.fold(0, u64::saturating_add);
    (all > 0 || !was_killed_for_memory(message)).then_some(all)
}

fn was_killed_for_memory(message: &Message) -> bool {
    matches!(message.get(Key::ExitStatus), "-26" | "-27")
}

pub fn place<'a>(
    job: &mut Job<'a>,
    message: &Message,
    hosts: Hosts<'a>,
    inventory: &Inventory,
    has_exclusive_nodes: bool,
) {
    // The daemons miss ranks started by ssh, and nothing in a record shows whether they did.
    if job.request.nodes > 1 || message.has(Key::Mppwidth) {
        job.spread = hosts.unproven_spread(&job.request);
    }
    job.hosts = hosts.list;

    let asks_for = |wanted| pieces(message.get(Key::Place), b':').any(|way| way == wanted);
    // A node's own setting leaves no trace in the record.
    let sharing =
        if has_exclusive_nodes { inventory.place(job).map(|on| on.sharing) } else { None };
    let holds_its_vnodes = match sharing {
        Some(Sharing::Never) => true,
        Some(Sharing::OnlyIfAsked) => !asks_for("shared"),
        _ => asks_for("excl"),
    };
    if asks_for("exclhost") || (holds_its_vnodes && !message.get(Key::ExecVnode).contains('[')) {
        hold_whole_hosts(job, inventory);
    }
}

#[inline(never)]
fn parse(message: &Message, pro: bool, hosts: &Hosts) -> Result<Request, Flaw> {
    // Edited logs have been seen with the node list under `nodect`.
    let node_list = match message.get(Key::Nodes) {
        "" => message.get(Key::Nodect),
        list => list,
    };
    let chunks = if pro { message.get(Key::Select) } else { node_list };
    let nodes = match hosts.count {
        0 if !node_list.is_empty() => {
            pieces(node_list, b'+').map(|chunk| counted(chunk).0).fold(0, u32::saturating_add)
        }
        count => count,
    };
    let time = |key| {
        clock_seconds(message.get(key)).and_then(Seconds::checked).filter(|limit| limit.0 > 0)
    };

    let mut request = Request {
        dialect: if pro { Dialect::PbsPro } else { Dialect::Torque },
        cores: cores(message, pro, node_list, hosts.slots)?,
        nodes,
        gpus: Some(gpus(message, chunks).min(Job::MOST_CORES) as u32),
        time_limit: time(Key::Walltime),
        time_limit_is_fitted: message.has(Key::MinWalltime),
        ..Request::default()
    };
    read_memory(message, pro, &mut request)?;
    read_shape(chunks, pro, &mut request);
    let has_one_each = request.cores <= chunks::alike(chunks).map_or(u32::MAX, |(count, _)| count);
    request.cores_by_default =
        pro && !chunks.is_empty() && !chunks.contains("ncpus=") && !has_one_each;
    let has_vmem_too = !pro && message.has(Key::Mem);
    let typed = Typed {
        chunks,
        place: message.get(Key::Place),
        gpu_name: if request.gpu_count() > 0 { message.gpu_name } else { None },
        min_walltime: time(Key::MinWalltime),
        max_walltime: time(Key::MaxWalltime),
        vmem: if has_vmem_too { bytes(message.get(Key::Vmem)).map(Bytes) } else { None },
    };
    request.typed = typed.to_keep();
    Ok(request)
}

fn cores(message: &Message, pro: bool, node_list: &str, slots: u64) -> Result<u32, Flaw> {
    let number = |key| message.whole(key);
    let slots = Some(slots).filter(|slots| *slots > 0);
    let cores = if pro {
        number(Key::Ncpus)
            .or_else(|| total(message.get(Key::ExecVnode), &["ncpus"], whole))
            .or(slots)
    } else {
        // Torque's `ncpus` can say 1 beside `nodes=1:ppn=4`.
        let asked =
            || total(node_list, &["ppn"], whole).or(number(Key::Procs)).or(number(Key::Ncpus));
        number(Key::Slots).or(slots).or_else(asked)
    };
    match number(Key::Mppwidth).or(cores).unwrap_or(0) {
        cores @ 0..=Job::MOST_CORES => Ok(cores as u32),
        cores => Err(Flaw::value("the number of cores", &cores.to_string(), "a count")),
    }
}

fn gpus(message: &Message, chunks: &str) -> u64 {
    whole(message.get(Key::Gpus))
        .or_else(|| {
            total(chunks, &[message.gpu_name.unwrap_or("ngpus"), "ngpus", "gpus", "gpu"], whole)
        })
        .or_else(|| task_total(message.get(Key::TaskRequest), "gpus", whole))
        .or_else(|| whole(message.get(Key::Gres).strip_prefix("gpus:")?))
        .unwrap_or(0)
}

fn bytes(text: &str) -> Option<u64> {
    Bytes::parse(text, Bytes(1)).map(|size| size.0)
}

fn read_memory(message: &Message, pro: bool, request: &mut Request) -> Result<(), Flaw> {
    let size = |key, field| match message.get(key) {
        "" => Ok(None),
        text => bytes(text).map(Some).ok_or_else(|| Flaw::value(field, text, "a size")),
    };
    let on_all_cores = |each: u64| each.saturating_mul(request.cores.into());
    let asked = |name: &str, per| MemoryRequest {
        name: name.into(),
        per: Some(per),
        ..MemoryRequest::default()
    };

    let for_job = size(Key::Mem, "Resource_List.mem")?;
    let by_process = size(Key::Pmem, "Resource_List.pmem")?.map(on_all_cores);
    let in_chunks = total(message.get(Key::Select), &["mem"], bytes);
    let resident = for_job
        .max(by_process)
        .or(in_chunks)
        .or_else(|| task_total(message.get(Key::TaskRequest), "memory", bytes));

    let (memory, way) = if let Some(reserved) = reserved_on_vnodes(message) {
        // Beside a `select`, `pmem` and a queue's job-wide default are limits, and reserve nothing.
        let by_default = in_chunks.is_none();
        // A vnode's amount is in whole KiB.
        let is_as_asked = in_chunks.is_some_and(|asked| asked.abs_diff(reserved) < 1024);
        (
            Some(reserved).filter(|all| *all > 0 && !is_as_asked).or(in_chunks),
            MemoryRequest { by_default, ..asked("", Per::Node) },
        )
    } else if by_process > for_job {
        (resident, asked("pmem", Per::Core))
    } else if pro {
        (resident, asked("", Per::Node))
    } else if resident.is_some() {
        // Someone who gives `vmem` the same figure means one amount, which must hold both.
        let limits_address_space = for_job.is_some() && bytes(message.get(Key::Vmem)) == for_job;
        (resident, MemoryRequest { limits_address_space, ..asked("", Per::Job) })
    } else {
        // Some Torque sites schedule by address space alone.
        let for_job = bytes(message.get(Key::Vmem));
        let by_process = bytes(message.get(Key::Pvmem)).map(on_all_cores);
        let way =
            if by_process > for_job { asked("pvmem", Per::Core) } else { asked("vmem", Per::Job) };
        (
            for_job.max(by_process),
            MemoryRequest { limits_address_space: true, stands_in: true, ..way },
        )
    };

    request.memory = memory.and_then(|bytes| Bytes::checked(bytes as f64)).and_then(Bytes::nonzero);
    if request.memory.is_some() {
        request.memory_request = way;
    }
    Ok(())
}

fn read_shape(chunks: &str, pro: bool, request: &mut Request) {
    let alike = chunks::alike(chunks);
    request.has_unlike_parts = alike.is_none();

    let ranks = match total(chunks, &["mpiprocs"], whole) {
        Some(ranks) => u32::try_from(ranks).ok(),
        // Pro starts one rank in each chunk, and Torque's node file has a line for each core.
        None if pro => alike.map(|(count, _)| count),
        None => (request.nodes > 1).then_some(request.cores),
    };
    request.ranks = ranks.filter(|ranks| *ranks > 1);
}
