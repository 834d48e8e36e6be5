//! That a random wasteful request, edited as our lines say, is accepted, is what we meant, holds the
//! work and gets no finding. Each scheduler is modelled after its manual, apart from the product.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use crate::support::MIB;
use crate::support::cluster::Cluster;
use crate::support::request::{CORES_A_NODE, Request};
use crate::support::sacct::monday;
use crate::support::work::{self, clock};

const USERS: usize = 300;
const RUNS: i64 = 20;
/// A process with one thread of work can seem this busy.
const ONE_CORE: f64 = 1.05;

/// Each option's value under its name, such as `--mem`, `-l walltime`, `-R span` or `-pe`.
#[derive(Clone, Debug, Default)]
struct Options(BTreeMap<String, String>);

impl Options {
    /// A later option takes the place of an earlier one of the same name.
    fn add(&mut self, line: &str) {
        let mut words = line.split(' ').map(|word| word.trim_matches('"'));
        while let Some(word) = words.next() {
            let mut next = || words.next().unwrap();
            let (name, value) = match word {
                "-l" => {
                    let (resource, value) = next().split_once('=').unwrap();
                    (format!("-l {resource}"), value.into())
                }
                "-R" => {
                    let (section, value) = next().trim_end_matches(']').split_once('[').unwrap();
                    (format!("-R {section}"), value.into())
                }
                "-pe" => (word.into(), format!("{} {}", next(), next())),
                "-n" | "-W" | "-gpu" => (word.into(), next().into()),
                _ => {
                    let (name, value) = word.split_once('=').unwrap();
                    (name.into(), value.into())
                }
            };
            self.0.insert(name, value);
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// `name=value` of those whose names start so, without that start.
    fn list(&self, start: &str) -> Vec<String> {
        let each = self.0.iter().map(|(name, value)| format!("{name}={value}"));
        each.filter_map(|option| option.strip_prefix(start).map(str::to_owned)).collect()
    }
}

/// The value of `name` in a list such as `2:ncpus=4:mem=8gb`.
fn item<'l>(list: &'l str, name: &str) -> Option<&'l str> {
    list.split(':').find_map(|item| item.strip_prefix(name)?.strip_prefix('='))
}

fn count(list: &str, name: &str) -> Option<u64> {
    item(list, name).map(number)
}

fn number(text: &str) -> u64 {
    text.parse().unwrap()
}

/// A bare number is in MiB.
fn mib(size: &str) -> u64 {
    match size.strip_suffix("gb").or(size.strip_suffix('G')) {
        Some(gib) => number(gib) * 1024,
        None => number(size.trim_end_matches(['M', 'm', 'b'])),
    }
}

fn sexagesimal(time: &str) -> u64 {
    time.split(':').fold(0, |sum, part| sum * 60 + number(part))
}

/// What a job holds in all.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Shape {
    nodes: u64,
    cores: u64,
    /// `None` where the scheduler knows only of slots.
    ranks: Option<u64>,
    gpus: u64,
    mib: u64,
    seconds: u64,
}

impl Shape {
    fn mib_of_a_node(&self) -> u64 {
        if self.gpus > 0 { 384 << 10 } else { 192 << 10 }
    }

    fn fits_its_nodes(&self) -> bool {
        self.cores <= self.nodes * u64::from(CORES_A_NODE)
            && self.gpus <= self.nodes * 4
            && self.mib <= self.nodes * self.mib_of_a_node()
    }

    fn hosts(&self) -> impl Iterator<Item = String> {
        let kind = if self.gpus > 0 { 'h' } else { 'c' };
        (1..=self.nodes).map(move |host| format!("{kind}{host}"))
    }

    fn queue(&self) -> &'static str {
        if self.gpus > 0 { "gpu" } else { "main" }
    }

    fn changed(&self, change: &Value) -> Self {
        let part = |name: &str, before| change[name].as_u64().unwrap_or(before);
        Self {
            nodes: part("nodes", self.nodes),
            cores: part("cores", self.cores),
            ranks: self.ranks.map(|ranks| part("ranks", ranks)),
            gpus: part("gpus", self.gpus),
            mib: part("mem_bytes", self.mib * MIB).div_ceil(MIB),
            seconds: part("time_limit_s", self.seconds),
        }
    }
}

/// What someone wants of each node, before it is put in a scheduler's words.
struct Wish {
    nodes: u64,
    ranks: u64,
    threads: u64,
    cores: u64,
    gpus: u64,
    mib: u64,
    hours: u64,
}

fn one_of<T, const N: usize>(random: &mut Rng, choices: [T; N]) -> T {
    random.choice(choices).unwrap()
}

