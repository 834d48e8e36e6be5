//! What running jobs have used. `sstat` has the steps under way, and `sacct` shows whether those are all.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::programs::{local_cluster_name, slurm};
use super::values;
use crate::input::fields::pairs;
use crate::model::gpu::slice_part;
use crate::model::text::{brief, decimal, whole};
use crate::model::{Bytes, GpuReading, Reading, RunningJob, hostlist};
use crate::records::batch::cpu_seconds;
use crate::scheduler::running::{Asking, TooSlow};
use crate::scheduler::settings::ClusterSettings;

/// `config/sstat` allows exactly these, and then a list of ids.
const ARGUMENTS: [&str; 7] = [
    "-a",
    "-n",
    "-P",
    "--noconvert",
    "-o",
    "JobID,NTasks,Nodelist,TRESUsageInTot,TRESUsageOutTot,TRESUsageInMax",
    "-j",
];
/// One dead node stalls a whole call.
const JOBS_A_CALL: usize = 100;
/// Of one job. With more it is unmeasured, and an answer of any size is soon forgotten.
const MOST_STEPS: usize = 2000;
/// What sstat says when a node does not answer.
const NO_ANSWER: [&str; 3] = ["Communication connection failure", "timed out", "Zero Bytes"];
const REFUSALS: [&str; 3] = ["invalid user id", "access denied", "permission denied"];
const HOW_TO_ALLOW: &str = "sstat answers only root, SlurmUser and a job's owner. The manual's page on watching \
     running jobs has a sudo rule for it; `sstat = []` under [[cluster]] does without";

struct Step {
    tasks: u32,
    hosts: String,
    cpu_seconds: Option<f64>,
    io_bytes: f64,
    /// In percent: now, and at the most.
    gpu_use: Option<(f64, f64)>,
}

/// What is known of one raw id.
#[derive(Default)]
struct Steps {
    sampled: BTreeMap<String, Step>,
    /// By `sacct`.
    running: BTreeSet<String>,
    last_begun: Option<u64>,
    is_known: bool,
}

