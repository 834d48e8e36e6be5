//! How each scheduler is asked, what it grants, and what it records.

use fastrand::Rng;

use crate::support::request::Request;
use crate::support::work::{self, clock};

use super::case::*;

pub struct Scheduler {
    pub directive: &'static str,
    /// Those of its `[[cluster]]`.
    pub settings: &'static str,
    /// One of the ways to type a wish.
    pub ask: fn(&Wish, &mut Rng) -> String,
    /// `None` if it refuses the options.
    pub grant: fn(&Options) -> Option<Shape>,
    pub log: fn(i64, &[Case]) -> String,
}

pub const SLURM: Scheduler = Scheduler {
    directive: "#SBATCH ",
    settings: "",
    ask: |&Wish { nodes, ranks, threads, cores, gpus, mib, hours }, random| {
        let tasks = [format!("--ntasks={}", ranks * nodes), format!("--ntasks-per-node={ranks}")];
        let tasks = one_of(random, tasks);
        let memory = match random.u8(..3) {
            0 => format!("--mem-per-cpu={}M", mib / cores),
            1 if gpus > 0 => format!("--mem-per-gpu={}M", mib / gpus),
            _ => format!("--mem={mib}M"),
        };
        let gpus = match random.u8(..4) {
            _ if gpus == 0 => String::new(),
            0 => format!(" --gres=gpu:{gpus}"),
            1 => format!(" --gres=gpu:h100:{gpus}"),
            2 => format!(" --gpus-per-node={gpus}"),
            _ => format!(" --gpus={}", gpus * nodes),
        };
        format!(
            "--nodes={nodes} {tasks} --cpus-per-task={threads} {memory} --time={hours}:00:00{gpus}"
        )
    },
    grant: |options| {
        let request = Request::parse(&options.list("").join(" "));
        request.is_accepted().then_some(Shape {
            nodes: request.nodes().into(),
            cores: request.cores().into(),
            ranks: Some(request.tasks().into()),
            gpus: request.gpus().into(),
            mib: (request.gib()? * 1024.0).round() as u64,
            seconds: request.seconds() as u64,
        })
    },
    log: |week, cases| work::log(week, &Vec::from_iter(cases.iter().map(slurm_work))),
};

pub fn slurm_work(case: &Case) -> work::Work {
    let mut work = work::work(&case.user, &case.options.list("").join(" ")).srun();
    work.runs = RUNS as u32;
    work.seconds = case.seconds as i64;
    work.busy = case.busy();
    work.peak = case.peak_mib as f64 / 1024.0;
    work.gpus_busy = (case.held.gpus > 0).then(|| case.gpu_seconds as f64 / case.seconds as f64);
    if case.on_command_line { work.typed_after("sbatch") } else { work }
}

pub const PBS_PRO: Scheduler = Scheduler {
    directive: "#PBS ",
    settings: "",
    ask: |&Wish { nodes, ranks, threads, cores, gpus, mib, hours }, random| {
        let mut items = vec![format!("ncpus={cores}"), format!("mem={mib}mb")];
        items.extend((gpus > 0).then(|| format!("ngpus={gpus}")));
        if nodes == 1 && ranks == 1 && random.bool() {
            return format!("-l {} -l walltime={hours}:00:00", items.join(" -l "));
        }
        items.extend((ranks > 1 || random.bool()).then(|| format!("mpiprocs={ranks}")));
        items.extend(random.bool().then(|| format!("ompthreads={threads}")));
        random.shuffle(&mut items);
        format!("-l select={nodes}:{} -l walltime={hours}:00:00", items.join(":"))
    },
    grant: |options| {
        let select = select(options)?;
        let nodes = number(select.split(':').next()?);
        let (cores, ranks) = (count(&select, "ncpus")?, count(&select, "mpiprocs").unwrap_or(1));
        (ranks * count(&select, "ompthreads").unwrap_or(1) <= cores).then_some(Shape {
            nodes,
            cores: nodes * cores,
            ranks: Some(nodes * ranks),
            gpus: nodes * count(&select, "ngpus").unwrap_or(0),
            mib: nodes * mib(item(&select, "mem")?),
            seconds: sexagesimal(options.get("-l walltime")?),
        })
    },
    log: |week, cases| each_run(week, cases, pbs_pro_record),
};

