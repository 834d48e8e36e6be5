//! Someone's runs of one script, from the options that they typed to what `sacct` shows of them.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::GIB;
use super::letter::Letter;
use super::request::{CORES_A_NODE, Request};
use super::sacct::monday;

const HEADER: &str = "JobID|User|Account|Partition|State|Submit|Start|End|ElapsedRaw|TimelimitRaw|\
NNodes|NodeList|NTasks|ReqCPUS|ReqMem|ReqTRES|AllocTRES|TotalCPU|MaxRSS|TRESUsageInTot|AdminComment|\
SubmitLine|JobName";

/// Amounts are for a whole run.
#[derive(Clone, Debug)]
pub struct Work {
    pub user: String,
    pub request: Request,
    pub name: String,
    pub account: String,
    pub state: String,
    pub runs: u32,
    /// Those of an array, in place of `runs`.
    pub indices: Vec<u32>,
    pub seconds: i64,
    /// Cores, on average.
    pub busy: f64,
    /// GiB.
    pub peak: f64,
    /// GPUs, on average.
    pub gpus_busy: Option<f64>,
    /// GiB, on all its GPUs together.
    gpu_gib: u32,
    /// Whether a step starts a rank for each task, or the script does the work itself.
    srun: bool,
    /// The command that has the options on its line, where they are not in a script.
    command: Option<String>,
    /// The whole command, where a tool typed it.
    submit_line: Option<String>,
    host: Option<String>,
    given_cores: Option<u32>,
    given_gib: Option<f64>,
    largest_rank: Option<f64>,
    each_gpu: Vec<u32>,
    req_mem: Option<String>,
}

/// Twelve runs of eight hours, which keep one core busy and peak at 3 GiB.
pub fn work(user: &str, options: &str) -> Work {
    Work {
        user: user.into(),
        request: Request::parse(options),
        name: "relax".into(),
        account: "chem".into(),
        state: "COMPLETED".into(),
        runs: 12,
        indices: Vec::new(),
        seconds: 8 * 3600,
        busy: 1.0,
        peak: 3.0,
        gpus_busy: None,
        gpu_gib: 6,
        srun: false,
        command: None,
        submit_line: None,
        host: None,
        given_cores: None,
        given_gib: None,
        largest_rank: None,
        each_gpu: Vec::new(),
        req_mem: None,
    }
}

/// One core of 24.
pub fn serial(user: &str) -> Work {
    work(user, "-c 24 --mem=24G")
}

/// 9 GiB of 160.
pub fn roomy(user: &str) -> Work {
    work(user, "-c 3 --mem=160G").busy(2.9).peak(9.0)
}

/// The cores of three GPUs, for one.
pub fn hoarding(user: &str) -> Work {
    work(user, "--gres=gpu:1 -c 40 --mem=80G").busy(5.0).peak(45.0).gpus_busy(0.85)
}

pub fn honest(user: &str) -> Work {
    work(user, "-c 6 --mem=24G").busy(5.7).peak(17.0)
}

macro_rules! setters {
    ($($method:ident: $field:ident from $kind:ty),* $(,)?) => {
        $(pub fn $method(&self, value: $kind) -> Self {
            Self { $field: value.to_owned().into(), ..self.clone() }
        })*
    };
}

impl Work {
    setters! {
            by: user from &str,
            named: name from &str,
            account: account from &str,
            ending: state from &str,
            runs: runs from u32,
            seconds: seconds from i64,
            busy: busy from f64,
            peak: peak from f64,
            gpus_busy: gpus_busy from f64,
            gpu_gib: gpu_gib from u32,
    typed_after: command from &str,
            submitted_by: submit_line from &str,
            on: host from &str,
            given_cores: given_cores from u32,
            given_gib: given_gib from f64,
            largest_rank: largest_rank from f64,
            each_gpu: each_gpu from &[u32],
            req_mem: req_mem from &str,
        }

    pub fn hours(&self, hours: i64) -> Self {
        self.seconds(hours * 3600)
    }

    pub fn srun(&self) -> Self {
        Self { srun: true, ..self.clone() }
    }

    pub fn array(&self, indices: impl IntoIterator<Item = u32>) -> Self {
        Self { indices: indices.into_iter().collect(), ..self.clone() }
    }

    pub fn asking(&self, options: &str) -> Self {
        Self { request: Request::parse(options), ..self.clone() }
    }

    /// The same work as a letter would have it run, which must then fit its memory and time.
    #[track_caller]
    pub fn following(&self, letter: &Letter) -> Self {
        let in_a_script = letter.lines().iter().any(|line| line.starts_with("#SBATCH"));
        assert_eq!(in_a_script, self.command.is_none(), "{}", letter.text);

        let request = self.request.following(letter);
        let given_gib = self.given_gib.filter(|_| request.gib().is_none());
        let mut after =
            Self { request, given_gib, given_cores: None, req_mem: None, ..self.clone() };
        after.each_gpu.truncate(after.request.gpus() as usize);
        if let Some(array) = after.request.get("--array").filter(|_| !self.indices.is_empty()) {
            let jobs: u32 = array.strip_prefix("1-").unwrap().parse().unwrap();
            after.seconds *= i64::from((self.indices.len() as u32).div_ceil(jobs));
            after.indices = (1..=jobs).collect();
        }

        let fits = after.peak <= after.gib() && after.seconds <= after.request.seconds();
        after.busy = after.busy.min(after.cores().into());
        assert!(fits && self.busy <= after.busy * 1.05, "{after:?}:\n{}", letter.text);
        after
    }

