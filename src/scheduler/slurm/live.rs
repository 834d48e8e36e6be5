//! Asks a running Slurm: `sacct` for records, `scontrol` for nodes, `sstat` for a job under way.

use std::collections::BTreeMap;
use std::io::Read;
use std::process::Command;
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::programs::{QUICK, hides_jobs, slurm};
use super::scheduler::Slurm;
use super::values::{self, Version};
use super::{policies, qos_numbers};
use crate::input;
use crate::input::command;
use crate::input::fields::pairs;
use crate::input::threads::lock;
use crate::model::{Bytes, Period, Seconds, Timestamp, text};
use crate::records::batch::cpu_seconds;
use crate::records::job_id;
use crate::records::query::{Keep, Query};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::collector::{Collector, Slice};
use crate::scheduler::interface::{Live, UsageSoFar};
use crate::scheduler::settings::ClusterSettings;
use crate::scheduler::stream;

/// All exist from 20.11 on.
const FIELDS: &str = "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,ExitCode,Submit,Start,End,\
ElapsedRaw,TimelimitRaw,NNodes,NodeList,NTasks,ReqCPUS,AllocCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,\
MaxRSS,TRESUsageInTot,TRESUsageOutTot,ConsumedEnergyRaw,AdminComment,Comment";
const FIRST_WITH_SUBMIT_LINE: Version = (21, 8, 0);
const ENDED_STATES: &str = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO";
/// slurmdbd builds each reply whole in memory, so it is asked for a day at a time.
const SLICE: i64 = 86_400;
/// One user's jobs are few enough for a longer one.
const SLICE_OF_ONE_USER: i64 = 7 * SLICE;
/// What sacct says to a user whose question is longer than `MaxQueryTimeRange`.
const WINDOW_TOO_WIDE: &str = "Too wide of a date range";
const IDS_PER_QUERY: usize = 1000;
/// Words of a complaint about the settings, and words that make it one about the records after all.
const ABOUT_SETTINGS: [&str; 8] = [
    "defunct",
    "obsolete",
    "ignor",
    "deprecat",
    "no longer",
    "removed",
    "unrecognized key",
    ".conf",
];
const ABOUT_RECORDS: [&str; 7] =
    ["fatal", "database", "slurmdbd:", "connect", "persist", "query", "unpack"];

impl Live for Slurm {
    fn complete(&self, settings: &mut ClusterSettings) {
        if settings.slurm_version.is_none() {
            let printed = command::output(slurm("scontrol", settings).arg("--version"), QUICK);
            settings.slurm_version = printed.ok().filter(|printed| printed.starts_with("slurm"));
        }
    }

    fn qos_names(&self, settings: &ClusterSettings) -> BTreeMap<String, String> {
        qos_numbers::names(settings)
    }

    fn hides_jobs(&self, settings: &ClusterSettings) -> Option<String> {
        // slurmdbd has the setting too, and that one decides what sacct shows.
        hides_jobs(&["scontrol", "sacctmgr"], settings)
    }

    fn listing_commands(&self, settings: &ClusterSettings) -> Vec<Command> {
        let show = |what| {
            let mut command = slurm("scontrol", settings);
            command.args(["-a", "-o", "show", what]);
            command
        };
        let nodes = if settings.has_node_sizes() { None } else { Some("nodes") };
        nodes.into_iter().chain(["partitions", "config"]).map(show).collect()
    }

    fn policy_commands(&self, settings: &ClusterSettings, user: Option<&str>) -> Vec<Command> {
        let [mut qos, mut associations] = [(); 2].map(|()| slurm("sacctmgr", settings));
        qos.args(["-P", "show", "qos", policies::QOS_FORMAT]);
        associations.args(["-P", "show", "assoc", policies::ASSOCIATION_FORMAT]);
        let user = user.filter(|user| text::is_plain_name(user));
        associations.args(user.map(|user| format!("user={user}")));
        vec![qos, associations]
    }

