//! Running jobs, from `squeue`.

use std::collections::BTreeMap;

use anyhow::{Result, bail, ensure};

use super::programs::{hides_jobs, slurm};
use super::{sstat, values};
use crate::input::fields::pairs;
use crate::model::text::{brief, whole};
use crate::model::{KEEP_MARKS, RunningJob, Seconds, has_keep_mark};
use crate::scheduler::running::{Asking, MOST_JOBS, Queue, is_one_job, words};
use crate::scheduler::settings::ClusterSettings;

/// The name and the comment can hold anything, line breaks too, so all that is needed comes before them.
const FIELDS: [&str; 15] = [
    "JobID",
    "JobArrayID",
    "UserName",
    "Account",
    "Partition",
    "QOS",
    "State",
    "StartTime",
    "TimeUsed",
    "TimeLimit",
    "NodeList",
    "tres-alloc",
    "Name",
    "BatchFlag",
    "Comment",
];

/// Slurm allows a heterogeneous job no more.
const MOST_PARTS: usize = 128;

pub struct Running;

impl Queue for Running {
    fn running(&self, asking: &Asking) -> Result<Vec<RunningJob>> {
        // No name holds a separator that was not chosen until now, so none can pass for a row.
        let separator = format!("|{}|", String::from_iter((0..10).map(|_| fastrand::lowercase())));
        let columns = FIELDS.map(|field| format!("{field}:{separator}")).join(",");
        let mut squeue = slurm("squeue", asking.settings);
        squeue.args(["-a", "-h", "-r", "-t", "R,S", "-O", &columns]);
        // A shell's own defaults could hide some jobs, which would then seem to have ended.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"SQUEUE_"))
        {
            squeue.env_remove(name);
        }

        let mut jobs = BTreeMap::<String, RunningJob>::new();
        let (mut last, mut unread) = (String::new(), None);
        asking.lines(&mut squeue, |line| {
            let Some(job) = row(line, &separator).filter(|_| jobs.len() < MOST_JOBS) else {
                unread = unread
                    .take()
                    .or_else(|| line.contains(&separator).then(|| line.replace(&separator, "|")));
                jobs.get_mut(&last)
                    .into_iter()
                    .for_each(|job| job.has_kept_comment |= has_keep_mark(line));
                return;
            };
            last.clone_from(&job.id);
            match jobs.get_mut(&job.id) {
                Some(whole) => add_part(whole, job),
                None => drop(jobs.insert(job.id.clone(), job)),
            }
        })?;
        ensure!(jobs.len() < MOST_JOBS, "squeue listed more running jobs than any cluster has");
        if let Some(line) = unread.filter(|_| jobs.is_empty()) {
            bail!(
                "cannot read what squeue printed, such as `{}`. A wrapper must pass SLURM_TIME_FORMAT on",
                brief(&line, 120)
            );
        }
        Ok(jobs.into_values().collect())
    }

    fn hides_jobs(&self, asking: &Asking) -> Option<String> {
        hides_jobs(&["scontrol"], asking.settings)
    }

    fn samples_apart(&self) -> bool {
        true
    }

    fn sample(&self, asking: &Asking, jobs: &mut [&mut RunningJob]) -> Result<Vec<String>> {
        sstat::sample(asking, jobs)
    }

    fn how_to_look(&self, id: &str, settings: &ClusterSettings) -> Vec<String> {
        on_its_cluster("scontrol", &["show", "job", id], settings)
    }

    fn how_to_cancel(&self, id: &str, settings: &ClusterSettings) -> Vec<String> {
        on_its_cluster("scancel", &[id], settings)
    }

    fn how_to_keep(&self, id: &str, settings: &ClusterSettings) -> Vec<String> {
        let (job, comment) = (format!("JobId={id}"), format!("Comment={}", KEEP_MARKS[0]));
        on_its_cluster("scontrol", &["update", &job, &comment], settings)
    }
}

fn on_its_cluster(program: &str, arguments: &[&str], settings: &ClusterSettings) -> Vec<String> {
    let cluster = settings.slurm_cluster.iter().flat_map(|name| ["-M", name]);
    words(&[&[program], &Vec::from_iter(cluster)[..], arguments].concat())
}

fn row(line: &str, separator: &str) -> Option<RunningJob> {
    let cells: Vec<_> = line.split(separator).map(str::trim).collect();
    let [
        raw_id,
        id,
        user,
        account,
        partition,
        qos,
        state,
        start,
        ran,
        limit,
        hosts,
        held,
        name,
        ref rest @ ..,
    ] = cells[..]
    else {
        return None;
    };
    // The parts of a heterogeneous job, `12+0` and `12+1`, work and end together.
    let id = id.split('+').next().filter(|id| is_one_job(id) && whole(raw_id).is_some())?;

    let amount = |wanted| {
        pairs(held, b',')
            .find(|(name, _)| *name == wanted)
            .and_then(|(_, count)| values::count(count))
    };
    let of_models = || {
        pairs(held, b',').filter_map(|(name, count)| {
            Some((name.strip_prefix("gres/gpu:")?, values::count(count)?))
        })
    };
    Some(RunningJob {
        id: id.into(),
        raw_ids: vec![raw_id.into()],
        user: user.into(),
        account: account.into(),
        partition: partition.into(),
        qos: qos.into(),
        name: name.into(),
        hosts: hosts.into(),
        start: start.parse().ok()?,
        ran: values::duration(ran).and_then(Seconds::checked).unwrap_or_default(),
        time_limit: values::duration(limit).and_then(values::time_limit),
        is_suspended: state != "RUNNING",
        shares_a_gpu: ["gres/shard", "gres/mps"].iter().any(|name| held.contains(name)),
        is_interactive: rest.first() == Some(&"0"),
        has_kept_comment: rest.iter().any(|text| has_keep_mark(text)),
        cores: amount("cpu").unwrap_or(0),
        gpus: amount("gres/gpu").unwrap_or_else(|| of_models().map(|(_, count)| count).sum()),
        gpu_model: of_models().next().map_or("", |(model, _)| model).into(),
        ..RunningJob::default()
    })
}

fn add_part(whole: &mut RunningJob, part: RunningJob) {
    whole.raw_ids.extend_from_slice(&part.raw_ids);
    whole.raw_ids.truncate(MOST_PARTS);
    whole.raw_ids.sort();
    whole.hosts.extend([",", &part.hosts]);
    (whole.start, whole.ran) = (whole.start.max(part.start), whole.ran.min(part.ran));
    whole.is_suspended |= part.is_suspended;
    whole.shares_a_gpu |= part.shares_a_gpu;
    whole.is_interactive &= part.is_interactive;
    whole.has_kept_comment |= part.is_marked_to_keep();
    whole.cores = whole.cores.saturating_add(part.cores);
    whole.gpus = whole.gpus.saturating_add(part.gpus);
}
