//! Running jobs, from `qstat -f -xml`, which lists a job under each queue instance that it has slots in.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Error, Result};
use nix::unistd::{Group, User};
use roxmltree::{Document, Node};

use crate::input::fields::clock_seconds;
use crate::model::text::decimal;
use crate::model::{KEEP_MARKS, Reading, RunningJob, Seconds};
use crate::scheduler::gridengine::complexes::USUAL_GPUS;
use crate::scheduler::running::{Asking, Queue, if_all_hosts_count, is_one_job, words};
use crate::scheduler::settings::ClusterSettings;

/// A job so far, with its slots on each host.
struct Listed {
    job: RunningJob,
    slots: BTreeMap<String, u32>,
    /// A host that does not answer leaves its last figures standing.
    is_out_of_reach: bool,
}

/// The queue instance whose jobs are being listed.
#[derive(Default)]
struct Instance {
    name: String,
    state: String,
}

pub struct Running;

impl Queue for Running {
    fn running(&self, asking: &Asking) -> Result<Vec<RunningJob>> {
        let mut qstat = Command::new("qstat");
        // `-ext` adds the usage and takes away the start, which `-urg` brings back.
        qstat.args(["-u", "*", "-s", "rs", "-f", "-ext", "-urg", "-r", "-xml"]);

        // Each job is parsed by itself, as a tree of them all would take hundreds of megabytes.
        let (mut jobs, mut fault) = (BTreeMap::new(), None);
        let (mut instance, mut xml) = (Instance::default(), String::new());
        asking.lines(&mut qstat, |line| {
            let line = line.trim();
            if xml.is_empty() && !line.starts_with("<job_list") {
                return instance.take(line);
            }
            xml += line;
            if line.ends_with("</job_list>") {
                let text = xml.replace(char::is_control, " ");
                let added = Document::parse(&text).map_err(Error::from).and_then(|entry| {
                    add(entry.root_element(), &instance, asking, &mut jobs)
                        .context("a job lacks its number, owner, state, start, queue or slots")
                });
                fault = added.err().or(fault.take());
                xml.clear();
            }
        })?;
        if let Some(error) = fault.filter(|_| jobs.is_empty()) {
            return Err(error).context("cannot read what qstat printed");
        }

        let mut jobs: Vec<_> = jobs.into_values().map(Listed::finish).collect();
        let mut groups = BTreeMap::new();
        for job in jobs.iter_mut().filter(|job| job.account.is_empty()) {
            job.account.clone_from(
                groups
                    .entry(job.user.clone())
                    .or_insert_with(|| unix_group(&job.user).unwrap_or_default()),
            );
        }
        Ok(jobs)
    }

    fn how_to_look(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qstat", "-j", id.split('.').next().unwrap_or(id)])
    }

    fn how_to_cancel(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qdel", id])
    }

    /// A name is the whole array's.
    fn how_to_keep(&self, id: &str, _: &ClusterSettings) -> Vec<String> {
        words(&["qalter", "-N", KEEP_MARKS[1], id.split('.').next().unwrap_or(id)])
    }
}

/// What accounting takes for the account of a job with no project.
fn unix_group(user: &str) -> Option<String> {
    Some(Group::from_gid(User::from_name(user).ok()??.gid).ok()??.name)
}

impl Instance {
    fn take(&mut self, line: &str) {
        let inside = |open, close| line.strip_prefix(open)?.strip_suffix(close);
        if let Some(name) = inside("<name>", "</name>") {
            *self = Self { name: name.into(), state: String::new() };
        } else if let Some(state) = inside("<state>", "</state>") {
            self.state = state.into();
        }
    }
}

fn add(
    entry: Node,
    instance: &Instance,
    asking: &Asking,
    jobs: &mut BTreeMap<String, Listed>,
) -> Option<()> {
    let text =
        |tag| entry.children().find(|child| child.has_tag_name(tag)).and_then(|child| child.text());
    let number = |tag| text(tag).and_then(decimal);
    let requested = |is_wanted: &dyn Fn(&str) -> bool| {
        let mut requests = entry.children().filter(|child| child.has_tag_name("hard_request"));
        requests.find(|request| request.attribute("name").is_some_and(is_wanted))?.text()
    };

    let id = match text("tasks") {
        Some(task) => format!("{}.{task}", text("JB_job_number")?),
        None => text("JB_job_number")?.to_owned(),
    };
    let start = asking.calendar.parse(text("JAT_start_time")?.split('.').next()?).ok()?;
    let (queue, host) =
        text("queue_name").unwrap_or(&instance.name).split_once('@').filter(|_| is_one_job(&id))?;
    let is_a_gpu = |name: &str| {
        asking.settings.gpu_resource.as_ref().map_or(USUAL_GPUS.contains(&name), |own| own == name)
    };
    let limit =
        requested(&|name| name == "h_rt").and_then(|time| decimal(time).or(clock_seconds(time)));

    let job = RunningJob {
        raw_ids: vec![id.clone()],
        id: id.clone(),
        user: text("JB_owner")?.into(),
        account: text("JB_project").unwrap_or_default().into(),
        partition: queue.into(),
        name: text("full_job_name").or(text("JB_name")).unwrap_or_default().into(),
        start,
        ran: Seconds::checked((asking.now - start) as f64).unwrap_or_default(),
        time_limit: limit.and_then(Seconds::checked),
        is_suspended: !matches!(text("state")?, "r" | "Rr" | "hr" | "hRr"),
        gpus: requested(&is_a_gpu).and_then(decimal).unwrap_or(0.0) as u32,
        ..RunningJob::default()
    };
    let listed =
        jobs.entry(id).or_insert(Listed { job, slots: BTreeMap::new(), is_out_of_reach: false });
    let slots = listed.slots.entry(host.into()).or_default();
    *slots = slots.saturating_add(number("slots")? as u32);
    listed.is_out_of_reach |= instance.state.contains('u');
    listed.job.reading = listed.job.reading.or_else(|| {
        let io_bytes = number("io_usage").map(|gib| gib * f64::from(1 << 30));
        Some(Reading { cpu_seconds: number("cpu_usage")?, io_bytes, ..Reading::default() })
    });
    Some(())
}

impl Listed {
    fn finish(self) -> RunningJob {
        let Self { mut job, slots, is_out_of_reach } = self;
        job.cores = slots.values().fold(0, |sum, slots| sum.saturating_add(*slots));
        job.hosts = Vec::from_iter(slots.keys().map(String::as_str)).join(",");

        let on_one_host = slots.into_values().max().unwrap_or(0);
        let reading = job.reading.filter(|_| !is_out_of_reach);
        job.reading = reading.and_then(|reading| if_all_hosts_count(reading, &job, on_one_host));
        job
    }
}