    fn read(&self, collector: &mut Collector) -> Result<()> {
        let query = collector.query();
        if let Some(first_start) = query.first_start {
            let (since, states) = (first_start.min(query.period.from), format!("{ENDED_STATES},R"));
            match read_slice(collector, query.period, since, &states) {
                Err(error) if format!("{error:#}").contains(WINDOW_TOO_WIDE) => {}
                outcome => return outcome,
            }
        }

        if let Some(id) = &query.job {
            if !values::is_id(id) {
                bail!("`{}` is not a Slurm job id, such as 1234 or 1234_5", text::printable(id));
            }
            return sacct(collector, &["-j", job_id::to_ask_slurm(id)]);
        }

        if !query.jobs.is_empty() {
            let ids = Vec::from_iter(query.jobs.iter().map(String::as_str));
            let mut batches = ids.chunks(IDS_PER_QUERY);
            return batches.try_for_each(|ids| sacct(collector, &["-j", &ids.join(",")]));
        }

        let length = if query.user.is_some() { SLICE_OF_ONE_USER } else { SLICE };
        for from in (query.period.from..query.period.to).step_by(length as usize) {
            let period = Period { from, to: (from + length).min(query.period.to) };
            read_slice(collector, period, from, ENDED_STATES)?;
        }

        if query.keep == Keep::Running {
            // Whatever has ended since is outside an empty period.
            collector
                .start_slice(Slice { period: Period { from: 0, to: 0 }, cuts_steps_before: 0 });
            // One user's are shown with what their ended steps have used.
            let all_steps = query.user.is_some();
            sacct(collector, if all_steps { &["-s", "R"] } else { &["-X", "-s", "R"] })?;
        }
        Ok(())
    }

    fn usage_so_far(&self, settings: &ClusterSettings, id: &str) -> Result<UsageSoFar> {
        let mut sstat = slurm("sstat", settings);
        sstat.args(["-a", "-n", "-P", "--noconvert", "-j", &job_number(id, settings)?]);
        sstat.args(["-o", "NTasks,TRESUsageInTot,TRESUsageInMax"]);
        let printed = command::output(&mut sstat, Seconds::MINUTE)?;

        let steps: Vec<_> = printed.lines().filter_map(step_so_far).collect();
        let memory = steps.iter().filter_map(|step| step.memory).map(|size| size.0 as f64).sum();
        Ok(UsageSoFar {
            cpu_seconds: steps.iter().filter_map(|step| step.cpu_seconds).reduce(|a, b| a + b),
            memory: Bytes::checked(memory).and_then(Bytes::nonzero),
        })
    }
}

/// sstat knows a task of an array only by its own number.
fn job_number(id: &str, settings: &ClusterSettings) -> Result<String> {
    if text::whole(id).is_some() {
        return Ok(id.to_owned());
    }
    let mut lookup = slurm("sacct", settings);
    let raw = command::output(lookup.args(["-nPX", "-o", "JobIDRaw", "-j", id]), Seconds::MINUTE)?;
    Ok(raw.lines().next_back().filter(|raw| values::is_id(raw)).unwrap_or(id).to_owned())
}

/// While a step runs, its total is what it uses now. Only its largest task has a peak, which bounds
/// that of the others.
fn step_so_far(line: &str) -> Option<UsageSoFar> {
    let [tasks, now, most] = line.split('|').collect::<Vec<_>>()[..] else { return None };
    let amount =
        |list, wanted| pairs(list, b',').find(|(name, _)| *name == wanted).map(|item| item.1);
    let memory = |list| Bytes::parse(amount(list, "mem")?, Bytes(1));
    let tasks = values::count(tasks).unwrap_or(1).max(1);
    Some(UsageSoFar {
        cpu_seconds: amount(now, "cpu").and_then(values::duration).and_then(cpu_seconds),
        memory: memory(most).map(|peak| peak.times(tasks.into())).max(memory(now)),
    })
}

/// The window of the question opens at `since`, which is no later than the period.
fn read_slice(
    collector: &mut Collector,
    period: Period,
    since: Timestamp,
    states: &str,
) -> Result<()> {
    // sacct includes both ends of its window; the collector drops the last second.
    let (from, to) = (format!("uts{since}"), format!("uts{}", period.to));
    collector.start_slice(Slice { period, cuts_steps_before: since });
    sacct(collector, &["-S", &from, "-E", &to, "-s", states])?;

    // The window also hides the steps that ended before it, and their CPU time.
    collector.start_slice(Slice { period, cuts_steps_before: 0 });
    for ids in collector.take_set_aside().chunks(IDS_PER_QUERY) {
        sacct(collector, &["-j", &ids.join(",")])?;
    }
    Ok(())
}

/// How sacct is to print its rows.
struct Layout {
    /// The job name comes last, as it can hold anything.
    fields: String,
    /// No job name holds it, as it was not chosen until now. So a name cannot pass for a column or a row.
    delimiter: String,
}