impl Wish {
    fn random(random: &mut Rng) -> Self {
        let cores = one_of(random, [7, 12, 16, 24, 30, 32, 36, 40, 48, 48]);
        let ranks = one_of(random, [1, 1, 1, 2, 3, 4, cores, cores]);
        let gpus = one_of(random, [0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 4]);
        let most_gib = if gpus > 0 { 380 } else { 190 };
        let gib = one_of(random, [most_gib, most_gib / 4]);
        Self {
            nodes: one_of(random, [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4]),
            ranks,
            threads: cores / ranks,
            cores: cores / ranks * ranks,
            gpus,
            mib: random.u64(gib / 3..=gib) * one_of(random, [1000, 1024]),
            hours: one_of(random, [11, 12, 16, 24, 48, 200]),
        }
    }
}

/// One user's request, and what each run does with it.
#[derive(Clone, Debug)]
struct Case {
    user: String,
    options: Options,
    /// Only Slurm's records show this.
    on_command_line: bool,
    held: Shape,
    seconds: u64,
    cpu_seconds: u64,
    peak_mib: u64,
    /// Only Slurm's records show this.
    gpu_seconds: u64,
}

impl Case {
    fn random(user: usize, scheduler: &Scheduler, random: &mut Rng) -> Self {
        let mut options = Options::default();
        options.add(&(scheduler.ask)(&Wish::random(random), random));
        let held = (scheduler.grant)(&options).unwrap();
        assert!(held.fits_its_nodes(), "{options:?}");

        let seconds = random.u64(6 * 3600..10 * 3600);
        let busy = match random.u8(..12) {
            0 => held.cores as f64 * 0.93,
            1..=3 => 1.0,
            _ => (held.cores as f64 * (0.04 + 0.3 * random.f64())).max(0.7),
        };
        let peak_percent = one_of(random, [1..4, 1..8, 1..8, 3..15, 3..15, 10..30, 30..90]);
        Self {
            user: format!("user{user}"),
            options,
            on_command_line: scheduler.directive == SLURM.directive && random.bool(),
            held,
            seconds,
            cpu_seconds: (busy * seconds as f64) as u64,
            peak_mib: held.mib * random.u64(peak_percent) / 100,
            gpu_seconds: held.gpus * seconds * one_of(random, [12, 24, 60, 90]) / 100,
        }
    }

    fn busy(&self) -> f64 {
        self.cpu_seconds as f64 / self.seconds as f64
    }

    fn is_serial(&self) -> bool {
        (0.9..=ONE_CORE).contains(&self.busy())
    }

    fn edited(&self, advice: &Value, directive: &str) -> Options {
        let texts = |key: &str| advice[key].as_array().unwrap().iter().filter_map(Value::as_str);
        let mut options = self.options.clone();
        options.0.retain(|name, _| texts("remove").all(|removed| removed != name));

        let kept = options.clone();
        for line in texts("lines") {
            let in_script = line.strip_prefix(directive);
            assert!(in_script.is_some() || self.on_command_line, "{line}");
            options.add(in_script.unwrap_or(line));
            if in_script.is_some() && self.on_command_line {
                options.0.extend(kept.0.clone());
            }
        }
        options
    }

    /// How long its work may take on less: its old time, and all of it again on what is left.
    fn slowest_on(&self, after: &Shape) -> u64 {
        let loses_cores = after.cores < self.held.cores && !self.is_serial();
        self.seconds + if loses_cores { self.cpu_seconds / after.cores } else { 0 }
    }

    /// The same work with the request that the advice makes, or else what is wrong with that.
    fn following(&self, advice: &Value, scheduler: &Scheduler) -> Result<Self, String> {
        let options = self.edited(advice, scheduler.directive);
        let held = (scheduler.grant)(&options).ok_or(format!("{options:?} is refused"))?;
        let meant = self.held.changed(&advice["change"]);

        // A figure for each core is rounded up to a whole MiB.
        let has_the_memory = (meant.mib..meant.mib + meant.cores).contains(&held.mib);
        let gpus_keep_up = held.gpus * self.seconds >= self.gpu_seconds;
        let demands = [
            (has_the_memory && held == Shape { mib: held.mib, ..meant }, "is not what we meant"),
            (held.fits_its_nodes(), "does not fit its nodes"),
            (held.mib >= self.peak_mib, "is below the peak"),
            (held.cores as f64 * ONE_CORE >= self.busy(), "has too few cores"),
            (gpus_keep_up, "has too few GPUs"),
            (held.seconds >= self.slowest_on(&held), "may run out of time"),
        ];
        match demands.iter().find(|(is_met, _)| !is_met) {
            Some((_, fault)) => Err(format!("{held:?} {fault}")),
            None => Ok(Self { options, held, ..self.clone() }),
        }
    }
}

