//! Made-up jobs as PBS Professional records them.

use std::io::Write;

use anyhow::Result;

use crate::model::made_up::{JobPattern, MadeUpJob, clock};

/// The `[[cluster]]` keys that these records need.
pub const CLUSTER_KEYS: &str = "";

pub fn write(out: &mut dyn Write, job: &MadeUpJob) -> Result<()> {
    let MadeUpJob { user, account, name, submit, start, end, peak_kib, .. } = job;
    let JobPattern { cores, gib, gpus, limit_hours, .. } = job.pattern;
    let queue = job.partition();
    let host = job.host();
    let cput = clock(job.cpu_seconds);
    let walltime = clock(job.elapsed());
    let id = job.array.map_or(job.id.to_string(), |(array, task)| format!("{array}[{task}]"));
    let stamp =
        chrono::DateTime::from_timestamp(*end, 0).unwrap_or_default().format("%m/%d/%Y %H:%M:%S");
    let chunk = format!("ncpus={cores}:mem={gib}gb:ngpus={gpus}");
    let ranks = if job.pattern.mpi { format!(":mpiprocs={cores}") } else { String::new() };

    Ok(writeln!(
        out,
        "{stamp};E;{id}.pbs01;user={user} group={account} account=\"{account}\" project=_pbs_project_default jobname={name} queue={queue} \
         ctime={submit} qtime={submit} etime={submit} start={start} exec_host={host}/0*{cores} exec_vnode=({host}:{chunk}) \
         Resource_List.mem={gib}gb Resource_List.ncpus={cores} Resource_List.ngpus={gpus} Resource_List.nodect=1 Resource_List.place=pack \
         Resource_List.select=1:{chunk}{ranks} Resource_List.walltime={limit_hours:02}:00:00 session={} end={end} Exit_status={} \
         resources_used.cpupercent={} resources_used.cput={cput} resources_used.mem={peak_kib}kb resources_used.ncpus={cores} \
         resources_used.vmem={}kb resources_used.walltime={walltime} run_count=1",
        job.id % 65_000,
        u8::from(job.failed),
        job.cpu_seconds * 100 / job.elapsed().max(1),
        peak_kib + peak_kib / 4,
    )?)
}
