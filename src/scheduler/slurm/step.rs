//! One step of a job, as its row has it.

use std::borrow::Cow;

use crate::input::fields::cut;
use crate::model::text::whole;
use crate::model::{Bytes, Job, Timestamp, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StepKind {
    /// The script, or an interactive shell: one process tree on the first node.
    #[default]
    Script,
    /// What reached the nodes by ssh.
    Extern,
    /// Launched by `srun`.
    Numbered(u32),
}

impl StepKind {
    pub fn of(suffix: &str) -> Self {
        match whole(cut(suffix, b'+').map_or(suffix, |(number, _)| number)) {
            Some(number) => Self::Numbered(number as u32),
            None if suffix.starts_with("ex") => Self::Extern,
            None => Self::Script,
        }
    }
}

#[derive(Debug, Default)]
pub struct Step<'a> {
    pub kind: StepKind,
    /// It matters only for a step that is numbered, or was never sampled.
    pub during: Option<(Timestamp, Timestamp)>,
    pub hosts: &'a str,
    pub nodes: Option<u32>,
    pub tasks: Option<u32>,
    pub cores: Option<u32>,
    pub out_of_memory: bool,
    /// What it was given, on all its nodes. It matters only if it ran out.
    pub memory_limit: Option<Bytes>,
    /// Its command line asks for that.
    pub names_its_memory: bool,
    /// To files of any kind.
    pub written: Option<Bytes>,
    pub cpu_seconds: f64,
    /// It has `TRESUsageInTot`.
    pub has_sampled_usage: bool,
    /// MaxRSS.
    pub largest_task: Option<Bytes>,
    /// The sum of the tasks' peaks.
    pub all_tasks: Option<Bytes>,
    /// The sum of the tasks' highest samples.
    pub gpu_percent: Option<f64>,
    pub gpu_memory: Option<Bytes>,
    /// A figure was a wrapped counter or no figure at all.
    pub garbled: bool,
    pub resources: Vec<(Cow<'a, str>, Value)>,
}

impl Step<'_> {
    pub fn is_sampled(&self) -> bool {
        self.largest_task.is_some() || self.all_tasks.is_some()
    }

    pub fn is_numbered(&self) -> bool {
        matches!(self.kind, StepKind::Numbered(_))
    }

    /// The most tasks that it can have had.
    pub fn task_count(&self, job: &Job) -> f64 {
        f64::from(self.tasks.filter(|tasks| *tasks > 0).unwrap_or_else(|| match self.kind {
            StepKind::Script => 1,
            StepKind::Extern => job.request.nodes.max(1),
            StepKind::Numbered(_) => self.cores.unwrap_or(job.request.cores).max(1),
        }))
    }
}

/// The largest sum of `amount` over steps that ran at the same time. A step with no times is
/// taken to overlap all others.
pub fn most_at_once(steps: &[Step], amount: impl Fn(&Step) -> f64) -> f64 {
    if steps.iter().filter(|step| step.is_numbered()).count() < 2 {
        return steps.iter().map(amount).sum();
    }
    let (mut level, mut changes) = (0.0, Vec::with_capacity(2 * steps.len()));
    for step in steps {
        let amount = amount(step);
        match step.during.filter(|_| step.is_numbered()) {
            Some((start, end)) => changes.extend([(start, amount), (end.max(start + 1), -amount)]),
            None => level += amount,
        }
    }
    // Within one second, steps end before others start.
    changes.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    changes.iter().fold(level, |most, (_, change)| {
        level += change;
        most.max(level)
    })
}