struct Run {
    id: i64,
    start: i64,
    end: i64,
}

fn each_run(week: i64, cases: &[Case], record: fn(&Case, Run) -> String) -> String {
    let runs = cases.iter().flat_map(|case| (0..RUNS).map(move |_| case));
    let records = (0..).zip(runs).map(|(number, case)| {
        let end = monday(week) + 5 * 86_400 + number;
        record(case, Run { id: week * 100_000 + number, start: end - case.seconds as i64, end })
    });
    records.collect()
}

struct Scheduler {
    directive: &'static str,
    /// Those of its `[[cluster]]`.
    settings: &'static str,
    /// One of the ways to type a wish.
    ask: fn(&Wish, &mut Rng) -> String,
    /// `None` if it refuses the options.
    grant: fn(&Options) -> Option<Shape>,
    log: fn(i64, &[Case]) -> String,
}

const SLURM: Scheduler = Scheduler {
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

fn slurm_work(case: &Case) -> work::Work {
    let mut work = work::work(&case.user, &case.options.list("").join(" ")).srun();
    work.runs = RUNS as u32;
    work.seconds = case.seconds as i64;
    work.busy = case.busy();
    work.peak = case.peak_mib as f64 / 1024.0;
    work.gpus_busy = (case.held.gpus > 0).then(|| case.gpu_seconds as f64 / case.seconds as f64);
    if case.on_command_line { work.typed_after("sbatch") } else { work }
}

const PBS_PRO: Scheduler = Scheduler {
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
fn select(options: &Options) -> Option<String> {
    let for_the_job = ["ncpus", "mem", "ngpus"].into_iter().filter_map(|name| {
        options.get(&format!("-l {name}")).map(|value| format!(":{name}={value}"))
    });
    let for_the_job: String = for_the_job.collect();
    match options.get("-l select") {
        Some(select) => for_the_job.is_empty().then(|| select.into()),
        None => Some(format!("1{for_the_job}")),
    }
}

fn pbs_pro_record(case: &Case, run: Run) -> String {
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

fn pbs_record(case: &Case, Run { id, start, end }: Run, held: &str) -> String {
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

const TORQUE: Scheduler = Scheduler {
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

fn torque_record(case: &Case, run: Run) -> String {
    let last = case.held.cores / case.held.nodes - 1;
    let hosts = Vec::from_iter(case.held.hosts().map(|host| format!("{host}/0-{last}"))).join("+");
    let asked = case.options.list("-l ").join(" Resource_List.");
    pbs_record(
        case,
        run,
        &format!("owner={}@login exec_host={hosts} Resource_List.{asked}", case.user),
    )
}

const COMPLEXES: &str = "\
#name shortcut type relop requestable consumable default urgency
gpu gpu INT <= YES JOB 0 0
job_mem jm MEMORY <= YES JOB 0 0
mem_free mf MEMORY <= YES YES 0 0
slots s INT <= YES YES 1 1000
";

/// On one host, since its records name no others.
const GRID_ENGINE: Scheduler = Scheduler {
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

fn grid_engine_record(case: &Case, Run { id, start, end }: Run) -> String {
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

const LSF: Scheduler = Scheduler {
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

fn lsf_record(case: &Case, Run { id, start, end }: Run) -> String {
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

fn about<'f>(case: &Case, findings: &'f [Value]) -> impl Iterator<Item = &'f Value> {
    findings.iter().filter(|finding| finding["user"] == case.user)
}

/// The lines that its user would be sent, which are the same under every rule that has any.
fn advice_for<'f>(case: &Case, findings: &'f [Value]) -> Option<&'f Value> {
    let sent = about(case, findings).filter(|finding| finding["action"] == "notify");
    let mut all = sent.map(|finding| &finding["advice"][0]).filter(|it| it["lines"][0].is_string());
    let first = all.next()?;
    assert!(all.all(|other| other["lines"] == first["lines"]), "two sets of lines for {case:?}");
    Some(first)
}

/// Audits a week of these, and a week of what our lines make of them. `slows` says whether the next
/// user's work takes all the time that it may. Returns how many got lines.
fn follow(scheduler: &Scheduler, before: &[Case], mut slows: impl FnMut() -> bool) -> usize {
    let site = Cluster::new(scheduler.settings).site;
    site.write("complexes", COMPLEXES);
    let audit = |week, cases: &[Case]| {
        site.write(&format!("logs/week{week}"), (scheduler.log)(week, cases));
        let audit = site.audit(&format!("--week 2025-W{week:02}"));
        assert_eq!(audit["records"]["skipped"].to_string(), "{}");
        assert_eq!(audit["users"].as_array().unwrap().len(), before.len());
        audit["findings"].as_array().unwrap().clone()
    };

    let findings = audit(1, before);

    let (mut after, mut advised, mut faults) = (before.to_vec(), Vec::new(), Vec::new());
    for (user, case) in before.iter().enumerate() {
        let Some(advice) = advice_for(case, &findings) else { continue };
        let story = format!("{case:?}\n  told {} for {}", advice["lines"], advice["change"]);
        match case.following(advice, scheduler) {
            Err(fault) => faults.push(format!("{story}\n  {fault}")),
            Ok(edited) => {
                let seconds = if slows() { case.slowest_on(&edited.held) } else { case.seconds };
                after[user] = Case { seconds, ..edited };
                advised.push((user, story));
            }
        }
    }

    let later = audit(2, &after);
    for (user, story) in &advised {
        let case = &after[*user];
        for finding in about(case, &later) {
            let (rule, advice) = (&finding["rule"], &finding["advice"][0]);
            let found =
                format!("{rule} {} {} {}", finding["action"], advice["cause"], advice["lines"]);
            faults.push(format!("{story}\n  then, in runs of {} s: {found}", case.seconds));
        }
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
    advised.len()
}

fn assert_the_loop_closes(scheduler: &Scheduler, seed: u64) {
    let mut random = Rng::with_seed(seed);
    let before = Vec::from_iter((0..USERS).map(|user| Case::random(user, scheduler, &mut random)));
    let advised = follow(scheduler, &before, || random.bool());
    assert!(advised * 2 > USERS, "only {advised} of {USERS} got lines");
}

#[test]
fn following_advice_ends_the_findings_on_slurm() {
    assert_the_loop_closes(&SLURM, 1);
}

#[test]
fn following_advice_ends_the_findings_on_pbs_pro() {
    assert_the_loop_closes(&PBS_PRO, 2);
}

#[test]
fn following_advice_ends_the_findings_on_torque() {
    assert_the_loop_closes(&TORQUE, 3);
}

#[test]
fn following_advice_ends_the_findings_on_grid_engine() {
    assert_the_loop_closes(&GRID_ENGINE, 4);
}

#[test]
fn following_advice_ends_the_findings_on_lsf() {
    assert_the_loop_closes(&LSF, 5);
}

/// Runs of eight hours, which keep a fifth of each GPU busy.
fn chosen(scheduler: &Scheduler, typed: &str, busy: f64, peak_gib: u64) -> [Case; 1] {
    let mut options = Options::default();
    options.add(typed);
    let (held, seconds) = ((scheduler.grant)(&options).unwrap(), 8 * 3600);
    [Case {
        user: "ana".into(),
        options,
        on_command_line: false,
        held,
        seconds,
        cpu_seconds: (busy * seconds as f64) as u64,
        peak_mib: peak_gib << 10,
        gpu_seconds: held.gpus * seconds / 5,
    }]
}

#[test]
#[ignore = "gpu-hoarding overlooks the CPU time of a job that is not judged"]
fn cpu_time_that_may_be_of_one_host_still_holds_the_cores_up() {
    let typed = "-l select=2:ncpus=40:ngpus=1:mem=48gb -l walltime=24:00:00";
    follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 32.0, 3), || false);
}

#[test]
#[ignore = "busy cores go with the ranks of idle GPUs"]
fn fewer_gpus_leave_the_cores_that_were_busy() {
    let typed = "--ntasks=4 --cpus-per-task=12 --gres=gpu:4 --mem=96G --time=12:00:00";
    follow(&SLURM, &chosen(&SLURM, typed, 44.0, 20), || false);
}

#[test]
#[ignore = "ranks are not evened out again when memory keeps the nodes"]
fn fewer_ranks_divide_among_the_nodes_that_memory_keeps() {
    let typed = "-l select=4:ncpus=36:mpiprocs=36:mem=156gb -l walltime=12:00:00";
    assert_eq!(follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 45.0, 137), || false), 1);
}

#[test]
#[ignore = "about one busy core is taken for a breakdown, even on the cores that we advised"]
fn work_that_slows_as_much_as_we_allowed_for_has_not_broken() {
    let typed = "-l select=1:ncpus=16:mpiprocs=4:mem=16gb -l walltime=24:00:00";
    assert_eq!(follow(&PBS_PRO, &chosen(&PBS_PRO, typed, 1.3, 1), || true), 1);
}
