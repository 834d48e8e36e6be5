//! Made-up jobs as `sacct` records them.

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use serde_json::{Map, Value, json};

use crate::model::made_up::{JobPattern, MadeUpJob, clock};

/// The `[[cluster]]` keys that these records need.
pub const CLUSTER_KEYS: &str = "slurm_version = \"24.11.5\"\n";
/// What stands above the first record.
pub const HEADER: &str = "JobID|JobIDRaw|User|Account|Partition|QOS|State|ExitCode|Submit|Start|End|\
    ElapsedRaw|TimelimitRaw|NNodes|NodeList|NTasks|ReqCPUS|AllocCPUS|AllocTRES|TotalCPU|MaxRSS|\
    TRESUsageInTot|AdminComment|JobName\n";

struct Step {
    id: &'static str,
    name: &'static str,
    tasks: u32,
    cpu_seconds: u64,
    peak_kib: u64,
}

/// An MPI job does its work in a step of its own, and any other in the batch script.
fn steps(job: &MadeUpJob) -> Vec<Step> {
    let idle = |id| Step { id, name: id, tasks: 1, cpu_seconds: 0, peak_kib: 0 };
    if !job.pattern.mpi {
        let batch = Step { cpu_seconds: job.cpu_seconds, peak_kib: job.peak_kib, ..idle("batch") };
        return vec![batch, idle("extern")];
    }

    let shell = Step { peak_kib: 8192.min(job.peak_kib / 2), ..idle("batch") };
    let ranks = Step {
        id: "0",
        name: job.pattern.name,
        tasks: job.pattern.cores,
        cpu_seconds: job.cpu_seconds,
        peak_kib: job.peak_kib - shell.peak_kib,
    };
    vec![shell, idle("extern"), ranks]
}

/// The summary that Jobstats leaves in `AdminComment`.
fn jobstats(job: &MadeUpJob) -> Result<String> {
    let JobPattern { cores, gib, gpus, gpu_use, .. } = job.pattern;
    let on_each_gpu = |value: f64| {
        let readings: Map<_, _> = (0..gpus).map(|gpu| (gpu.to_string(), value.into())).collect();
        Value::Object(readings)
    };

    let mut node = json!({
        "cpus": cores,
        "total_time": job.cpu_seconds,
        "total_memory": u64::from(gib) << 30,
        "used_memory": job.peak_kib << 10,
    });
    if gpus > 0 {
        node["gpu_utilization"] = on_each_gpu((gpu_use * 100.0).round());
        node["gpu_used_memory"] = on_each_gpu(9e9);
        node["gpu_total_memory"] = on_each_gpu(4e10);
    }
    let summary =
        json!({ "nodes": { job.host(): node }, "total_time": job.elapsed(), "gpus": gpus });

    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    serde_json::to_writer(&mut packed, &summary)?;
    Ok(format!("JS1:{}", base64::prelude::BASE64_STANDARD.encode(packed.finish()?)))
}

pub fn write(out: &mut dyn Write, job: &MadeUpJob, with_jobstats: bool) -> Result<()> {
    let MadeUpJob { id: raw, user, account, name, submit, start, end, .. } = job;
    let JobPattern { cores, gib, gpus, gpu_use, limit_hours, .. } = job.pattern;
    let partition = job.partition();
    let host = job.host();
    let elapsed = job.elapsed();
    let limit = limit_hours * 60;

    let id = job.array.map_or(raw.to_string(), |(array, task)| format!("{array}_{task}"));
    let state = match job.failed {
        _ if job.has_timed_out() => "TIMEOUT|0:0",
        true => "FAILED|1:0",
        false => "COMPLETED|0:0",
    };
    let gres =
        if gpus > 0 { format!("gres/gpu:a100={gpus},gres/gpu={gpus},") } else { String::new() };
    let tres = format!("cpu={cores},{gres}mem={gib}G,node=1");
    let comment = if with_jobstats { jobstats(job)? } else { String::new() };
    let total = clock(job.cpu_seconds);
    writeln!(
        out,
        "{id}|{raw}|{user}|{account}|{partition}|normal|{state}|{submit}|{start}|{end}|{elapsed}|{limit}|1|{host}||\
         {cores}|{cores}|billing={cores},{tres}|{total}|||{comment}|{name}"
    )?;

    for Step { id: step, name, tasks, cpu_seconds, peak_kib: kib } in steps(job) {
        let cpu = clock(cpu_seconds);
        let largest = kib.div_ceil(tasks.into());
        let gpu_usage = if gpus > 0 && cpu_seconds > 0 {
            format!("gres/gpumem=9G,gres/gpuutil={:.0},", gpu_use * 100.0 * f64::from(gpus))
        } else {
            String::new()
        };
        writeln!(
            out,
            "{id}.{step}|{raw}.{step}||{account}|||{state}|{start}|{start}|{end}|{elapsed}||1|{host}|{tasks}|{cores}|{cores}|{tres}|{cpu}|{largest}K|\
             cpu={cpu},energy=0,fs/disk={},{gpu_usage}mem={kib}K,pages=0,vmem={}K||{name}",
            kib * 3,
            kib + kib / 4
        )?;
    }
    Ok(())
}
