//! Folds steps into their job. Where the records leave room, the figure that favours the user wins.

use super::step::{Step, StepKind, most_at_once};
use super::submit_line::Typed;
use super::values::{self, Version};
use super::{jobstats, memory};
use crate::model::{Bytes, Doubt, Job, Peaks, Seconds, Spread, State};
use crate::records::hosts::doubt_if_unseen;
use crate::scheduler::cluster::Cluster;

/// What decides the meaning of a step's figures.
#[derive(Clone, Copy)]
pub struct Gathering {
    version: Option<Version>,
    peaks: Peaks,
}

impl Gathering {
    pub fn of(cluster: &Cluster) -> Self {
        Self { version: values::version(&cluster.settings), peaks: cluster.site.inventory.peaks }
    }
}

/// A job's own row.
pub struct Allocation<'a> {
    pub job: Job<'a>,
    pub raw_id: &'a str,
    /// Its TotalCPU: `None` if absent, `Some(None)` if garbled.
    pub cpu: Option<Option<f64>>,
    pub comment: &'a str,
    pub lost_a_step: bool,
    pub may_be_forged: bool,
    /// Its steps are numbered on from those of an earlier record, or of another component.
    pub shares_step_numbers: bool,
}

impl<'a> Allocation<'a> {
    #[inline(always)]
    pub fn new(job: Job<'a>, raw_id: &'a str, cpu: Option<Option<f64>>, comment: &'a str) -> Self {
        let shares_step_numbers = job.id.contains('+');
        Self {
            job,
            raw_id,
            cpu,
            comment,
            lost_a_step: false,
            may_be_forged: false,
            shares_step_numbers,
        }
    }

    /// Before 23.02 the record that follows a resize repeats the time of the one before it.
    pub fn start_at_resize(&mut self) {
        let job = &mut self.job;
        if let Some(resized) =
            job.submit.filter(|submit| (job.start + 1..=job.end).contains(submit))
        {
            job.start = resized;
            job.elapsed = job.elapsed.min(Seconds((job.end - resized) as u32));
        }
    }

