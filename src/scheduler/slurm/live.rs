//! Asks a running Slurm: `sacct` for records, `scontrol` for nodes, `sstat` for a job under way.

use std::process::Command;

use anyhow::{Context, Result, bail};

use super::values::{self, Version};
use crate::input::command;
use crate::input::fields::pairs;
use crate::model::{Bytes, Period, Seconds, text};
use crate::scheduler::collector::Collector;
use crate::scheduler::{ClusterSettings, Query, Source};

/// All exist from 20.11 on. The job name comes last, as it can hold anything.
const FIELDS: &str = "JobID,JobIDRaw,Cluster,User,Account,Partition,QOS,State,ExitCode,Submit,Start,End,\
ElapsedRaw,TimelimitRaw,NNodes,NodeList,NTasks,ReqCPUS,AllocCPUS,ReqMem,ReqTRES,AllocTRES,TotalCPU,\
MaxRSS,TRESUsageInTot,ConsumedEnergyRaw,AdminComment,JobName";
const ENDED_STATES: &str = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,TO";
/// slurmdbd builds each reply whole in memory, so it is asked for a day at a time.
const SLICE: i64 = 86_400;
const IDS_PER_QUERY: usize = 1000;

/// What to tell someone whose saved output lacks something.
pub const SAVE_COMMAND: &str = "sacct -a -P -D -S now-14days -E now -o JobID,User,Account,Partition,\
QOS,State,Submit,Start,End,ElapsedRaw,TimelimitRaw,NNodes,NodeList,NTasks,ReqCPUS,AllocTRES,TotalCPU,\
MaxRSS,TRESUsageInTot,AdminComment,JobName";

fn slurm(program: &str, settings: &ClusterSettings) -> Command {
    let mut command = Command::new(settings.slurm_bin.clone().unwrap_or_default().join(program));
    command.env("SLURM_TIME_FORMAT", "%s");
    if let Some(cluster) = settings.slurm_cluster.as_ref().filter(|_| program != "sstat") {
        command.args(["-M", cluster]);
    }
    command
}

pub fn listing_commands(settings: &ClusterSettings) -> Vec<Command> {
    let show = |what| {
        let mut command = slurm("scontrol", settings);
        command.args(["-a", "-o", "show", what]);
        command
    };
    let sizes_given = !settings.nodes.is_empty() || !settings.node.is_empty();
    if sizes_given { Vec::new() } else { vec![show("nodes"), show("partitions")] }
}

pub fn known_version(source: &Source) -> Option<Version> {
    values::version(source.settings.slurm_version.as_deref()?)
}

/// The version of the Slurm on this host, as text.
pub fn installed_version(settings: &ClusterSettings) -> Option<String> {
    let printed =
        command::output(slurm("scontrol", settings).arg("--version"), Seconds(10)).ok()?;
    printed.starts_with("slurm").then_some(printed)
}

pub fn cluster_name(settings: &ClusterSettings) -> Option<String> {
    let printed =
        command::output(slurm("scontrol", settings).args(["show", "config"]), Seconds(10)).ok()?;
    let line = printed.lines().find(|line| line.starts_with("ClusterName"))?;
    Some(line.split_once('=')?.1.trim().to_owned())
}

/// A delimiter that no job name holds, as it was not chosen until now. With it, a name cannot
/// pass for a column or a row.
fn unguessable_delimiter() -> String {
    let tail = (0..10).map(|_| char::from(fastrand::u8(0x0e..=0x19)));
    std::iter::once('\x1f').chain(tail).collect()
}

pub fn read(source: &Source, query: &Query, collector: &mut Collector) -> Result<()> {
    if let Some(id) = &query.job {
        if !values::is_id(id) {
            bail!("`{}` is not a Slurm job id, such as 1234 or 1234_5", text::printable(id));
        }
        return sacct(source, query, collector, &["-j".into(), id.clone()]);
    }
    let period = query.period;
    for from in (period.from..period.to).step_by(SLICE as usize) {
        let to = (from + SLICE).min(period.to);
        (collector.slice, collector.cut_short) = (Some(Period { from, to }), Some(Vec::new()));
        // sacct includes both ends of its window; the collector drops the last second.
        let window = ["-S".into(), format!("uts{from}"), "-E".into(), format!("uts{to}")];
        sacct(
            source,
            query,
            collector,
            &[&window[..], &["-s".into(), ENDED_STATES.into()]].concat(),
        )?;

        // The window also hides the steps that ended before it, and their CPU time.
        let mut ids = collector.cut_short.take().unwrap_or_default();
        ids.sort_unstable();
        ids.dedup();
        for ids in ids.chunks(IDS_PER_QUERY) {
            sacct(source, query, collector, &["-j".into(), ids.join(",")])?;
        }
    }
    Ok(())
}

fn sacct(
    source: &Source,
    query: &Query,
    collector: &mut Collector,
    selection: &[String],
) -> Result<()> {
    let mut sacct = slurm("sacct", &source.settings);
    match &query.user {
        Some(user) if text::is_plain_name(user) => sacct.args(["-u", user]),
        Some(user) => bail!("`{}` is not a user name", text::printable(user)),
        None => sacct.arg("-a"),
    };
    sacct.args(["-P", "-D", "--noconvert"]).arg(format!("--delimiter={}", unguessable_delimiter()));
    sacct.args(selection).args(["-o", FIELDS]);

    collector.start_file("the output of sacct", None);
    let limit = source.settings.time_limit();
    let read = |stdout| source.read_stream(Box::new(stdout), None, None, query, collector);
    let finished = command::run(&mut sacct, &[], limit, read)
        .context("set `slurm_bin` to the folder that holds sacct, or give accounting files")?;
    // Before 23.11.4 sacct can exit with 0 after failing.
    let complaint =
        finished.stderr.lines().find(|line| line.contains("error:") || line.contains("fatal:"));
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

/// The CPU seconds and resident memory so far of a running job's unfinished steps.
pub fn running_usage(settings: &ClusterSettings, id: &str) -> Result<(Option<f64>, Option<Bytes>)> {
    // sstat knows an array task only by its own job number.
    let mut lookup = slurm("sacct", settings);
    let raw = command::output(lookup.args(["-nPX", "-o", "JobIDRaw", "-j", id]), Seconds::MINUTE)?;
    let raw = raw.lines().next_back().filter(|raw| values::is_id(raw)).unwrap_or(id);
    let mut sstat = slurm("sstat", settings);
    sstat.args(["-a", "-n", "-P", "--noconvert", "-o", "TRESUsageInTot", "-j", raw]);
    let (mut cpu, mut memory) = (None, None);
    for (name, value) in
        command::output(&mut sstat, Seconds::MINUTE)?.lines().flat_map(|line| pairs(line, b','))
    {
        let (sum, amount) = match name {
            "cpu" => {
                (&mut cpu, values::duration(value).and_then(crate::scheduler::batch::cpu_seconds))
            }
            "mem" => (&mut memory, Bytes::parse(value, Bytes(1)).map(|size| size.0 as f64)),
            _ => continue,
        };
        if let Some(amount) = amount {
            *sum.get_or_insert(0.0) += amount;
        }
    }
    Ok((cpu, memory.and_then(Bytes::checked).and_then(Bytes::nonzero)))
}
