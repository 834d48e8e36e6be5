//! `job`.

use super::Printout;
use super::advice::advice;
use crate::analysis::inspect::JobRecord;
use crate::model::text::{amount, count, percent};
use crate::model::{Calendar, Finding, State};
use crate::view::advice::WordedFinding;
use crate::view::job::verdict;
use crate::view::words::{job_name, or_dash};

/// With more runs than this under one id, they are summarised.
const RUNS_IN_FULL: usize = 3;

/// `worded` are the same findings in words.
pub fn printout(
    id: &str,
    jobs: &[&JobRecord],
    findings: &[&Finding],
    worded: &[WordedFinding],
    calendar: &Calendar,
) -> Printout {
    let mut out = Printout::default();

    let is_array = jobs.iter().any(|job| job.id != jobs[0].id && !job.id.contains('+'));
    if is_array || jobs.len() > RUNS_IN_FULL {
        many_runs(&mut out, id, jobs);
    } else {
        jobs.iter().for_each(|job| one_run(&mut out, job, calendar));
    }

    out.heading(format!("Verdict: {}", verdict(jobs, worded)));
    for (finding, worded) in findings.iter().zip(worded) {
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

fn one_run(out: &mut Printout, job: &JobRecord, calendar: &Calendar) {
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
    out.bar("CPU", job.cpu_efficiency, cpu);

    match (job.mem_peak_bytes, job.mem_bytes) {
        (Some(peak), Some(held)) => {
            out.bar("Memory", job.mem_efficiency, format!("{peak} of {held} at its peak"))
        }
        (Some(peak), None) => {
            out.item("  Memory  ", format!("{peak} at its peak; no reservation is recorded"))
        }
        (None, Some(held)) => out.bar("Memory", None, format!("{held} held")),
        (None, None) => out.bar("Memory", None, ""),
    }

    if let Some(gpus) = gpus {
        out.bar("GPU", job.gpu_util, format!("{gpus} held"));
    }

    match job.time_limit_s {
        Some(limit) => out.bar("Time", job.time_used(), format!("{} of {limit}", job.elapsed_s)),
        None => out.item("  Time    ", format!("{}; no limit is recorded", job.elapsed_s)),
    }
}

fn many_runs(out: &mut Printout, id: &str, jobs: &[&JobRecord]) {
    let mut states = Vec::new();
    for state in State::ALL {
        let tasks = jobs.iter().filter(|job| job.state == *state).count();
        if tasks > 0 {
            states.push(format!("{tasks} {state}"));
        }
    }
    out.title(format!("Job {id}: {} ({})", count(jobs.len(), "task"), states.join(", ")));

    range(out, "CPU", jobs, |job| job.cpu_efficiency);
    range(out, "Memory", jobs, |job| job.mem_efficiency);
    let holds_gpus = jobs.iter().any(|job| job.gpus.unwrap_or(0) > 0);
    if holds_gpus || finished(jobs).any(|job| job.gpu_util.is_some()) {
        range(out, "GPU", jobs, |job| job.gpu_util);
    }
    range(out, "Time", jobs, JobRecord::time_used);

    let peaks = jobs.iter().filter_map(|job| Some((job.mem_peak_bytes?, job.mem_bytes)));
    if let Some((peak, held)) = peaks.max() {
        out.item("  ", format!("The largest peak was {peak}, of {} held.", or_dash(held)));
    }
}

fn finished<'a>(jobs: &[&'a JobRecord]) -> impl Iterator<Item = &'a JobRecord> {
    jobs.iter().copied().filter(|job| job.end.is_some() && job.state != State::NeverStarted)
}

/// The median of a share, with the least and the most.
fn range(
    out: &mut Printout,
    label: &'static str,
    jobs: &[&JobRecord],
    share_of: fn(&JobRecord) -> Option<f64>,
) {
    let mut shares: Vec<_> =
        finished(jobs).filter_map(|job| Some((share_of(job)?, &job.id))).collect();
    shares.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let Some((least, most)) = shares.first().zip(shares.last()) else {
        return out.bar(label, None, "");
    };

    let show = |(share, id): &(f64, &String)| format!("{} ({id})", percent(*share));
    let (median, _) = shares[shares.len() / 2];
    let detail = format!("median of {}; from {} to {}", shares.len(), show(least), show(most));
    out.bar(label, Some(median), detail);
}
