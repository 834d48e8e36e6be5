//! `job`.

use super::array;
use super::json::verdict;
use crate::model::text::{amount, brief, count};
use crate::model::{Calendar, Exit, Seconds, State};
use crate::report::advice::terminal::advice;
use crate::report::advice::worded::WordedFinding;
use crate::report::document::Document;
use crate::report::reading::inspect::{Inspection, JobRecord};
use crate::report::words::{self, job_name, or_dash};

/// With more runs than this under one id, they are summarised.
const RUNS_IN_FULL: usize = 3;

/// `worded` are its findings in words. `cluster` is given where several have the id.
pub fn printout(
    id: &str,
    cluster: Option<&str>,
    found: &Inspection,
    worded: &[WordedFinding],
    calendar: &Calendar,
) -> Document {
    let (mut out, jobs) = (Document::default(), &found.records());
    if let Some(cluster) = cluster {
        out.say(format!("On {cluster}:"));
    }

    let is_array = jobs.iter().any(|job| job.id != jobs[0].id && !job.id.contains('+'));
    if is_array || jobs.len() > RUNS_IN_FULL {
        out.append(array::printout(id, jobs, calendar));
    } else {
        jobs.iter().for_each(|job| one_run(&mut out, job, calendar));
    }

    out.heading(format!("Verdict: {}", verdict(found, worded)));
    for (finding, worded) in found.reasons().zip(worded) {
        advice(&mut out, finding, worded);
    }
    out
}

fn title(job: &JobRecord, calendar: &Calendar) -> String {
    let mut title = format!("Job {}", job.id);
    if let Some(name) = &job.name {
        title += &format!(" \"{}\"", job_name(name));
    }
    title += &format!(" of {}", or_dash(job.user.as_ref()));
    if let Some(partition) = &job.partition {
        title += &format!(" in {partition}");
    }
    title += &format!(": {}", job.state);
    // Slurm gives 0 to a job that it stopped.
    if let Some(exit) =
        job.exit.filter(|exit| *exit != Exit::Code(0) || job.state == State::Completed)
    {
        title += &format!(" ({})", words::exit(exit));
    }

    let (event, moment) = match job.state {
        State::Pending | State::NeverStarted => ("submitted", job.submit),
        State::Running => ("started", job.start),
        _ => ("ended", job.end),
    };
    if let Some(moment) = moment {
        title += &format!(", {event} {}", calendar.show(moment));
    }
    title
}

fn one_run(out: &mut Document, job: &JobRecord, calendar: &Calendar) {
    out.title(title(job, calendar));

    let mut cores = count(job.physical_cores.unwrap_or(0), "core");
    if job.cores > job.physical_cores {
        cores += &format!(" ({} threads)", or_dash(job.cores));
    }
    let gpus = job.gpus.filter(|gpus| *gpus > 0).map(|gpus| count(gpus, "GPU"));

    if matches!(job.state, State::Pending | State::NeverStarted) {
        let mut asked = vec![cores];
        asked.extend(job.mem_bytes.map(|size| size.to_string()));
        asked.extend(gpus);
        asked.extend(job.time_limit_s.map(|limit| limit.to_string()));
        return out.item("  ", format!("It asked for {}.", asked.join(", ")));
    }

    let cpu = match job.cpu_s.filter(|_| job.elapsed_s.0 > 0) {
        Some(cpu) => format!("{} of {cores} busy", amount(cpu / job.elapsed_s.as_f64())),
        None => format!("{cores} held"),
    };
    out.gauge("CPU", job.cpu_efficiency, cpu);

    match (job.mem_peak_bytes, job.mem_bytes) {
        (Some(_), Some(held)) if job.is_full_of_cache => out.gauge(
            "Memory",
            job.mem_efficiency,
            format!("all {held} at its peak, which may be file cache"),
        ),
        (Some(peak), Some(held)) => {
            out.gauge("Memory", job.mem_efficiency, format!("{peak} of {held} at its peak"))
        }
        (Some(peak), None) => {
            out.item("  Memory  ", format!("{peak} at its peak; no reservation is recorded"))
        }
        (None, Some(held)) => out.gauge("Memory", None, format!("{held} held")),
        (None, None) => out.gauge("Memory", None, ""),
    }

    if let Some(gpus) = gpus {
        out.gauge("GPU", job.gpu_util, format!("{gpus} held"));
    }

    match job.time_limit_s {
        Some(limit) => out.gauge("Time", job.time_used(), format!("{} of {limit}", job.elapsed_s)),
        None => out.item("  Time    ", format!("{}; no limit is recorded", job.elapsed_s)),
    }

    let waited = job
        .start
        .zip(job.submit)
        .and_then(|(start, submit)| Seconds::checked((start - submit) as f64));
    let facts = [
        job.hosts.as_ref().map(|hosts| format!("on {}", brief(hosts, 60))),
        waited.map(|time| format!("after waiting {time}")),
        job.account.as_ref().map(|account| format!("charged to {account}")),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    if !facts.is_empty() {
        out.item("  Ran     ", facts.join(", "));
    }
}