/// The server makes one chunk of resources for the whole job, and refuses them beside a `select`.
pub fn select(options: &Options) -> Option<String> {
    let for_the_job = ["ncpus", "mem", "ngpus"].into_iter().filter_map(|name| {
        options.get(&format!("-l {name}")).map(|value| format!(":{name}={value}"))
    });
    let for_the_job: String = for_the_job.collect();
    match options.get("-l select") {
        Some(select) => for_the_job.is_empty().then(|| select.into()),
        None => Some(format!("1{for_the_job}")),
    }
}

pub fn pbs_pro_record(case: &Case, run: Run) -> String {
    let Shape { nodes, cores, gpus, mib, seconds, .. } = case.held;
    let hosts = Vec::from_iter(case.held.hosts().map(|host| format!("{host}/0*{}", cores / nodes)));
    let held = format!(
        "exec_host={} Resource_List.mem={mib}mb Resource_List.ncpus={cores} Resource_List.ngpus={gpus} \
         Resource_List.nodect={nodes} Resource_List.select={} Resource_List.walltime={} run_count=1",
        hosts.join("+"),
        select(&case.options).unwrap(),
        clock(seconds as i64),
    );
    pbs_record(case, run, &held)
}

pub fn pbs_record(case: &Case, Run { id, start, end }: Run, held: &str) -> String {
    let Case { user, peak_mib, .. } = case;
    let stamp = chrono::DateTime::from_timestamp(end, 0).unwrap().format("%m/%d/%Y %H:%M:%S");
    format!(
        "{stamp};E;{id}.server;user={user} group=chem jobname=relax queue={} ctime={start} start={start} \
         end={end} {held} Exit_status=0 resources_used.cput={} resources_used.mem={peak_mib}mb \
         resources_used.vmem={peak_mib}mb resources_used.walltime={}\n",
        case.held.queue(),
        clock(case.cpu_seconds as i64),
        clock(end - start),
    )
}

pub const TORQUE: Scheduler = Scheduler {
    directive: "#PBS ",
    settings: "",
    ask: |&Wish { nodes, cores, gpus, mib, hours, .. }, random| {
        let memory =
            one_of(random, [format!("mem={}", mib * nodes), format!("pmem={}", mib / cores)]);
        let gpus = if gpus > 0 { format!(":gpus={gpus}") } else { String::new() };
        let feature = one_of(random, ["", ":ib"]);
        format!(
            "-l nodes={nodes}:ppn={cores}{gpus}{feature} -l {memory}mb -l walltime={hours}:00:00"
        )
    },
    grant: |options| {
        let list = options.get("-l nodes")?;
        let nodes = number(list.split(':').next()?);
        let cores = nodes * count(list, "ppn")?;
        let by_process = options.get("-l pmem").map(|each| mib(each) * cores);
        Some(Shape {
            nodes,
            cores,
            ranks: None,
            gpus: nodes * count(list, "gpus").unwrap_or(0),
            mib: options.get("-l mem").map(mib).xor(by_process)?,
            seconds: sexagesimal(options.get("-l walltime")?),
        })
    },
    log: |week, cases| each_run(week, cases, torque_record),
};

pub fn torque_record(case: &Case, run: Run) -> String {
    let last = case.held.cores / case.held.nodes - 1;
    let hosts = Vec::from_iter(case.held.hosts().map(|host| format!("{host}/0-{last}"))).join("+");
    let asked = case.options.list("-l ").join(" Resource_List.");
    pbs_record(
        case,
        run,
        &format!("owner={}@login exec_host={hosts} Resource_List.{asked}", case.user),
    )
}

pub const COMPLEXES: &str = "\
#name shortcut type relop requestable consumable default urgency
gpu gpu INT <= YES JOB 0 0
job_mem jm MEMORY <= YES JOB 0 0
mem_free mf MEMORY <= YES YES 0 0
slots s INT <= YES YES 1 1000
";

/// On one host, since its records name no others.
pub const GRID_ENGINE: Scheduler = Scheduler {
    directive: "#$ ",
    settings: "complexes = \"complexes\"",
    ask: |&Wish { cores, gpus, mib, hours, .. }, random| {
        let memory =
            one_of(random, [format!("job_mem={mib}"), format!("mem_free={}", mib / cores)]);
        let gpus = if gpus > 0 { format!(" -l gpu={gpus}") } else { String::new() };
        let environment = one_of(random, ["smp", "threads"]);
        format!("-pe {environment} {cores} -l {memory}M -l h_rt={}{gpus}", hours * 3600)
    },
    grant: |options| {
        let cores = number(options.get("-pe")?.split_once(' ')?.1);
        let by_slot = options.get("-l mem_free").map(|each| mib(each) * cores);
        Some(Shape {
            nodes: 1,
            cores,
            ranks: None,
            gpus: options.get("-l gpu").map_or(0, number),
            mib: options.get("-l job_mem").map(mib).xor(by_slot)?,
            seconds: sexagesimal(options.get("-l h_rt")?),
        })
    },
    log: |week, cases| each_run(week, cases, grid_engine_record),
};

