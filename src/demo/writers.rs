//! A made-up job, and its record in each scheduler's format.

use std::io::Write;

use anyhow::Result;
use base64::Engine;
use fastrand::Rng;

use crate::model::Timestamp;
use crate::scheduler::Format;

/// What someone runs again and again.
#[derive(Clone, Copy, Default)]
pub struct Habit {
    pub name: &'static str,
    pub cores: u32,
    pub busy: f64,
    pub gib: u32,
    pub peak_gib: f64,
    pub hours: f64,
    pub limit_hours: u32,
    pub gpus: u32,
    pub gpu_use: f64,
    pub mpi: bool,
    pub array: bool,
}

/// One job, on one node.
#[derive(Default)]
pub struct Made {
    pub id: u64,
    /// The array's id and the task's number.
    pub array: Option<(u64, u32)>,
    pub user: String,
    pub account: String,
    pub name: String,
    pub habit: Habit,
    pub node: u32,
    pub submit: Timestamp,
    pub start: Timestamp,
    pub end: Timestamp,
    pub cpu_seconds: u64,
    pub peak_kib: u64,
    pub failed: bool,
}

impl Habit {
    pub fn job(self, end: Timestamp, random: &mut Rng) -> Made {
        let mut near = |value: f64, spread: f64| value * (1.0 - spread * random.f64());
        let elapsed = near(self.hours * 3600.0 * 1.2, 0.35).max(1.0) as i64;
        Made {
            habit: self,
            cpu_seconds: (near(self.busy, 0.06) * elapsed as f64).ceil() as u64,
            peak_kib: near(self.peak_gib * 1_048_576.0, 0.15) as u64,
            node: random.u32(1..=if self.gpus > 0 { 16 } else { 200 }),
            submit: end - elapsed - (20_000f64.powf(random.f64())) as i64,
            start: end - elapsed,
            end,
            failed: random.u8(..25) == 0,
            ..Made::default()
        }
    }
}

/// The `[[cluster]]` table that goes with these logs.
pub fn cluster_settings(format: Format) -> String {
    let own = match format {
        Format::Slurm => "slurm_version = \"24.11.5\"\n",
        Format::GridEngine => "memory_scope = \"slot\"\ngpu_scope = \"job\"\n",
        Format::Lsf => "memory_unit = \"MB\"\nmemory_scope = \"host\"\n",
        Format::Pbs | Format::Swf => "",
    };
    format!(
        "[[cluster]]\nname = \"tiger\"\nformat = \"{format}\"\n{own}node = [\n  \
         {{ names = \"cpu[001-200]\", cores = 64, memory = \"256G\" }},\n  \
         {{ names = \"gpu[001-016]\", cores = 64, memory = \"512G\", gpus = 4, gpu_type = \"a100\" }},\n]\n"
    )
}

