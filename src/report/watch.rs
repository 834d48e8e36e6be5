//! `watch`, for scripts and in words.

use serde::Serialize;
use serde_json::json;

use super::advice::Writer;
use super::book::Book;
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

/// For its owner.
pub fn what_was_seen(idle: &model::IdleJob, book: &Book) -> String {
    let job = &idle.job;
    let gpus = (job.gpus > 0).then(|| book.counting("amount.gpus", job.gpus));
    let variables = json!({
        "id": job.id,
        "name": Writer::in_full(book).name("", &job.name),
        "cluster": brief(&idle.cluster, 80),
        "held": Vec::from_iter([book.counting("amount.cores", job.cores)].into_iter().chain(gpus)),
        "ran": job.ran,
        "idle": idle.time,
        "gpus": idle.gpus,
        "counts_io": job.reading.is_some_and(|reading| reading.io_bytes.is_some()),
    });
    let sentences = [
        (true, "holds"),
        (true, idle.sign.name()),
        (job.gpus > 0 && job.gpu_reading == GpuReading::None, "gpus-unseen"),
        (job.has_no_step, "no-step"),
        (job.is_interactive && idle.sign != Sign::SomeGpusIdle, "interactive"),
    ];
    let own = sentences.into_iter().filter(|(applies, _)| *applies);
    Vec::from_iter(own.map(|(_, key)| book.say(&format!("idle.{key}"), variables.clone())))
        .join(" ")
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
