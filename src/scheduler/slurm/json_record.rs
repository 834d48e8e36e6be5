//! One job of `sacct --json`, to an allocation and its steps.
//!
//! Between schemas a number becomes `{"set", "infinite", "number"}`, a state becomes a list, and a
//! step's id gains its job's. Usage is under `tres.requested`, despite the name: memory in bytes
//! and CPU time in milliseconds. Allocated memory is in MiB.

use std::borrow::Cow;

use serde::Deserialize;

use super::gres::Gpus;
use super::step::{Step, StepKind};
use super::steps::Allocation;
use super::{submit_line, values};
use crate::model::{
    Bytes, Exit, Job, Per, Period, Request, Seconds, State, Timestamp, Value, hostlist,
};
use crate::records::batch::{self, Flaw};

/// A number in any schema's spelling.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(f64),
    Flagged {
        set: bool,
        infinite: bool,
        number: f64,
    },
    #[default]
    Null,
}

impl Number {
    fn get(self) -> Option<f64> {
        match self {
            Self::Plain(number) | Self::Flagged { set: true, infinite: false, number } => {
                Some(number)
            }
            _ => None,
        }
    }

    fn count(self) -> Option<u32> {
        self.get().filter(|n| (0.0..=Job::MOST_CORES as f64).contains(n)).map(|n| n as u32)
    }

    fn time(self) -> Option<Timestamp> {
        self.get().map(|n| n as i64).filter(|time| *time > 0 && Period::ALWAYS.contains(*time))
    }
}