impl Layout {
    fn new(settings: &ClusterSettings) -> Self {
        let has_submit_line = values::version(settings) >= Some(FIRST_WITH_SUBMIT_LINE);
        let tail = (0..10).map(|_| char::from(fastrand::u8(0x0e..=0x19)));
        Self {
            fields: format!("{FIELDS},{}JobName", if has_submit_line { "SubmitLine," } else { "" }),
            delimiter: std::iter::once('\x1f').chain(tail).collect(),
        }
    }
}

fn sacct(collector: &mut Collector, selection: &[&str]) -> Result<()> {
    let (cluster, query) = (collector.cluster(), collector.query());
    collector.start_file("the output of sacct", None);
    let mut parse = |reply: Box<dyn Read + Send + '_>| {
        stream::read(reply, None, &[&Slurm], collector).map(drop)
    };
    let (settings, layout) = (&cluster.settings, Layout::new(&cluster.settings));
    if query.first_start.is_none() || !selection.contains(&"-S") {
        return ask(settings, query, selection, &layout, |reply| parse(Box::new(reply)));
    }

    // These runs are few, and one command reads them several times.
    let question = format!("{:?} {selection:?}", query.user);
    let mut last = lock(&cluster.last_reply);
    let reply = match last.as_ref().filter(|(asked, _)| *asked == question) {
        Some((_, reply)) => Arc::clone(reply),
        None => {
            let reply = whole_reply(cluster, query, selection, layout)?;
            Arc::clone(&last.insert((question, reply.into_bytes().into())).1)
        }
    };
    parse(Box::new(&*reply)).context("cannot read the output of sacct")
}

fn whole_reply(
    cluster: &Cluster,
    query: &Query,
    selection: &[&str],
    mut layout: Layout,
) -> Result<String> {
    let (names, mut bytes) = (&cluster.site.qos_names, Vec::new());
    if !names.is_empty() {
        layout.fields = layout.fields.replace("QOS", qos_numbers::FIELD);
    }
    let keep = |mut reply: command::Output| Ok(reply.read_to_end(&mut bytes).map(drop)?);
    ask(&cluster.settings, query, selection, &layout, keep)?;
    Ok(qos_numbers::with_names(&input::text(&bytes), &layout.fields, &layout.delimiter, names))
}

fn ask(
    settings: &ClusterSettings,
    query: &Query,
    selection: &[&str],
    layout: &Layout,
    read: impl FnOnce(command::Output) -> Result<()>,
) -> Result<()> {
    let mut sacct = slurm("sacct", settings);
    match &query.user {
        Some(user) if text::is_plain_name(user) => sacct.args(["-u", user]),
        Some(user) => bail!("`{}` is not a user name", text::printable(user)),
        None => sacct.arg("-a"),
    };
    sacct.args(["-P", "-D", "--noconvert"]).arg(format!("--delimiter={}", layout.delimiter));
    sacct.args(selection).args(["-o", &layout.fields]);

    let limit = settings.time_limit();
    let finished = command::run(&mut sacct, limit, read)
        .context("set `slurm_bin` to the folder that holds sacct, or give accounting files")?;
    // Before 23.11.4 sacct can exit with 0 after failing.
    let complaint = finished.stderr.lines().find(|line| puts_records_in_doubt(line));
    let failure = finished
        .failure(limit)
        .or(complaint.map(|line| format!("reported {}", text::brief(line, 600))));
    // If we stopped reading, sacct died of that, and our own error is the cause.
    let cut_off =
        finished.output.is_err() && finished.status.is_some() && finished.stderr.is_empty();
    match failure.filter(|_| !cut_off) {
        Some(failure) if finished.status.is_none() => {
            bail!(
                "sacct {failure}. Check slurmdbd; if it is only slow, raise `timeout` under [[cluster]]"
            )
        }
        Some(failure) => bail!(
            "sacct {failure}. Check that slurmdbd is up and that this user can run `sacct -a`"
        ),
        None => finished.output.context("cannot read the output of sacct"),
    }
}

/// Any error does, unless it is plainly about an outdated setting.
fn puts_records_in_doubt(line: &str) -> bool {
    let line = line.to_lowercase();
    let has_any = |words: &[&str]| words.iter().any(|word| line.contains(word));
    has_any(&["error:", "fatal:"]) && (has_any(&ABOUT_RECORDS) || !has_any(&ABOUT_SETTINGS))
}