    fn cores(&self) -> u32 {
        let whole = self.request.get("--exclusive").map(|_| CORES_A_NODE * self.request.nodes());
        self.given_cores.or(whole).unwrap_or(self.request.cores())
    }

    fn gib(&self) -> f64 {
        self.given_gib.or(self.request.gib()).unwrap()
    }

    fn has_a_gpu(&self) -> bool {
        self.request.gpus() > 0
    }

    fn hosts(&self) -> String {
        let kind = if self.has_a_gpu() { "h" } else { "c" };
        self.host.clone().unwrap_or(match self.request.nodes() {
            1 => format!("{kind}1"),
            nodes => format!("{kind}[1-{nodes}]"),
        })
    }

    fn tres(&self, cores: u32) -> String {
        let (request, mib) = (&self.request, (self.gib() * 1024.0).round());
        let mut tres = format!("cpu={cores},mem={mib}M,node={}", request.nodes());
        if let Some(model) = request.gpu_model() {
            write!(tres, ",gres/gpu:{model}={}", request.gpus()).unwrap();
        }
        tres
    }

    /// A Jobstats summary, which alone has a reading for each GPU.
    fn jobstats(&self) -> String {
        if self.each_gpu.is_empty() {
            return String::new();
        }
        let readings =
            self.each_gpu.iter().enumerate().map(|(n, each)| (n.to_string(), json!(each)));
        let node = json!({
            "cpus": self.cores(),
            "total_time": self.busy * self.seconds as f64,
            "total_memory": self.gib() as u64 * GIB,
            "used_memory": self.peak as u64 * GIB,
            "gpu_utilization": serde_json::Map::from_iter(readings),
        });
        let summary = json!({
            "total_time": self.seconds,
            "gpus": self.each_gpu.len(),
            "nodes": { self.hosts(): node },
        });
        let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        serde_json::to_writer(&mut packed, &summary).unwrap();
        format!("JS1:{}", BASE64_STANDARD.encode(packed.finish().unwrap()))
    }

    fn write_run(&self, id: &str, end: i64, log: &mut String) {
        let Self { user, account, name, state, seconds, request, .. } = self;
        let is_running = state == "RUNNING";
        let start = end - seconds;
        let end = if is_running { "Unknown".into() } else { end.to_string() };
        let times = format!("{}|{start}|{end}|{seconds}", start - 30);
        let cpu = if is_running { 0 } else { (self.busy * *seconds as f64).round() as i64 };
        let cpu = format!("{}-{}", cpu / 86_400, clock(cpu % 86_400));

        let usual = if self.has_a_gpu() { "gpu" } else { "main" };
        let partition = request.get("--partition").unwrap_or(usual);
        let (place, minutes) =
            (format!("{}|{}", request.nodes(), self.hosts()), request.seconds() / 60);
        let req_mem = self.req_mem.clone().unwrap_or(format!("{}M", (self.gib() * 1024.0).round()));
        let asked = format!("{}|{req_mem}|{}", request.cores(), self.tres(request.cores()));
        let mut given = self.tres(self.cores());
        if request.gpus() > 0 && request.gpu_model().is_none() && self.hosts().starts_with('h') {
            write!(given, ",gres/gpu:h100={}", request.gpus()).unwrap();
        }
        let command = match &self.command {
            Some(command) => format!("{command} {} run.sh", request.typed()),
            None => self.submit_line.clone().unwrap_or("sbatch run.sh".into()),
        };
        let comment = self.jobstats();
        writeln!(log, "{id}|{user}|{account}|{partition}|{state}|{times}|{minutes}|{place}||{asked}|{given}|{cpu}|||{comment}|{command}|{name}").unwrap();

        let (step, ranks) = if self.srun { ("0", request.tasks()) } else { ("batch", 1) };
        let kib = |gib: f64| (gib * 1_048_576.0) as u64;
        let largest = kib(self.largest_rank.unwrap_or(self.peak / f64::from(ranks)));
        let gpu = self
            .gpus_busy
            .map(|busy| format!(",gres/gpumem={}G,gres/gpuutil={:.0}", self.gpu_gib, busy * 100.0));
        let used = match is_running {
            true => "|".into(),
            false => format!("{largest}K|mem={}K{}", kib(self.peak), gpu.unwrap_or_default()),
        };
        let state = if state == "TIMEOUT" { "CANCELLED" } else { state };
        writeln!(log, "{id}.{step}||{account}||{state}|{times}||{place}|{ranks}|{}|||{given}|{cpu}|{used}|||{step}", self.cores()).unwrap();
    }
}

pub fn clock(seconds: i64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Runs end on the Saturday. Jobs are numbered in order from a million times the week, plus one, but
/// all the tasks that someone has under one name are of one array, whatever their week.
pub fn log(week: i64, all: &[Work]) -> String {
    let (mut log, mut number) = (format!("{HEADER}\n"), week * 1_000_000);
    for work in all {
        let ids: Vec<String> = if work.indices.is_empty() {
            (1..=work.runs).map(|run| (number + i64::from(run)).to_string()).collect()
        } else {
            let key = work.user.bytes().chain(work.name.bytes());
            let array = key.fold(0, |sum, byte| (sum * 131 + u32::from(byte)) % 999_983);
            work.indices.iter().map(|index| format!("{array}_{index}")).collect()
        };
        number += ids.len() as i64;

        let days = if work.state == "RUNNING" { 7 } else { 5 };
        for (later, id) in (0..).zip(&ids) {
            work.write_run(id, monday(week) + days * 86_400 + later, &mut log);
        }
    }
    log
}
