//! Made-up jobs as LSF records them.

use std::io::Write;

use anyhow::Result;

use crate::model::made_up::{JobPattern, MadeUpJob};

/// The `[[cluster]]` keys that these records need.
pub const CLUSTER_KEYS: &str = "memory_unit = \"MB\"\nmemory_scope = \"host\"\n";

pub fn write(out: &mut dyn Write, job: &MadeUpJob) -> Result<()> {
    let MadeUpJob { user, account, name, submit, start, end, cpu_seconds: cpu, peak_kib, .. } = job;
    let JobPattern { cores, gib, gpus, limit_hours, .. } = job.pattern;
    let (id, index) = job.array.unwrap_or((job.id, 0));
    let queue = job.partition();
    let host = job.host();
    let mib = gib * 1024;
    let elapsed = job.elapsed();
    let limit = limit_hours * 3600;
    let (status, exit) = if job.failed { (32, 256) } else { (64, 0) };
    let gpu = if gpus > 0 { format!(":ngpus_physical={gpus}.00") } else { String::new() };

    Ok(writeln!(
        out,
        r#""JOB_FINISH" "10.1" {end} {id} 1000 33554434 {cores} {submit} 0 0 {start} "{user}" "{queue}" "rusage[mem={mib}] span[hosts=1]" "" "" "login1" "work" "" "%J.out" "" "{submit}.{id}" 0 1 "{cores}*{host}" {status} 60.0 "{name}" "./run.sh ""{name}""" {cpu}.000000 0.000000 {} 0 -1 0 0 975 3 0 1400 0 -1 0 0 0 28 14 -1 "" "{account}" {exit} {cores} "" "" {index} {peak_kib} 0 "" "" "" "" 0 "" 0 "" -1 "/{user}" "" "" "" -1 "" "" 1040 "" 0 "" "" 2 1032 "0" 1033 "0" 0 {limit} 0 {} "select[type == local] order[r15s:pg] rusage[mem={mib}.00{gpu}] span[hosts=1] " "" -1 "" -1 0 "" 0 0 "" {elapsed} "work" 0 "" 0.000000 0.00 0.00 0.00 0.00 1 "{cores}*{host}" -1 0 0 0"#,
        peak_kib / u64::from(cores),
        peak_kib / 2,
    )?)
}