fn clock(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

impl Made {
    fn partition(&self) -> &'static str {
        if self.habit.gpus > 0 { "gpu" } else { "cpu" }
    }

    fn host(&self) -> String {
        format!("{}{:03}", self.partition(), self.node)
    }

    fn elapsed(&self) -> u64 {
        self.end.abs_diff(self.start)
    }

    fn jobstats(&self) -> Result<String> {
        let Habit { cores, gib, gpus, gpu_use, .. } = self.habit;
        let each = |value: f64| {
            (0..gpus).map(|gpu| (gpu.to_string(), value.into())).collect::<serde_json::Map<_, _>>()
        };
        let mut node = serde_json::json!({ "cpus": cores, "total_time": self.cpu_seconds, "total_memory": u64::from(gib) << 30, "used_memory": self.peak_kib << 10 });
        if gpus > 0 {
            (node["gpu_utilization"], node["gpu_used_memory"], node["gpu_total_memory"]) =
                (each((gpu_use * 100.0).round()).into(), each(9e9).into(), each(4e10).into());
        }
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        serde_json::to_writer(
            &mut packed,
            &serde_json::json!({ "nodes": { self.host(): node }, "total_time": self.elapsed(), "gpus": gpus }),
        )?;
        Ok(format!("JS1:{}", base64::prelude::BASE64_STANDARD.encode(packed.finish()?)))
    }

    fn slurm(&self, out: &mut impl Write, jobstats: bool) -> Result<()> {
        let Self {
            id: raw, user, account, name, submit, start, end, cpu_seconds, peak_kib, ..
        } = self;
        let Habit { cores, gib, gpus, gpu_use, mpi, limit_hours, .. } = self.habit;
        let (partition, host, elapsed, limit) =
            (self.partition(), self.host(), self.elapsed(), limit_hours * 60);
        let id = self.array.map_or(raw.to_string(), |(array, task)| format!("{array}_{task}"));
        let state = if self.failed { "FAILED|1:0" } else { "COMPLETED|0:0" };
        let gres =
            if gpus > 0 { format!("gres/gpu:a100={gpus},gres/gpu={gpus},") } else { String::new() };
        let tres = format!("cpu={cores},{gres}mem={gib}G,node=1");
        let comment = if jobstats { self.jobstats()? } else { String::new() };
        let total = clock(*cpu_seconds);
        writeln!(
            out,
            "{id}|{raw}|{user}|{account}|{partition}|normal|{state}|{submit}|{start}|{end}|{elapsed}|{limit}|1|{host}||{cores}|{cores}|billing={cores},{tres}|{total}|||{comment}|{name}"
        )?;

        let gpu_usage = if gpus > 0 {
            format!("gres/gpumem=9G,gres/gpuutil={:.0},", gpu_use * 100.0 * f64::from(gpus))
        } else {
            String::new()
        };
        let shell_kib = if mpi { 8192.min(peak_kib / 2) } else { 0 };
        let work = (*cpu_seconds, peak_kib - shell_kib);
        let steps = [
            Some(("batch", 1, if mpi { (0, shell_kib) } else { work })),
            Some(("extern", 1, (0, 0))),
            mpi.then_some(("0", cores, work)),
        ];
        for (step, tasks, (cpu, kib)) in steps.into_iter().flatten() {
            let (cpu, largest, gpu_usage) = (
                clock(cpu),
                kib.div_ceil(tasks.into()),
                if cpu > 0 { gpu_usage.as_str() } else { "" },
            );
            let label = if step == "0" { self.habit.name } else { step };
            writeln!(
                out,
                "{id}.{step}|{raw}.{step}||{account}|||{state}|{start}|{start}|{end}|{elapsed}||1|{host}|{tasks}|{cores}|{cores}|{tres}|{cpu}|{largest}K|\
                 cpu={cpu},energy=0,fs/disk={},{gpu_usage}mem={kib}K,pages=0,vmem={}K||{label}",
                kib * 3,
                kib + kib / 4
            )?;
        }
        Ok(())
    }

    fn pbs(&self, out: &mut impl Write) -> Result<()> {
        let Self { user, account, name, submit, start, end, peak_kib, .. } = self;
        let Habit { cores, gib, gpus, limit_hours, .. } = self.habit;
        let (queue, host, cput, walltime) =
            (self.partition(), self.host(), clock(self.cpu_seconds), clock(self.elapsed()));
        let id = self.array.map_or(self.id.to_string(), |(array, task)| format!("{array}[{task}]"));
        let stamp = chrono::DateTime::from_timestamp(*end, 0)
            .unwrap_or_default()
            .format("%m/%d/%Y %H:%M:%S");
        let (chunk, ranks) = (
            format!("ncpus={cores}:mem={gib}gb:ngpus={gpus}"),
            if self.habit.mpi { format!(":mpiprocs={cores}") } else { String::new() },
        );
        Ok(writeln!(
            out,
            "{stamp};E;{id}.pbs01;user={user} group={account} account=\"{account}\" project=_pbs_project_default jobname={name} queue={queue} \
             ctime={submit} qtime={submit} etime={submit} start={start} exec_host={host}/0*{cores} exec_vnode=({host}:{chunk}) \
             Resource_List.mem={gib}gb Resource_List.ncpus={cores} Resource_List.ngpus={gpus} Resource_List.nodect=1 Resource_List.place=pack \
             Resource_List.select=1:{chunk}{ranks} Resource_List.walltime={limit_hours:02}:00:00 session={} end={end} Exit_status={} \
             resources_used.cpupercent={} resources_used.cput={cput} resources_used.mem={peak_kib}kb resources_used.ncpus={cores} \
             resources_used.vmem={}kb resources_used.walltime={walltime} run_count=1",
            self.id % 65_000,
            u8::from(self.failed),
            self.cpu_seconds * 100 / self.elapsed().max(1),
            peak_kib + peak_kib / 4,
        )?)
    }

    fn grid_engine(&self, out: &mut impl Write) -> Result<()> {
        let Self { user, account, name, submit, start, end, cpu_seconds: cpu, peak_kib, .. } = self;
        let Habit { cores, gib, gpus, limit_hours, .. } = self.habit;
        let (id, task) = self.array.unwrap_or((self.id, 0));
        let (environment, parallel) =
            if cores > 1 { ("smp", format!(" -pe smp {cores}")) } else { ("NONE", String::new()) };
        let gpu = if gpus > 0 { format!("gpu={gpus},") } else { String::new() };
        Ok(writeln!(
            out,
            "{}:{}:{account}:{user}:{name}:{id}:sge:0:{submit}:{start}:{end}:0:{}:{}:{}.250000:0.750000:{}.000000:0:0:0:0:{}:3:0:1024.000000:4816:0:0:0:{}:912:\
             NONE:defaultdepartment:{environment}:{cores}:{task}:{cpu}.000000:{}.482113:0.731942:-U users -l {gpu}h_rt={},mem_free={}M{parallel}:0.000000:NONE:{}.000000:0:0",
            self.partition(),
            self.host(),
            u8::from(self.failed),
            self.elapsed(),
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

    fn lsf(&self, out: &mut impl Write) -> Result<()> {
        let Self { user, account, name, submit, start, end, cpu_seconds: cpu, peak_kib, .. } = self;
        let Habit { cores, gib, gpus, limit_hours, .. } = self.habit;
        let (id, index) = self.array.unwrap_or((self.id, 0));
        let (queue, host, mib, elapsed, limit) =
            (self.partition(), self.host(), gib * 1024, self.elapsed(), limit_hours * 3600);
        let (status, exit) = if self.failed { (32, 256) } else { (64, 0) };
        let gpu = if gpus > 0 { format!(":ngpus_physical={gpus}.00") } else { String::new() };
        Ok(writeln!(
            out,
            r#""JOB_FINISH" "10.1" {end} {id} 1000 33554434 {cores} {submit} 0 0 {start} "{user}" "{queue}" "rusage[mem={mib}] span[hosts=1]" "" "" "login1" "work" "" "%J.out" "" "{submit}.{id}" 0 1 "{cores}*{host}" {status} 60.0 "{name}" "./run.sh ""{name}""" {cpu}.000000 0.000000 {} 0 -1 0 0 975 3 0 1400 0 -1 0 0 0 28 14 -1 "" "{account}" {exit} {cores} "" "" {index} {peak_kib} 0 "" "" "" "" 0 "" 0 "" -1 "/{user}" "" "" "" -1 "" "" 1040 "" 0 "" "" 2 1032 "0" 1033 "0" 0 {limit} 0 {} "select[type == local] order[r15s:pg] rusage[mem={mib}.00{gpu}] span[hosts=1] " "" -1 "" -1 0 "" 0 0 "" {elapsed} "work" 0 "" 0.000000 0.00 0.00 0.00 0.00 1 "{cores}*{host}" -1 0 0 0"#,
            peak_kib / u64::from(cores),
            peak_kib / 2,
        )?)
    }
}

pub fn write(
    out: &mut impl Write,
    format: Format,
    jobstats: bool,
    mut jobs: impl Iterator<Item = Made>,
) -> Result<()> {
    match format {
        Format::Slurm => writeln!(
            out,
            "JobID|JobIDRaw|User|Account|Partition|QOS|State|ExitCode|Submit|Start|End|ElapsedRaw|TimelimitRaw|NNodes|NodeList|NTasks|ReqCPUS|\
             AllocCPUS|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|AdminComment|JobName"
        )?,
        Format::GridEngine => {
            writeln!(out, "# Version: 8.1.9\n# \n# DO NOT MODIFY THIS FILE MANUALLY!\n# ")?
        }
        _ => {}
    }
    jobs.try_for_each(|job| match format {
        Format::Pbs => job.pbs(out),
        Format::GridEngine => job.grid_engine(out),
        Format::Lsf => job.lsf(out),
        Format::Slurm | Format::Swf => job.slurm(out, jobstats),
    })
}
