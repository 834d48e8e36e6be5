//! Running jobs, from `qstat -f`. Its JSON is not used, as one job's variables can spoil all of that.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use nix::unistd::{Uid, User};

use super::{chunks, host, request};
use crate::input::fields::clock_seconds;
use crate::model::text::whole;
use crate::model::{KEEP_MARKS, Reading, RunningJob, Seconds, has_keep_mark};
use crate::scheduler::running::{
    Asking, MOST_JOBS, Queue, TooSlow, if_all_hosts_count, is_one_job, words,
};
use crate::scheduler::settings::ClusterSettings;

const JOBS_A_CALL: usize = 1000;
const MOST_ATTRIBUTES: usize = 1000;
/// What qstat says of a job that ended since it was selected.
const ENDED: [&str; 2] = ["Unknown Job Id", "Job has finished"];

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
        let mut add = |entry: Entry| {
            if let Some(twice) = jobs.get_mut(&entry.id) {
                twice.iter_mut().for_each(|job| job.reading = None);
            } else if jobs.len() < MOST_JOBS {
                jobs.insert(entry.id.clone(), entry.running(asking.settings));
            }
        };

        let mut entry = Entry::default();
        let mut take = |line: &str| {
            if let Some(id) = line.strip_prefix("Job Id:") {
                add(std::mem::replace(
                    &mut entry,
                    Entry { id: id.trim().into(), attributes: Vec::new() },
                ));
            } else if let Some(rest) = line.strip_prefix('\t') {
                entry.attributes.last_mut().into_iter().for_each(|(_, value)| value.push_str(rest));
            } else if let Some((name, value)) =
                line.split_once(" = ").filter(|_| entry.attributes.len() < MOST_ATTRIBUTES)
            {
                entry.attributes.push((name.trim().into(), value.into()));
            }
        };
        match selected(asking)? {
            Some(ids) => {
                for some in ids.chunks(JOBS_A_CALL) {
                    asking.lines_despite(
                        &ENDED,
                        host::program("qstat").arg("-f").args(some),
                        &mut take,
                    )?;
                }
            }
            None => drop(asking.lines(host::program("qstat").args(["-f", "-t"]), &mut take)?),
        }
        add(entry);
        ensure!(jobs.len() < MOST_JOBS, "qstat listed more jobs than any cluster runs");
        Ok(jobs.into_values().flatten().collect())
    }

    fn hides_jobs(&self, asking: &Asking) -> Option<String> {
        let me = User::from_uid(Uid::effective()).ok()?.filter(|me| !me.uid.is_root())?;
        let mut server = String::new();
        let take = |line: &str| match line.strip_prefix('\t') {
            Some(rest) => server += rest,
            None => server += &format!("\n{line}"),
        };
        asking.lines(host::program("qstat").arg("-Bf"), take).ok()?;
        let get = |name: &str| {
            server.lines().find_map(|line| line.trim().strip_prefix(name)?.strip_prefix(" = "))
        };
        let is_among = |role| {
            get(role).is_some_and(|all| {
                all.split(',').any(|one| one.split('@').next() == Some(&me.name))
            })
        };
        let sees_all = get("query_other_jobs")
            .is_some_and(|value| value.eq_ignore_ascii_case("true"))
            || is_among("managers")
            || is_among("operators");
        (server.contains("\nServer: ") && !sees_all).then(|| format!(
            "PBS has query_other_jobs off, so {0} sees only their own jobs. Make that user an operator: \
             qmgr -c 'set server operators += {0}@HOST'",
        me.name
    ))
    }

    fn how_to_look(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qstat", "-f", id])
    }

    fn how_to_cancel(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qdel", id])
    }

    fn how_to_keep(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qalter", "-N", KEEP_MARKS[1], id])
    }
}

/// The jobs and subjobs that hold nodes. Unless it is given these, qstat prints every waiting subjob
/// too. `None` on Torque, whose qselect has no `-T`.
fn selected(asking: &Asking) -> Result<Option<Vec<String>>> {
    let mut ids = Vec::new();
    let take = |line: &str| {
        let listed = line.split_ascii_whitespace().filter(|id| is_one_job(id));
        ids.extend(listed.take(MOST_JOBS - ids.len()).map(str::to_owned))
    };
    match asking.lines(host::program("qselect").args(["-T", "-s", "RSU"]), take) {
        Ok(_) => Ok(Some(ids)),
        Err(error) if error.is::<TooSlow>() => Err(error),
        Err(_) => Ok(None),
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
            is_interactive: self.get("interactive").eq_ignore_ascii_case("true"),
            has_kept_comment: has_keep_mark(self.get("comment")),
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
