//! Made-up records of PBS, Grid Engine and LSF.

use super::cluster::Cluster;
use super::sacct::monday;
use super::work::clock;

const SECONDS: i64 = 8 * 3600;

/// Twelve runs of eight hours, or an array of half-minute tasks.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub user: &'a str,
    /// As its scheduler records it.
    pub request: &'a str,
    pub busy: f64,
    pub peak_gib: u64,
    pub mapped_gib: u64,
    pub tasks: u32,
    pub name: &'a str,
}

pub fn runs<'a>(user: &'a str, request: &'a str, busy: f64, peak_gib: u64) -> Runs<'a> {
    Runs { user, request, busy, peak_gib, mapped_gib: peak_gib, tasks: 0, name: "relax" }
}

pub struct Run {
    id: i64,
    task: u32,
    start: i64,
    end: i64,
    cpu: i64,
}

pub type Format = fn(&Runs, &Run) -> String;

/// The number after some words.
fn number(request: &str, words: &str) -> Option<u32> {
    let rest = request.split_once(words)?.1;
    rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// The request is a `select`, or else Torque's `nodes` and other resources.
pub fn pbs(runs: &Runs, run: &Run) -> String {
    let (Runs { user, name, request, peak_gib, mapped_gib, .. }, Run { id, start, end, .. }) =
        (runs, run);
    let held = match number(request, "select=") {
        Some(chunks) => {
            let each = |name| number(request, name).unwrap();
            let hosts = (1..=chunks).map(|host| format!("c{host}/0*{}", each("ncpus=")));
            let (cores, gib) = (chunks * each("ncpus="), chunks * each("mem="));
            let hosts = hosts.collect::<Vec<_>>().join("+");
            format!(
                "exec_host={hosts} Resource_List.ncpus={cores} Resource_List.mem={gib}gb run_count=1"
            )
        }
        None => {
            format!("owner={user}@login exec_host=c1/0-{}", number(request, "ppn=").unwrap() - 1)
        }
    };
    let asked: String = request.split(',').map(|item| format!(" Resource_List.{item}")).collect();
    let task = if run.task > 0 { format!("[{}]", run.task) } else { String::new() };
    let stamp = chrono::DateTime::from_timestamp(*end, 0).unwrap().format("%m/%d/%Y %H:%M:%S");
    format!(
        "{stamp};E;{id}{task}.server;user={user} group=chem jobname={name} queue=main ctime={start} \
         start={start} end={end} {held}{asked} Exit_status=0 resources_used.cput={} \
         resources_used.mem={peak_gib}gb resources_used.vmem={mapped_gib}gb resources_used.walltime={}\n",
        clock(run.cpu),
        clock(end - start),
    )
}

pub fn grid_engine(runs: &Runs, run: &Run) -> String {
    let (Runs { user, name, request, .. }, Run { id, task, start, end, cpu }) = (runs, run);
    let slots = number(request, "-pe threads ");
    let (environment, slots) = slots.map_or(("NONE", 1), |slots| ("threads", slots));
    let (kib, mapped, unused) = (runs.peak_gib << 20, runs.mapped_gib << 30, ":0".repeat(14));
    format!(
        "main.q:c1:chem:{user}:{name}:{id}:sge:0:{start}:{start}:{end}:0:0:{}:{cpu}:0:{kib}{unused}:NONE:\
         staff:{environment}:{slots}:{task}:{cpu}:1:0:{request}:0:NONE:{mapped}:0:0\n",
        end - start,
    )
}

/// The request is the number of slots, the limit in minutes, and the resource requirement.
pub fn lsf(runs: &Runs, run: &Run) -> String {
    let (Runs { user, name, .. }, Run { id, task, start, end, cpu }) = (runs, run);
    let [slots, minutes, asked] = runs.request.splitn(3, ' ').collect::<Vec<_>>()[..] else {
        panic!()
    };
    let (kib, limit) = (runs.peak_gib << 20, minutes.parse::<u32>().unwrap() * 60);
    let (usage, seconds) = (format!("{cpu}.0 0.0 {kib}{}", " 0".repeat(16)), end - start);
    let middle = r#""" "" "" "" 0 "" 0 "" -1 "/" "" "" "" -1 "" "" 0 "" 0 "" """#;
    format!(
        r#""JOB_FINISH" "10.1" {end} {id} 1 0 {slots} {start} 0 0 {start} "{user}" "main" "{asked}" "" "" "login" "" "" "" "" "f" 0 1 "{slots}*c1" 64 1.0 "{name}" "run" {usage} "" "chem" 0 {slots} "" "" {task} {kib} 0 {middle} 0 0 {limit} 0 5 "{asked} " "" -1 "" -1 0 "" 0 0 "" {seconds} "" 0 """#
    ) + "\n"
}

pub fn play(heron: &mut Cluster, format: Format, all: &[Runs]) {
    let (week, mut log) = (heron.week + 1, String::new());
    for (number, runs) in (0..).zip(all) {
        let (first, end) = (week * 100_000 + number * 100, monday(week) + 5 * 86_400);
        let run = |id, task, seconds: i64| {
            let cpu = (runs.busy * seconds as f64) as i64;
            format(runs, &Run { id, task, start: end - seconds, end, cpu })
        };
        match runs.tasks {
            0 => log.extend((1..=12).map(|later| run(first + later, 0, SECONDS))),
            tasks => log.extend((1..=tasks).map(|task| run(first, task * 2, 30))),
        }
    }
    heron.play_log(&log).exits(0);
}

pub fn with_complexes() -> Cluster {
    let heron = Cluster::new("complexes = \"complexes\"");
    let listing = "#name shortcut type relop requestable consumable default urgency\n\
        h_vmem h_vmem MEMORY <= YES YES 0 0\nmem_free mf MEMORY <= YES YES 0 0\nslots s INT <= YES YES 1 1000\n";
    heron.site.write("complexes", listing);
    heron
}
