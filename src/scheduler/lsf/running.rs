//! Running jobs, from `bjobs`. Every value in its JSON is text, and one that is unknown is empty or `-`.

use std::process::Command;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::input::fields::clock_seconds;
use crate::model::text::{decimal, whole};
use crate::model::{KEEP_MARKS, Reading, RunningJob, Seconds, has_keep_mark};
use crate::records::hosts::Hosts;
use crate::scheduler::running::{Asking, Queue, if_all_hosts_count, is_one_job, words};
use crate::scheduler::settings::ClusterSettings;

const FIELDS: &str = "jobid jobindex user stat queue proj_name job_name job_description slots exec_host run_time \
    cpu_used runtimelimit gpu_num";
/// LSF reports a job's usage again only once that has changed by this part.
const UNREPORTED_PART: f64 = 0.1;

#[derive(Deserialize)]
struct Listing {
    #[serde(rename = "RECORDS", default)]
    records: Vec<Record>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
struct Record {
    jobid: String,
    jobindex: String,
    user: String,
    stat: String,
    queue: String,
    proj_name: String,
    job_name: String,
    job_description: String,
    slots: String,
    exec_host: String,
    run_time: String,
    cpu_used: String,
    runtimelimit: String,
    gpu_num: String,
}

pub struct Running;

impl Queue for Running {
    fn running(&self, asking: &Asking) -> Result<Vec<RunningJob>> {
        // With no choice of states it lists those that wait too, but it misses none that is suspended.
        let mut json = String::new();
        let mut bjobs = Command::new("bjobs");
        asking
            .lines(bjobs.args(["-u", "all", "-json", "-o", FIELDS]), |line| json += line.trim())?;
        if json.is_empty() {
            return Ok(Vec::new());
        }

        let listing: Listing =
            serde_json::from_str(&json).context("cannot read what bjobs printed")?;
        Ok(listing.records.into_iter().filter_map(running).collect())
    }

    fn how_to_look(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["bjobs", "-l", id])
    }

    fn how_to_cancel(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["bkill", id])
    }

    fn how_to_keep(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["bmod", "-Jd", KEEP_MARKS[0], id])
    }
}

/// `12 second(s)` or `00:00:12`, by site.
fn seconds(text: &str) -> Option<f64> {
    text.strip_suffix(" second(s)").map_or_else(|| clock_seconds(text), decimal)
}

fn running(record: Record) -> Option<RunningJob> {
    let id = match whole(&record.jobindex) {
        Some(index @ 1..) => format!("{}[{index}]", record.jobid),
        _ => record.jobid,
    };
    if !matches!(&*record.stat, "RUN" | "SSUSP" | "USUSP" | "UNKWN") || !is_one_job(&id) {
        return None;
    }

    // `4*n1:4*n2`, or a name for each slot.
    let slots = record.exec_host.split(':').map(|entry| match entry.split_once('*') {
        Some((count, host)) => (host, whole(count).unwrap_or(1)),
        None => (entry, 1),
    });
    let hosts = Hosts::of(slots);
    let count = |count: Option<u64>| count.and_then(|count| u32::try_from(count).ok()).unwrap_or(0);
    // In minutes, and perhaps with the host that they are scaled to.
    let limit = record.runtimelimit.split('/').next().and_then(decimal);

    let mut job = RunningJob {
        raw_ids: vec![id.clone()],
        id,
        user: record.user,
        account: record.proj_name,
        partition: record.queue,
        name: record.job_name,
        has_kept_comment: has_keep_mark(&record.job_description),
        hosts: hosts.list.to_string(),
        ran: seconds(&record.run_time).and_then(Seconds::checked).unwrap_or_default(),
        time_limit: limit.and_then(|minutes| Seconds::checked(minutes * 60.0)),
        is_suspended: record.stat != "RUN",
        cores: count(whole(&record.slots).or(Some(hosts.slots))),
        gpus: count(whole(&record.gpu_num)),
        ..RunningJob::default()
    };
    let on_one_host = if hosts.count > 1 { count(Some(hosts.slots_on_first)) } else { job.cores };
    job.reading = seconds(&record.cpu_used).and_then(|cpu_seconds| {
        let reading = Reading {
            cpu_seconds,
            unreported_seconds: cpu_seconds * UNREPORTED_PART,
            ..Reading::default()
        };
        if_all_hosts_count(reading, &job, on_one_host)
    });
    Some(job)
}
