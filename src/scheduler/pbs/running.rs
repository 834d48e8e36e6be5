//! Running jobs, from `qstat -f`. Its JSON is not used, as one job's variables can spoil all of that.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::Result;

use super::{chunks, request};
use crate::input::fields::clock_seconds;
use crate::model::text::whole;
use crate::model::{Reading, RunningJob, Seconds};
use crate::scheduler::running::{Asking, Queue, if_all_hosts_count, is_one_job, words};
use crate::scheduler::settings::ClusterSettings;

/// One job's attributes, in order.
#[derive(Default)]
struct Entry {
    id: String,
    attributes: Vec<(String, String)>,
}

pub struct Running;

impl Queue for Running {
    fn running(&self, asking: &Asking) -> Result<Vec<RunningJob>> {
        // A job's variables may hold lines that pass for another job, which is then listed twice.
        let mut jobs = BTreeMap::<String, Option<RunningJob>>::new();
        let mut add = |entry: Entry| match jobs.get_mut(&entry.id) {
            Some(twice) => twice.iter_mut().for_each(|job| job.reading = None),
            None => drop(jobs.insert(entry.id.clone(), entry.running(asking.settings))),
        };

        let mut entry = Entry::default();
        asking.lines(Command::new("qstat").args(["-f", "-t"]), |line| {
            if let Some(id) = line.strip_prefix("Job Id:") {
                add(std::mem::replace(
                    &mut entry,
                    Entry { id: id.trim().into(), attributes: Vec::new() },
                ));
            } else if let Some(rest) = line.strip_prefix('\t') {
                entry.attributes.last_mut().into_iter().for_each(|(_, value)| value.push_str(rest));
            } else if let Some((name, value)) = line.split_once(" = ") {
                entry.attributes.push((name.trim().into(), value.into()));
            }
        })?;
        add(entry);
        Ok(jobs.into_values().flatten().collect())
    }

    fn how_to_look(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qstat", "-f", id])
    }

    fn how_to_cancel(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qdel", id])
    }
}

impl Entry {
    /// The first, since those that a user's text could forge come after the server's own.
    fn get(&self, wanted: &str) -> &str {
        self.attributes
            .iter()
            .find(|(name, _)| name == wanted)
            .map_or("", |(_, value)| value.trim())
    }

    fn time(&self, name: &str) -> Option<Seconds> {
        clock_seconds(self.get(name)).and_then(Seconds::checked)
    }

    fn running(&self, settings: &ClusterSettings) -> Option<RunningJob> {
        let state = self.get("job_state");
        if !matches!(state, "R" | "S" | "U") || !is_one_job(&self.id) {
            return None;
        }

        let hosts = request::hosts(self.get("exec_host"));
        let gpu_name = settings.gpu_resource.as_deref().unwrap_or("ngpus");
        let gpus = whole(self.get(&format!("Resource_List.{gpu_name}")))
            .or_else(|| chunks::total(self.get("Resource_List.nodes"), &["gpus"], whole));
        let accounts = ["Account_Name", "project", "egroup"].map(|name| self.get(name));
        let account =
            accounts.into_iter().find(|name| !matches!(*name, "" | "_pbs_project_default"));
        let count = |count: u64| u32::try_from(count).unwrap_or(0);

        let mut job = RunningJob {
            id: self.id.clone(),
            raw_ids: vec![self.id.clone()],
            user: self.get("Job_Owner").rsplit_once('@')?.0.into(),
            account: account.unwrap_or_default().into(),
            partition: self.get("queue").into(),
            name: self.get("Job_Name").into(),
            hosts: hosts.list.to_string(),
            ran: self.time("resources_used.walltime").unwrap_or_default(),
            time_limit: self.time("Resource_List.walltime"),
            is_suspended: state != "R",
            cores: count(whole(self.get("Resource_List.ncpus")).unwrap_or(hosts.slots)),
            gpus: count(gpus.unwrap_or(0)),
            ..RunningJob::default()
        };
        let on_one_host = if hosts.count > 1 {
            count(hosts.slots_on_first).max(job.cores.div_ceil(hosts.count))
        } else {
            job.cores
        };
        let reading = clock_seconds(self.get("resources_used.cput"))
            .map(|cpu_seconds| Reading { cpu_seconds, ..Reading::default() });
        job.reading = reading.and_then(|reading| if_all_hosts_count(reading, &job, on_one_host));
        Some(job)
    }
}