pub fn grid_engine_record(case: &Case, Run { id, start, end }: Run) -> String {
    let Case { user, held, seconds, cpu_seconds: cpu, .. } = case;
    let mut options = case.options.clone();
    options.add(&format!("-l h_rt={}", held.seconds));
    let (environment, slots) = options.get("-pe").unwrap().split_once(' ').unwrap();
    let category = format!("-l {} -pe {environment} {slots}", options.list("-l ").join(","));

    let (queue, host) = (held.queue(), held.hosts().next().unwrap());
    let (kib, mapped, unused) = (case.peak_mib << 10, case.peak_mib << 20, ":0".repeat(14));
    format!(
        "{queue}:{host}:chem:{user}:relax:{id}:sge:0:{start}:{start}:{end}:0:0:{seconds}:{cpu}:0:{kib}{unused}:\
         NONE:staff:{environment}:{slots}:0:{cpu}:1:0:{category}:0:NONE:{mapped}:0:0\n"
    )
}

pub const LSF: Scheduler = Scheduler {
    directive: "#BSUB ",
    settings: "memory_unit = \"MB\"\nmemory_scope = \"host\"",
    ask: |&Wish { nodes, cores, gpus, mib, hours, .. }, random| {
        let span = if nodes > 1 { format!("ptile={cores}") } else { "hosts=1".into() };
        let ways = [(mib, ""), (mib, "/host"), (mib / cores, "/task"), (mib * nodes, "/job")];
        let (amount, scope) = one_of(random, ways);
        let gpus = if gpus > 0 { format!(" -gpu num={gpus}") } else { String::new() };
        let slots = nodes * cores;
        format!("-n {slots} -R span[{span}] -R rusage[mem={amount}{scope}] -W {hours}:00{gpus}")
    },
    grant: |options| {
        let cores = number(options.get("-n")?);
        let nodes = count(options.get("-R span")?, "ptile").map_or(1, |each| cores.div_ceil(each));
        let memory = item(options.get("-R rusage")?, "mem")?;
        let (amount, scope) = memory.split_once('/').unwrap_or((memory, "host"));
        let parts = match scope {
            "job" => 1,
            "host" => nodes,
            "task" => cores,
            _ => return None,
        };
        Some(Shape {
            nodes,
            cores,
            ranks: None,
            gpus: nodes * options.get("-gpu").and_then(|gpus| count(gpus, "num")).unwrap_or(0),
            mib: parts * mib(amount),
            seconds: 60 * sexagesimal(options.get("-W")?),
        })
    },
    log: |week, cases| each_run(week, cases, lsf_record),
};

pub fn lsf_record(case: &Case, Run { id, start, end }: Run) -> String {
    let Case { user, options, seconds, cpu_seconds: cpu, .. } = case;
    let Shape { nodes, cores, gpus, seconds: limit, .. } = case.held;
    let (span, rusage) = (options.get("-R span").unwrap(), options.get("-R rusage").unwrap());
    let gpus = if gpus > 0 { format!(":ngpus_physical={}", gpus / nodes) } else { String::new() };
    let asked = format!("rusage[{rusage}{gpus}] span[{span}]");

    let hosts: String =
        case.held.hosts().map(|host| format!(" \"{}*{host}\"", cores / nodes)).collect();
    let (queue, kib) = (case.held.queue(), case.peak_mib << 10);
    let usage = format!("{cpu}.0 0.0 {kib}{}", " 0".repeat(16));
    let middle = r#""" "" "" "" 0 "" 0 "" -1 "/" "" "" "" -1 "" "" 0 "" 0 "" """#;
    format!(
        r#""JOB_FINISH" "10.1" {end} {id} 1 0 {cores} {start} 0 0 {start} "{user}" "{queue}" "{asked}" "" "" "login" "" "" "" "" "f" 0 {nodes}{hosts} 64 1.0 "relax" "run" {usage} "" "chem" 0 {cores} "" "" 0 {kib} 0 {middle} 0 0 {limit} 0 5 "{asked} " "" -1 "" -1 0 "" 0 0 "" {seconds} "" 0 """#
    ) + "\n"
}
