//! Made-up jobs as Grid Engine records them.

use std::io::Write;

use anyhow::Result;

use crate::model::made_up::{JobPattern, MadeUpJob};

/// The `[[cluster]]` keys that these records need.
pub const CLUSTER_KEYS: &str = "memory_scope = \"slot\"\ngpu_scope = \"job\"\n";
/// What stands above the first record.
pub const HEADER: &str = "# Version: 8.1.9\n# \n# DO NOT MODIFY THIS FILE MANUALLY!\n# \n";

pub fn write(out: &mut dyn Write, job: &MadeUpJob) -> Result<()> {
    let MadeUpJob { user, account, name, submit, start, end, cpu_seconds: cpu, peak_kib, .. } = job;
    let JobPattern { cores, gib, gpus, limit_hours, .. } = job.pattern;
    let (id, task) = job.array.unwrap_or((job.id, 0));
    let (environment, parallel) =
        if cores > 1 { ("smp", format!(" -pe smp {cores}")) } else { ("NONE", String::new()) };
    let gpu = if gpus > 0 { format!("gpu={gpus},") } else { String::new() };

    Ok(writeln!(
        out,
        "{}:{}:{account}:{user}:{name}:{id}:sge:0:{submit}:{start}:{end}:0:{}:{}:{}.250000:0.750000:{}.000000:0:0:0:0:{}:3:0:1024.000000:4816:0:0:0:{}:912:\
         NONE:defaultdepartment:{environment}:{cores}:{task}:{cpu}.000000:{}.482113:0.731942:-U users -l {gpu}h_rt={},mem_free={}M{parallel}:0.000000:NONE:{}.000000:0:0",
        job.partition(),
        job.host(),
        u8::from(job.failed),
        job.elapsed(),
        cpu.saturating_sub(1),
        peak_kib / u64::from(cores),
        peak_kib / 4,
        cpu * 7,
        (cpu * peak_kib) >> 20,
        limit_hours * 3600,
        gib * 1024 / cores,
        peak_kib << 10,
    )?)
}