pub fn sample(asking: &Asking, jobs: &mut [&mut RunningJob]) -> Result<Vec<String>> {
    let settings = asking.settings;
    if jobs.is_empty() || settings.sstat.as_ref().is_some_and(Vec::is_empty) {
        return Ok(Vec::new());
    }
    // It would answer about this host's jobs of the same numbers.
    if settings.sstat.is_none()
        && settings.slurm_cluster.is_some()
        && settings.slurm_cluster != local_cluster_name(settings)
    {
        bail!(
            "sstat cannot ask another cluster than this host's. Under [[cluster]], set `sstat` to a command \
             that can, or `watch = false`"
        );
    }

    let (mut problems, mut silence) = (Vec::new(), None);
    for some in jobs.chunks_mut(JOBS_A_CALL) {
        match steps_of(asking, some) {
            Ok((steps, complaints)) => {
                some.iter_mut().for_each(|job| add_reading(job, &steps));
                silence = silence.or_else(|| first_with(&NO_ANSWER, &complaints));
            }
            Err(error) if error.is::<Refused>() => return Err(error),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    // One dead node is routine.
    let has_none = jobs.iter().all(|job| job.reading.is_none());
    problems.extend(silence.filter(|_| has_none).map(|said| format!("no node answered: {said}")));
    problems.truncate(1);
    Ok(problems)
}

#[derive(Debug, thiserror::Error)]
#[error("{0}. {HOW_TO_ALLOW}")]
struct Refused(String);

fn first_with(any_of: &[&str], complaints: &str) -> Option<String> {
    let has_one = |line: &&str| {
        any_of.iter().any(|words| line.to_lowercase().contains(&words.to_lowercase()))
    };
    complaints.lines().find(has_one).map(|line| brief(line, 200))
}

fn sstat(settings: &ClusterSettings) -> Command {
    let Some([program, arguments @ ..]) = settings.sstat.as_deref() else {
        return slurm("sstat", settings);
    };
    let mut command = Command::new(program);
    command.args(arguments);
    command
}

/// By raw id, with what sstat complained of.
fn steps_of(
    asking: &Asking,
    jobs: &[&mut RunningJob],
) -> Result<(BTreeMap<String, Steps>, String)> {
    let raw_ids = jobs.iter().flat_map(|job| &job.raw_ids);
    let mut all: BTreeMap<_, _> = raw_ids.map(|id| (id.clone(), Steps::default())).collect();
    let ids = Vec::from_iter(all.keys().map(String::as_str)).join(",");

    // An array's own number brings back all its tasks, so rows repeat, and some are not asked for.
    let asked = asking.lines(sstat(asking.settings).args(ARGUMENTS).arg(&ids), |line| {
        if let Some((id, name, step)) = step(line)
            && let Some(steps) = all.get_mut(id).filter(|steps| steps.sampled.len() < MOST_STEPS)
        {
            steps.sampled.insert(name.into(), step);
        }
    });
    let complaints = asked
        .map_err(|error| if error.is::<TooSlow>() { error } else { error.context(HOW_TO_ALLOW) })?;
    // It exits with 0 whatever fails.
    if let Some(refusal) = first_with(&REFUSALS, &complaints) {
        bail!(Refused(refusal));
    }

    let mut sacct = slurm("sacct", asking.settings);
    sacct.args(["-a", "-n", "-P", "-o", "JobIDRaw,State", "-j", &ids]);
    let listed = asking.lines(&mut sacct, |line| {
        let Some((id, state)) = line.split_once('|') else { return };
        let (id, name) = id.split_once('.').unwrap_or((id, ""));
        let Some(steps) = all.get_mut(id) else { return };
        steps.is_known = true;
        steps.last_begun = steps.last_begun.max(name.split('+').next().and_then(whole));
        if state == "RUNNING" && !name.is_empty() && steps.running.len() < MOST_STEPS {
            steps.running.insert(name.to_owned());
        }
    });
    listed.context("without sacct, work in steps that have ended would be missed")?;
    Ok((all, complaints))
}

/// With its raw id and its name.
fn step(line: &str) -> Option<(&str, &str, Step)> {
    let [id, tasks, hosts, read, written, most] = line.split('|').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (id, name) = id.split_once('.')?;
    let amount = |list, wanted| {
        pairs(list, b',').find(|(name, _)| *name == wanted).map(|(_, amount)| amount)
    };
    let bytes = |list| {
        amount(list, "fs/disk").and_then(|size| Bytes::parse(size, Bytes(1))).unwrap_or_default()
    };
    let percent = |list| amount(list, "gres/gpuutil").and_then(decimal);

    let step = Step {
        tasks: values::count(tasks).unwrap_or(0),
        hosts: hosts.into(),
        cpu_seconds: amount(read, "cpu").and_then(values::duration).and_then(cpu_seconds),
        io_bytes: bytes(read).0 as f64 + bytes(written).0 as f64,
        gpu_use: percent(read).zip(percent(most)),
    };
    Some((id, name, step))
}

fn add_reading(job: &mut RunningJob, all: &BTreeMap<String, Steps>) {
    let parts: Vec<_> = job.raw_ids.iter().filter_map(|id| all.get(id)).collect();
    let steps = || parts.iter().flat_map(|part| &part.sampled);
    // `extern` is on every node and runs nothing, unless ssh sessions are put in it.
    let own_steps = || steps().filter(|(name, _)| *name != "extern").map(|(_, step)| step);

    // Once one node's ranks have exited, sstat leaves out the whole step.
    let lacks_a_step = |part: &&Steps| {
        part.sampled.len().max(part.running.len()) >= MOST_STEPS
            || part.running.iter().any(|name| name != "extern" && !part.sampled.contains_key(name))
    };
    let mut unseen = BTreeSet::new();
    let is_listed = hostlist::each(&job.hosts, |host| unseen.extend([host.to_owned()])).is_ok();
    for step in own_steps().filter(|step| step.cpu_seconds.is_some()) {
        let _ = hostlist::each(&step.hosts, |host| _ = unseen.remove(host));
    }
    let is_whole =
        is_listed && unseen.is_empty() && own_steps().all(|step| step.cpu_seconds.is_some());
    // `salloc` starts nothing on its nodes by itself.
    let has_steps = own_steps().next().is_some();
    let is_empty = job.is_interactive && !has_steps && parts.iter().all(|part| part.is_known);
    if !(is_empty || (is_whole && has_steps)) || parts.iter().any(lacks_a_step) {
        return;
    }
    job.has_no_step = is_empty;

    let shape: Vec<_> = steps()
        .map(|(name, step)| (name, step.tasks, step.gpu_use.map(|(_, most)| most.to_bits())))
        .collect();
    let last_begun: Vec<_> = parts.iter().map(|part| part.last_begun).collect();
    job.reading = Some(Reading {
        cpu_seconds: steps().filter_map(|(_, step)| step.cpu_seconds).sum(),
        io_bytes: Some(steps().map(|(_, step)| step.io_bytes).sum()),
        steps: foldhash::quality::FixedState::default().hash_one((shape, last_begun)) as u32,
        unreported_seconds: 0.0,
    });

    let gpu_use = || steps().filter_map(|(_, step)| step.gpu_use);
    job.gpu_reading = match () {
        _ if gpu_use().any(|(now, _)| now > 0.0) => GpuReading::Busy,
        _ if gpu_use().any(|(_, most)| most > 0.0) => GpuReading::Paused,
        // A MIG slice always reads zero.
        _ if job.gpus == 0 || slice_part(&job.gpu_model).is_some() => GpuReading::None,
        _ if has_steps && own_steps().all(|step| step.gpu_use.is_some()) => GpuReading::NeverUsed,
        _ => GpuReading::None,
    };
    if job.gpus > 0 && job.gpu_reading != GpuReading::None {
        let percent: f64 = gpu_use().map(|(now, _)| now).sum();
        job.gpu_use = Some((percent / 100.0 / f64::from(job.gpus)).min(1.0));
    }
}