    /// Completes its job.
    pub fn add_steps(&mut self, steps: &[Step<'a>], Gathering { version, peaks }: Gathering) {
        let Self { ref mut job, cpu, comment, lost_a_step, shares_step_numbers, .. } = *self;
        let step_cpu: f64 = steps.iter().map(|step| step.cpu_seconds).sum();
        let total_cpu = cpu.flatten().unwrap_or(0.0).max(step_cpu);
        // The extern step shows a trace of use even when the real work was never measured.
        let sampled = steps.iter().any(|step| {
            step.is_sampled() && (step.kind != StepKind::Extern || step.cpu_seconds >= 1.0)
        });
        let only_extern = !steps.is_empty()
            && steps.iter().all(|step| step.kind == StepKind::Extern || step.cpu_seconds == 0.0);
        let measured = sampled || total_cpu >= 1.0 || (total_cpu > 0.0 && !only_extern);
        let garbled = cpu == Some(None) || steps.iter().any(|step| step.garbled);
        job.cpu_seconds =
            (measured && !garbled && (cpu.is_some() || step_cpu > 0.0)).then_some(total_cpu);

        // TotalCPU has a child's time only once its parent has waited for it. A sample has it anyway.
        job.cpu_may_be_lost = matches!(job.state, State::Timeout | State::Cancelled)
            && !steps.iter().any(|step| step.has_sampled_usage);

        // CPU time that no step accounts for, or a long step that was never sampled, means memory
        // that no step accounts for either.
        let unseen_cpu = step_cpu > 0.0 && total_cpu > step_cpu * 1.1 + 60.0;
        let unseen_step = steps.iter().any(|step| {
            let long = step.during.is_some_and(|(start, end)| end - start > 600);
            long && step.kind != StepKind::Extern && !step.is_sampled() && step.cpu_seconds > 60.0
        });
        if sampled && !garbled && !unseen_cpu && !unseen_step {
            memory::add_peaks(job, steps, peaks);
        }
        if job.is_finished() {
            add_deaths_for_memory(job, steps);
        }
        // Its request is copied if it changes.
        let ranks = ranks(steps, job.request.cores);
        if job.request.ranks != ranks {
            job.request.ranks = ranks;
        }
        if job.request.nodes > 1 && !other_nodes_measured(steps) {
            job.spread =
                Spread::Unproven { one_host: job.request.cores.div_ceil(job.request.nodes) };
        }
        if garbled {
            job.doubt = Some(Doubt::Impossible);
        } else if lost_a_step || (first_steps_missing(steps) && !shares_step_numbers) {
            job.doubt = Some(Doubt::PartsMissing);
        }
        if job.request.gpu_count() > 0 {
            add_gpu_use(job, steps, version);
        }
        for (name, value) in steps.iter().flat_map(|step| &step.resources) {
            let known = job.resource(name).and_then(|found| found.used.as_ref()?.quantity());
            if value.quantity() > known {
                job.add_resource(name, None, Some(value.clone()));
            }
        }
        let may_be_cache = |peak| peaks.may_be_cache(&job.request, peak, job.request.memory);
        if job.request.gpu_count() > 0 || job.memory_peak.is_none_or(may_be_cache) {
            jobstats::add_summary(comment, job);
        }
        // After salloc or srun, so little use is a session that was left open.
        if matches!(Typed(&job.request.typed).command(), None | Some("sbatch")) {
            doubt_if_unseen(job);
        }
    }
}

/// The most tasks that ran at once: those of one step, or of a farm of small ones.
fn ranks(steps: &[Step], cores: u32) -> Option<u32> {
    let tasks = |step: &Step| step.tasks.filter(|_| step.is_numbered());
    let in_one_step = steps.iter().filter_map(tasks).max()?;
    let timed = |step: &Step| step.during.and(tasks(step)).map_or(0.0, f64::from);
    let at_once = (most_at_once(steps, timed) as u32).min(cores);
    Some(in_one_step.max(at_once)).filter(|ranks| *ranks > 1)
}

/// Slurm may call a job completed though a step of it was killed.
fn add_deaths_for_memory(job: &mut Job, steps: &[Step]) {
    let mut killed = steps.iter().filter(|step| step.out_of_memory).peekable();
    if killed.peek().is_none() {
        return;
    }
    if killed.all(|step| memory::died_at_its_own_limit(step, job)) {
        (job.state, job.doubt) = (State::Failed, Some(Doubt::StepOutOfMemory));
    } else {
        job.state = State::OutOfMemory;
    }
}

fn other_nodes_measured(steps: &[Step]) -> bool {
    let mut measured = steps.iter().filter(|step| match step.kind {
        StepKind::Extern => step.cpu_seconds >= 60.0,
        _ => step.is_sampled() || step.cpu_seconds > 0.0,
    });
    let first_hosts = measured.clone().next().map(|step| step.hosts);
    measured.any(|step| {
        let spans = step.nodes.map_or(step.hosts.contains(['[', ',']), |nodes| nodes > 1);
        (spans && step.kind != StepKind::Script) || Some(step.hosts) != first_hosts
    })
}

/// `sacct -S` leaves out the steps that ended before it, and their CPU time with them.
fn first_steps_missing(steps: &[Step]) -> bool {
    let numbers = steps.iter().filter_map(|step| match step.kind {
        StepKind::Numbered(number) => Some(number),
        _ => None,
    });
    numbers.min().is_some_and(|first| first > 0)
}

fn add_gpu_use(job: &mut Job, steps: &[Step], version: Option<Version>) {
    // Totals are wrong before 23.02.3, and with cgroups before 23.02.6.
    let read = |step: &Step| step.kind != StepKind::Extern && step.gpu_percent.is_some();
    if !steps.iter().any(read) || version.is_some_and(|version| version < (23, 2, 6)) {
        return;
    }
    let percent = most_at_once(steps, |step| step.gpu_percent.unwrap_or(0.0));
    let mut gpus = f64::from(job.request.gpu_count());
    // A device that cannot report may give any figure. Each task can read all of every GPU.
    if steps.iter().any(|step| step.gpu_percent > Some(101.0 * gpus * step.task_count(job))) {
        return;
    }
    // Before 24.05.1 only the last GPU of each task counts, so the reading may stand for fewer
    // GPUs than were held, unless it is more than those could give.
    let active = |step: &Step| step.gpu_percent.is_some_and(|percent| percent > 0.0);
    let tasks = most_at_once(steps, |step| if active(step) { step.task_count(job) } else { 0.0 });
    if version.is_none_or(|version| version < (24, 5, 1)) && percent <= 100.0 * tasks {
        gpus = gpus.min(tasks.max(1.0));
    }
    job.busy_gpus_seen = percent / 100.0;
    job.gpu_use = Some((percent / 100.0 / gpus).min(1.0));
    let memory = most_at_once(steps, |step| step.gpu_memory.map_or(0.0, |size| size.0 as f64));
    job.gpu_memory_peak = Bytes::checked(memory).and_then(Bytes::nonzero);
    job.gpu_memory_in_all = job.gpu_memory_peak;
}