/// Declares parts of the document in which anything may be missing.
macro_rules! parts {
    ($($name:ident { $($field:ident: $kind:ty),+ })+) => {
        $(#[derive(Default, Deserialize)] #[serde(default)] pub struct $name { $($field: $kind),+ })+
    };
}

type Text = Option<String>;
type Json = serde_json::Value;

parts! {
    Record {
        job_id: Number, name: Text, user: Text, account: Text, partition: Text, qos: Text,
        cluster: Text, nodes: Text, allocation_nodes: Number, array: Array, het: Het, time: Times,
        state: States, comment: Comments, required: Required, tres: JobTres, steps: Vec<StepRecord>,
        submit_line: Text, exit_code: Json
    }
    Array { job_id: Number, task_id: Number }
    Het { job_id: Number, job_offset: Number }
    Times { submission: Number, start: Number, end: Number, elapsed: Number, limit: Number, total: CpuTime }
    CpuTime { seconds: Number, microseconds: Number }
    States { current: Json }
    Comments { administrator: Text, job: Text }
    JobTres { allocated: Vec<Tres>, requested: Vec<Tres> }
    Tres { r#type: String, name: Text, count: Number }
    StepRecord { step: StepId, time: Times, nodes: StepNodes, tasks: StepTasks, state: Json, tres: StepTres }
    StepId { id: Json }
    StepNodes { count: Number, range: Text }
    StepTasks { count: Number }
    StepTres { requested: Usage, consumed: Usage, allocated: Vec<Tres> }
    Usage { total: Vec<Tres>, max: Vec<Tres> }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Required {
    #[serde(rename = "CPUs")]
    cpus: Number,
    memory_per_cpu: Number,
}

impl CpuTime {
    fn get(&self) -> Option<f64> {
        batch::cpu_seconds(
            self.seconds.get().unwrap_or(0.0) + self.microseconds.get().unwrap_or(0.0) / 1e6,
        )
    }
}

impl Tres {
    fn full_name(&self) -> Cow<'_, str> {
        match text(&self.name) {
            "" => self.r#type.as_str().into(),
            name => format!("{}/{name}", self.r#type).into(),
        }
    }
}

fn text(text: &Text) -> &str {
    text.as_deref().unwrap_or("")
}

fn amount(list: &[Tres], name: &str) -> Option<f64> {
    list.iter().find(|tres| tres.r#type == name || text(&tres.name) == name)?.count.get()
}

fn exit(json: &Json) -> Option<Exit> {
    let number =
        |json: &Json| json.as_u64().or(json["number"].as_u64().filter(|_| json["set"] != false));
    let signal = number(&json["signal"]["id"]).or(number(&json["signal"]["signal_id"]));
    Exit::of(number(&json["return_code"]).or(signal.map(|_| 0))?, signal.unwrap_or(0))
}

/// In a list, flags such as RESIZING follow the base state and say more.
fn state(json: &Json) -> Option<State> {
    match json.as_array() {
        Some(list) => {
            let states: Vec<_> =
                list.iter().filter_map(|word| values::state(word.as_str()?)).collect();
            let flag =
                states.iter().find(|state| matches!(state, State::Resized | State::Requeued));
            flag.or(states.first()).copied()
        }
        None => values::state(json.as_str()?),
    }
}

impl StepRecord {
    fn step(&self, resources: bool) -> Step<'_> {
        let id = &self.step.id;
        let id = id.get("step_id").unwrap_or(id);
        let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let usage = &self.tres.requested;
        let size = |list, name| Bytes::checked(amount(list, name)?)?.nonzero();
        let own_usage = usage.total.iter().filter(|tres| {
            resources
                && values::is_site_resource(&tres.full_name())
                && !text(&tres.name).starts_with("gpu")
        });
        let sampled = amount(&usage.total, "cpu").and_then(|ms| batch::cpu_seconds(ms / 1000.0));
        Step {
            kind: StepKind::of(id.rsplit('.').next().unwrap_or_default()),
            during: self.time.start.time().zip(self.time.end.time()),
            hosts: text(&self.nodes.range),
            nodes: self.nodes.count.count(),
            tasks: self.tasks.count.count(),
            out_of_memory: state(&self.state) == Some(State::OutOfMemory),
            cpu_seconds: self.time.total.get().unwrap_or(0.0).max(sampled.unwrap_or(0.0).floor()),
            garbled: self.time.total.get().is_none(),
            has_sampled_usage: !usage.total.is_empty(),
            largest_task: size(&usage.max, "mem"),
            all_tasks: size(&usage.total, "mem"),
            gpu_percent: amount(&usage.total, "gpuutil").filter(|percent| *percent >= 0.0),
            gpu_memory: size(&usage.total, "gpumem"),
            resources: own_usage
                .filter_map(|tres| Some((tres.full_name(), Value::from(tres.count.get()?))))
                .collect(),
            cores: amount(&self.tres.allocated, "cpu")
                .and_then(|cores| Number::Plain(cores).count()),
            memory_limit: size(&self.tres.allocated, "mem")
                .map(|mib| Bytes::MIB.times(mib.0 as f64)),
            names_its_memory: false,
            written: size(&self.tres.consumed.total, "disk"),
        }
    }
}

impl Record {
    fn id(&self) -> Option<String> {
        let id = |number: Number| number.get().filter(|id| *id > 0.0);
        let part = |number: Number| number.get().filter(|part| (0.0..4e9).contains(part));
        Some(
            match (
                id(self.array.job_id).zip(part(self.array.task_id)),
                id(self.het.job_id).zip(part(self.het.job_offset)),
            ) {
                (Some((array, task)), _) => format!("{array}_{task}"),
                (_, Some((leader, offset))) => format!("{leader}+{offset}"),
                _ => id(self.job_id)?.to_string(),
            },
        )
    }

    /// The number that a task of an array has for itself.
    pub fn raw_id(&self) -> String {
        self.job_id.get().map(|id| id.to_string()).unwrap_or_default()
    }

    pub fn steps(&self, resources: bool) -> Vec<Step<'_>> {
        self.steps.iter().map(|step| step.step(resources)).collect()
    }

    /// What the user asked for, as against what they were given.
    fn read_what_was_asked(&self, request: &mut Request) {
        let mut gpus = Gpus::default();
        for item in self.tres.requested.iter().filter(|item| item.r#type == "gres") {
            gpus.add(text(&item.name), || None);
        }
        request.gpu_model = gpus.model.into();
        request.cores_asked = self.required.cpus.count();
        request.typed = submit_line::sizes_in(text(&self.submit_line));

        let per_cpu = self.required.memory_per_cpu.get().is_some_and(|mib| mib > 0.0);
        let typed = submit_line::memory_per(&request.typed);
        request.memory_request.was_typed = typed.is_some();
        request.memory_request.per = typed.or(per_cpu.then_some(Per::Core));
    }

    pub fn allocation(&self, resources: bool) -> Result<Allocation<'_>, Flaw> {
        let id = self.id().ok_or_else(|| Flaw::malformed("the job has no job_id"))?;
        let current = &self.state.current;
        let (start, end) = (self.time.start.time(), self.time.end.time());
        // Slurm keeps adding names for jobs that are on their way.
        let on_its_way = if start.is_some() { State::Running } else { State::Pending };
        let state = state(current)
            .or((end.is_none() && !current.is_null()).then_some(on_its_way))
            .ok_or_else(|| Flaw::value("state", &current.to_string(), "a job state"))?;
        let waiting = start.is_none() || self.tres.allocated.is_empty();
        let tres = if waiting { &self.tres.requested } else { &self.tres.allocated };
        let hosts = if waiting { "" } else { text(&self.nodes) };
        hostlist::count(hosts)
            .map_err(|error| Flaw::value("nodes", hosts, &format!("usable: {error}")))?;
        let elapsed = self.time.elapsed.get().unwrap_or(0.0);
        let mut job = Job {
            cluster: text(&self.cluster),
            array_index: values::array_index(&id),
            id: id.into(),
            user: text(&self.user),
            account: text(&self.account),
            partition: text(&self.partition),
            qos: text(&self.qos),
            name: text(&self.name).into(),
            submit_line: text(&self.submit_line),
            comment: text(&self.comment.job),
            hosts: hosts.into(),
            state: match state {
                State::Pending => state,
                _ if waiting => State::NeverStarted,
                _ if end.is_none() => State::Running,
                _ => state,
            },
            exit: exit(&self.exit_code),
            submit: self.time.submission.time(),
            start: start.unwrap_or(0),
            end: end.unwrap_or(0),
            elapsed: Seconds::checked(elapsed).ok_or_else(|| {
                Flaw::value("time.elapsed", &elapsed.to_string(), "a length of time")
            })?,
            energy_joules: amount(tres, "energy").filter(|joules| *joules > 0.0 && *joules < 1e18),
            ..Job::default()
        };
        let mut gpus = Gpus::default();
        for item in tres {
            let name = item.full_name();
            match &*name {
                "cpu" => job.request.cores = item.count.count().unwrap_or(0),
                "node" => job.request.nodes = item.count.count().unwrap_or(0),
                "mem" => {
                    let bytes =
                        item.count.get().and_then(|mib| Bytes::checked(mib * Bytes::MIB.0 as f64));
                    job.request.memory = bytes.and_then(Bytes::nonzero);
                }
                _ if item.r#type == "gres" && gpus.add(text(&item.name), || item.count.count()) => {
                }
                _ if resources && values::is_site_resource(&name) => {
                    job.add_resource(&name, item.count.get().map(Value::from), None);
                }
                _ => {}
            }
        }
        job.request.nodes = job.request.nodes.max(self.allocation_nodes.count().unwrap_or(0));
        (job.request.gpus, job.request.gpu_parts) = (Some(gpus.count()), gpus.parts());
        job.request.time_limit =
            self.time.limit.get().and_then(|minutes| values::time_limit(minutes * 60.0));
        job.gpu_type = gpus.model;
        self.read_what_was_asked(&mut job.request);
        let (cpu, comment) = (Some(self.time.total.get()), text(&self.comment.administrator));
        Ok(Allocation::new(job, "", cpu, comment))
    }
}
