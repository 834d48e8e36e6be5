//! `job`: what to change, and then what its runs held and used.

use serde_json::json;

use super::array;
use super::ending::ending;
use super::verdict::without_advice;
use crate::model::text::{brief, printable, shortened};
use crate::model::{Calendar, Seconds, State};
use crate::report::advice::{Topic, Writer};
use crate::report::book::Book;
use crate::report::document::{Block, Document};
use crate::report::published::JOBS_KEPT;
use crate::report::reading::inspect::{Inspection, JobRecord};

/// With more runs than this under one id, they are summarised.
const RUNS_IN_FULL: usize = 3;

/// `cluster` is given where several have the id.
pub fn document(
    id: &str,
    cluster: Option<&str>,
    found: &Inspection,
    calendar: &Calendar,
    book: &Book,
) -> Document {
    let (mut out, jobs) = (Document::default(), &found.records());
    if let Some(cluster) = cluster {
        out.title(book.say("job.on-cluster", json!({ "cluster": cluster })));
    }
    what_to_change(&mut out, found, book);

    let is_array = jobs.iter().any(|job| job.id != jobs[0].id && !job.id.contains('+'));
    if is_array || jobs.len() > RUNS_IN_FULL {
        array::add(&mut out, id, jobs, calendar, book);
        if found.may_lack_tasks {
            out.say(book.counting("job.may-lack-tasks", JOBS_KEPT));
        }
    } else {
        jobs.iter().for_each(|job| one_run(&mut out, job, calendar, book));
    }
    if let Some(at) = found.published_at.filter(|_| !found.scripts.is_empty()) {
        out.blank();
        out.say(book.say("job.published", json!({ "at": calendar.show(at) })));
    }
    out
}

fn what_to_change(out: &mut Document, found: &Inspection, book: &Book) {
    let is_replaced = found.scripts.iter().all(|script| script.is_replaced);
    let writer = Writer { offers_fix: true, ..Writer::in_full(book) };
    let mut entries = Vec::new();
    for script in &found.scripts {
        entries
            .extend(script.setback.as_ref().map(|it| writer.setback(&script.cluster, it, false)));
    }
    entries.extend(writer.entries(&Topic::all_in(found.reasons())));

    if entries.is_empty() || found.idle.is_some() {
        out.say(without_advice(found, book));
    }
    for (at, entry) in entries.into_iter().enumerate() {
        if at > 0 {
            out.blank();
        }
        // Lines for a request that is no longer in use would undo its owner's change.
        if is_replaced {
            out.say(entry.facts);
        } else {
            entry.items().into_iter().for_each(|item| out.add(Block::Item(item)));
        }
    }
    if is_replaced && found.reasons().next().is_some() {
        out.say(book.words("script.replaced"));
    }
}

fn title(job: &JobRecord, calendar: &Calendar, book: &Book) -> String {
    let has_not_started = matches!(job.state, State::Pending | State::NeverStarted);
    let when =
        |applies: bool, moment: Option<_>| moment.filter(|_| applies).map(|it| calendar.show(it));
    let variables = json!({
        "id": job.id,
        "name": job.name.as_deref().map(|name| shortened(name, 80)),
        "user": job.user,
        "partition": job.partition,
        "ending": ending(job.state, job.exit, book),
        "submitted": when(has_not_started, job.submit),
        "started": when(job.state == State::Running, job.start),
        "ended": when(!has_not_started && job.state != State::Running, job.end),
    });
    book.say("job.title", variables)
}

fn one_run(out: &mut Document, job: &JobRecord, calendar: &Calendar, book: &Book) {
    out.heading(title(job, calendar, book));
    let threads = job.cores.filter(|_| job.cores > job.physical_cores);
    let cores = book
        .say("job.cores", json!({ "cores": job.physical_cores.unwrap_or(0), "threads": threads }));
    let gpus = job.gpus.filter(|gpus| *gpus > 0).map(|gpus| book.counting("amount.gpus", gpus));
    let (memory, held) = (job.mem_bytes.map(|size| book.grammar.size(size)), |amount: &str| {
        book.say("job.held", json!({ "amount": amount }))
    });

    if matches!(job.state, State::Pending | State::NeverStarted) {
        let limit = job.time_limit_s.map(|limit| book.grammar.time(limit));
        let amounts = Vec::from_iter([Some(cores), memory, gpus, limit].into_iter().flatten());
        return out.item("  ", book.say("job.asked", json!({ "amounts": amounts })));
    }

    let cpu = match job.cpu_s.filter(|_| job.elapsed_s.0 > 0) {
        Some(cpu) => {
            book.say("job.busy", json!({ "busy": cpu / job.elapsed_s.as_f64(), "cores": cores }))
        }
        None => held(&cores),
    };
    out.add(book.gauge("cpu", job.cpu_efficiency, cpu));

    let sizes = json!({ "peak": job.mem_peak_bytes, "held": job.mem_bytes });
    out.add(match (job.mem_peak_bytes, memory) {
        (Some(_), Some(_)) if job.is_full_of_cache => {
            book.gauge("memory", job.mem_efficiency, book.say("job.peak-of-cache", sizes))
        }
        (Some(_), Some(_)) => book.gauge("memory", job.mem_efficiency, book.say("job.peak", sizes)),
        (Some(_), None) => book.figure("memory", book.say("job.peak-alone", sizes)),
        (None, memory) => {
            book.gauge("memory", None, memory.map(|it| held(&it)).unwrap_or_default())
        }
    });
    if let Some(gpus) = gpus {
        out.add(book.gauge("gpu", job.gpu_util, held(&gpus)));
    }
    let time = book.say("job.time", json!({ "ran": job.elapsed_s, "limit": job.time_limit_s }));
    out.add(match job.time_limit_s {
        Some(_) => book.gauge("time", job.time_used(), time),
        None => book.figure("time", time),
    });

    let waited = job
        .start
        .zip(job.submit)
        .and_then(|(start, submit)| Seconds::checked((start - submit) as f64));
    if job.hosts.is_some() || waited.is_some() {
        let (hosts, account) =
            (job.hosts.as_deref().map(|it| brief(it, 60)), job.account.as_deref().map(printable));
        out.item(
            "  ",
            book.say("job.ran", json!({ "hosts": hosts, "waited": waited, "account": account })),
        );
    }
}
