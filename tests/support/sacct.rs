//! Made-up sacct output, written apart from the product's own generator.

use std::fmt::Write;

pub const HEADER: &str = "JobID|User|Account|Partition|QOS|State|Submit|Start|End|ElapsedRaw|TimelimitRaw|NNodes|NodeList|\
NTasks|ReqCPUS|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|JobName";

/// The start of a week of 2025, in UTC. Week 1 began on 30 December 2024.
pub fn monday(week: i64) -> i64 {
    1_735_516_800 + (week - 1) * 7 * 86_400
}

/// Several identical jobs.
#[derive(Clone, Copy)]
pub struct Jobs<'a> {
    pub user: &'a str,
    pub account: &'a str,
    pub name: &'a str,
    pub partition: &'a str,
    pub hosts: &'a str,
    pub state: &'a str,
    pub count: u32,
    pub seconds: i64,
    pub waited: i64,
    pub limit_minutes: u32,
    pub nodes: u32,
    pub cores: u32,
    pub cores_asked: Option<u32>,
    pub busy: f64,
    pub gib: f64,
    pub peak_gib: f64,
    pub gpus: u32,
    pub gpu_percent: Option<u32>,
}

/// Ten jobs of ten hours that use what they hold.
pub fn good(user: &str) -> Jobs<'_> {
    Jobs {
        user,
        account: "physics",
        name: "sim",
        partition: "cpu",
        hosts: "cpu1",
        state: "COMPLETED",
        count: 10,
        seconds: 36_000,
        waited: 60,
        limit_minutes: 900,
        nodes: 1,
        cores: 8,
        cores_asked: None,
        busy: 7.5,
        gib: 16.0,
        peak_gib: 12.0,
        gpus: 0,
        gpu_percent: None,
    }
}

/// One busy core of 32: 31 x 100 hours = 3,100 core-hours.
pub fn serial(user: &str) -> Jobs<'_> {
    Jobs { cores: 32, busy: 1.0, gib: 8.0, peak_gib: 2.0, ..good(user) }
}

/// 10 of 200 GiB, on cores that come with 32: 168 x 100 hours = 16,800 GiB-hours.
pub fn roomy(user: &str) -> Jobs<'_> {
    Jobs { gib: 200.0, peak_gib: 10.0, ..good(user) }
}

/// One GPU with its share.
pub fn on_gpu(user: &str) -> Jobs<'_> {
    Jobs {
        partition: "gpu",
        hosts: "gpu1",
        gpus: 1,
        cores: 16,
        busy: 4.0,
        gib: 128.0,
        peak_gib: 30.0,
        ..good(user)
    }
}

pub fn log(week: i64, all: &[Jobs]) -> String {
    let (mut text, mut id) = (format!("{HEADER}\n"), week * 1_000_000);
    for jobs in all {
        let Jobs {
            user,
            account,
            name,
            partition,
            hosts,
            state,
            seconds,
            limit_minutes,
            nodes,
            cores,
            ..
        } = jobs;
        let gpus = if jobs.gpus > 0 { format!(",gres/gpu={}", jobs.gpus) } else { String::new() };
        let tres = format!("cpu={cores},mem={}M,node={nodes}{gpus}", jobs.gib * 1024.0);
        let cpu = (jobs.busy * *seconds as f64) as u64;
        let cpu =
            format!("{}-{:02}:{:02}:{:02}", cpu / 86_400, cpu / 3600 % 24, cpu / 60 % 60, cpu % 60);
        let (peak, asked) =
            ((jobs.peak_gib * 1_048_576.0) as u64, jobs.cores_asked.unwrap_or(*cores));
        let gpu_use = jobs
            .gpu_percent
            .map(|percent| format!(",gres/gpumem=4G,gres/gpuutil={percent}"))
            .unwrap_or_default();
        for number in 0..jobs.count {
            id += 1;
            let end = monday(week) + 3 * 86_400 + i64::from(number);
            let (start, submit, step) = (
                end - seconds,
                end - seconds - jobs.waited,
                if *nodes > 1 { "0" } else { "batch" },
            );
            let times = format!("{start}|{end}|{seconds}");
            writeln!(text, "{id}|{user}|{account}|{partition}|normal|{state}|{submit}|{times}|{limit_minutes}|{nodes}|{hosts}||{asked}|{tres}|{cpu}|||{name}").unwrap();
            let largest = peak / u64::from(*nodes);
            writeln!(text, "{id}.{step}||{account}|||{state}|{start}|{times}||{nodes}|{hosts}|{nodes}|{cores}|{tres}|{cpu}|{largest}K|mem={peak}K{gpu_use}|{step}").unwrap();
        }
    }
    text
}
