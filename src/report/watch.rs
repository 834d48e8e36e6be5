//! `watch`, for scripts and in words.

use serde::Serialize;

use super::book::phrases::{Phrase, WatchDecision, WatchRemark};
use super::document::table::Table;
use super::words::{job_name, listed, quantity};
use crate::model;
use crate::model::text::{brief, count};
use crate::model::{GpuReading, Seconds, Sign, Unit};
use crate::watch::{Broken, Freed, Judged};

/// A running job that has been idle through all of `idle_for`, and has wasted `min_waste`.
#[derive(Serialize)]
pub struct IdleJob {
    pub id: String,
    pub user: String,
    /// `low-gpu` if it holds GPUs, and otherwise `low-cpu`.
    pub rule: &'static str,
    pub cluster: String,
    pub name: String,
    pub sign: Sign,
    /// At least so long.
    pub idle_s: Seconds,
    pub elapsed_s: Seconds,
    pub cores: u32,
    pub gpus: u32,
    pub idle_core_hours: f64,
    pub idle_gpu_hours: f64,
    /// What was done about it or, in a dry run, would be.
    pub decision: WatchDecision,
}

impl IdleJob {
    pub fn new(idle: &model::IdleJob, decision: WatchDecision) -> Self {
        let job = &idle.job;
        Self {
            id: job.id.clone(),
            user: job.user.clone(),
            rule: job.rule(),
            cluster: idle.cluster.clone(),
            name: job.name.clone(),
            sign: idle.sign,
            idle_s: idle.time,
            elapsed_s: job.ran,
            cores: job.cores,
            gpus: job.gpus,
            idle_core_hours: f64::from(idle.cores) * idle.time.hours(),
            idle_gpu_hours: f64::from(idle.gpus) * idle.time.hours(),
            decision,
        }
    }
}

/// `8 cores and 2 GPUs`.
pub fn held(cores: u32, gpus: u32) -> String {
    let gpus = (gpus > 0).then(|| count(gpus, "GPU"));
    listed(&Vec::from_iter([count(cores, "core")].into_iter().chain(gpus)))
}

/// Those of the two that are not nothing.
fn hours(core_hours: f64, gpu_hours: f64) -> String {
    let both = [(core_hours, Unit::CoreHours), (gpu_hours, Unit::GpuHours)].into_iter();
    listed(&Vec::from_iter(
        both.filter(|(hours, _)| *hours > 0.0).map(|(hours, unit)| quantity(hours, unit)),
    ))
}

pub fn waste(idle: &model::IdleJob) -> String {
    hours(f64::from(idle.cores) * idle.time.hours(), f64::from(idle.gpus) * idle.time.hours())
}

/// Sentences that go on from the job's name.
pub fn what_was_seen(idle: &model::IdleJob) -> String {
    let job = &idle.job;
    let counts_io = job.reading.is_some_and(|reading| reading.io_bytes.is_some());
    let seen = idle.sign.phrase_with(&[
        ("held", &held(job.cores, job.gpus)),
        ("ran", &job.ran),
        ("time", &idle.time),
        ("io", &if counts_io { WatchRemark::NoIo.phrase() } else { "" }),
        ("idle_gpus", &idle.gpus),
        ("waste", &waste(idle)),
    ]);
    let remarks = [
        (job.gpus > 0 && job.gpu_reading == GpuReading::None, WatchRemark::GpusUnseen),
        (job.has_no_step, WatchRemark::NoStep),
        (job.is_interactive && idle.sign != Sign::SomeGpusIdle, WatchRemark::Interactive),
    ];
    let remarks = remarks.into_iter().filter(|(applies, _)| *applies);
    remarks.fold(seen, |text, (_, remark)| format!("{text} {}", remark.phrase()))
}

/// For someone who asks about it.
pub fn verdict(idle: &model::IdleJob) -> String {
    WatchRemark::Verdict.phrase_with(&[("id", &idle.job.id), ("text", &what_was_seen(idle))])
}

/// Each is a cluster and an id.
pub fn kept(jobs: &[(String, String)]) -> Option<String> {
    let each = Vec::from_iter(jobs.iter().map(|(cluster, id)| format!("{id} on {cluster}")));
    (!jobs.is_empty())
        .then(|| WatchRemark::Kept.phrase_with(&[("jobs", &brief(&listed(&each), 500))]))
}

pub fn table(decided: &[(model::IdleJob, WatchDecision)]) -> Table {
    let mut table = Table::new(&[
        "JOB",
        "USER",
        ">IDLE FOR",
        "WASTE",
        "DECISION",
        "SIGN?",
        "NAME?",
        "CLUSTER?",
    ]);
    for (idle, decision) in decided {
        let job = &idle.job;
        table.add([
            job.id.clone(),
            job.user.clone(),
            idle.time.to_string(),
            waste(idle),
            decision.phrase().into(),
            idle.sign.to_string(),
            job_name(&job.name),
            idle.cluster.clone(),
        ]);
    }
    table
}

pub fn in_brief(cluster: &str, running: usize, judged: &Judged) -> String {
    let (measured, idle) = (judged.measured, judged.idle.len());
    format!("{cluster}: {}, {measured} measured, {idle} idle.", count(running, "running job"))
}

pub fn broken(cluster: &str, Broken { idle, measured }: Broken) -> String {
    WatchRemark::Broken.phrase_with(&[
        ("cluster", &cluster),
        ("idle", &idle),
        ("measured", &measured),
    ])
}

/// What came of warnings, and how that is estimated. Nothing if there were none.
pub fn freed(freed: &Freed) -> Vec<String> {
    let remarks: &[_] = match freed {
        Freed { warned: 0, .. } => &[],
        Freed { ended: 0, .. } => &[WatchRemark::NoneEnded],
        _ => &[WatchRemark::Freed, WatchRemark::FreedMethod],
    };
    let sentence = |remark: &WatchRemark| {
        remark.phrase_with(&[
            ("warned", &count(freed.warned, "running job")),
            ("ended", &freed.ended),
            ("freed", &hours(freed.core_hours, freed.gpu_hours)),
            ("soon", &Freed::SOON),
            ("longest", &Freed::LONGEST_COUNTED),
        ])
    };
    remarks.iter().map(sentence).collect()
}
