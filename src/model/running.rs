//! Jobs that are running, what is read of them, and the warnings about those that are idle.

use super::{Job, Seconds, Timestamp, Totals, named};

/// In a job's comment or name, it keeps `watch` away. PBS and Grid Engine allow no colon in a name.
pub const KEEP_MARKS: [&str; 2] = ["jobaudit:keep", "jobaudit-keep"];

pub fn has_keep_mark(text: &str) -> bool {
    KEEP_MARKS.iter().any(|mark| text.contains(mark))
}

/// As its scheduler lists it.
#[derive(Clone, Debug, Default)]
pub struct RunningJob {
    /// As people know it, and as it is cancelled without the rest of its array.
    pub id: String,
    /// What the scheduler and monitors know its parts by. Most jobs have one.
    pub raw_ids: Vec<String>,
    pub user: String,
    pub account: String,
    pub partition: String,
    pub qos: String,
    pub name: String,
    /// A host list.
    pub hosts: String,
    /// 0 where the scheduler does not give it exactly.
    pub start: Timestamp,
    /// Without time suspended, where the scheduler tells that apart.
    pub ran: Seconds,
    pub time_limit: Option<Seconds>,
    pub is_suspended: bool,
    /// It has a shell in place of a script.
    pub is_interactive: bool,
    pub has_kept_comment: bool,
    pub cores: u32,
    pub gpus: u32,
    pub gpu_model: String,
    /// It has shards or an MPS share of one, whose readings are of other jobs too.
    pub shares_a_gpu: bool,
    /// `None` unless all of it was measured.
    pub reading: Option<Reading>,
    /// It runs no step, so it could work only through ssh, which may not be counted.
    pub has_no_step: bool,
    pub gpu_reading: GpuReading,
    /// The average of its GPUs lately, from 0 to 1.
    pub gpu_use: Option<f64>,
}

impl RunningJob {
    pub fn is_marked_to_keep(&self) -> bool {
        self.has_kept_comment || has_keep_mark(&self.name)
    }
    /// What it holds, in GPUs or in cores of the same worth.
    pub fn weight(&self) -> f64 {
        f64::from(self.gpus).max(f64::from(self.cores) / Totals::CORES_TO_A_GPU)
    }

    /// The rule whose exclusions and exemptions cover it.
    pub fn rule(&self) -> &'static str {
        if self.gpus > 0 { "low-gpu" } else { "low-cpu" }
    }

    /// With just what filters ask about.
    pub fn as_job(&self) -> Job<'_> {
        Job {
            user: &self.user,
            account: &self.account,
            partition: &self.partition,
            qos: &self.qos,
            name: self.name.as_str().into(),
            hosts: self.hosts.as_str().into(),
            ..Job::default()
        }
    }
}

/// Counters, which stand still while a job is idle.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub cpu_seconds: f64,
    /// Read and written. `None` where the scheduler does not count them.
    pub io_bytes: Option<f64>,
    /// Changes whenever a step or a task starts or ends, or a GPU reads higher than ever.
    pub steps: u32,
    /// The CPU time that may have been used since, without the counter showing it.
    pub unreported_seconds: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GpuReading {
    /// The site does not measure them.
    #[default]
    None,
    /// It does, and has no sound reading for this job.
    Missing,
    Busy,
    /// They read zero at this moment, and more at some time before.
    Paused,
    /// They have read zero ever since its steps began.
    NeverUsed,
    /// By a monitor's history, so many have read zero for so long.
    Idle {
        gpus: u32,
        time: Seconds,
    },
    /// By that history, they have been at full use for so long, with no sign of work.
    Spinning {
        time: Seconds,
    },
}

/// All that is kept of a job from one pass to the next. Times are how long it had run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub start: Timestamp,
    pub ran: Seconds,
    pub reading: Reading,
    /// Every sample from then on has shown it still.
    pub still_since: Seconds,
    /// And from then on, its GPUs never used.
    pub gpus_unused_since: Seconds,
    /// And from then on, that it is idle in every way that a job can work.
    pub sure_since: Seconds,
    /// A later pass could not measure the job, so this only shows whether it has worked since.
    pub was_missed: bool,
    /// It is idle, and marked to be kept.
    pub is_kept: bool,
}

named! {
    /// What was seen of an idle job.
    Sign {
        /// It has used next to no CPU time, and done next to no I/O.
        Still = "still",
        AllGpusIdle = "all-gpus-idle",
        /// The others are at work.
        SomeGpusIdle = "some-gpus-idle",
        /// They read 100%, and show no sign of work.
        GpusSpin = "gpus-spin",
    }
}

#[derive(Clone, Debug)]
pub struct IdleJob {
    pub cluster: String,
    pub job: RunningJob,
    pub sign: Sign,
    /// For at least so long.
    pub time: Seconds,
    /// What has been idle for that time.
    pub cores: u32,
    pub gpus: u32,
    /// Since when it is idle beyond doubt, if it is: as [`Sample::sure_since`].
    pub sure_since: Option<Seconds>,
}

named! {
/// What has become of a job since its warning.
    Sequel {
        StillIdle = "still-idle",
        /// It was seen at work again.
        Resumed = "resumed",
        /// The site's command succeeded for it.
Stopped = "stopped",
/// It was started, and is not known to have.
        CommandFailed = "command-failed",
    }
}

/// When a warning was first known to have gone out, which is no earlier than it did.
#[derive(Clone, Copy, Debug)]
pub struct Received {
    pub at: Timestamp,
    /// How long its job had run then.
    pub ran: Seconds,
}

/// One job in a message of warning.
#[derive(Clone, Debug)]
pub struct Warning {
    pub number: i64,
    pub cluster: String,
    pub id: String,
    pub start: Timestamp,
    pub user: String,
    pub name: String,
    pub rule: String,
    pub sign: Sign,
    pub cores: u32,
    pub gpus: u32,
    pub time_limit: Option<Seconds>,
    pub idle: Seconds,
    /// The time that its message promised, if the site's command may follow.
    pub grace: Option<Seconds>,
    pub received: Option<Received>,
    pub sequel: Sequel,
    /// When it was last seen, and how long it had run then.
    pub seen_at: Timestamp,
    pub ran: Seconds,
    /// When it was first seen to be gone.
    pub ended_at: Option<Timestamp>,
    pub message: i64,
    pub queued_at: Timestamp,
    /// When the pass or the run began in which the relay took that.
    pub sent_at: Option<Timestamp>,
}

impl Warning {
    /// Whether its job was ended as it asked: within `time` of it, or by the site's command.
    pub fn was_heeded_within(&self, time: Seconds) -> bool {
        let is_soon = |(sent, ended): (Timestamp, Timestamp)| {
            (0..=i64::from(time.0)).contains(&(ended - sent))
        };
        match self.sequel {
            Sequel::Stopped => true,
            Sequel::StillIdle => {
                self.sign != Sign::SomeGpusIdle
                    && self.sent_at.zip(self.ended_at).is_some_and(is_soon)
            }
            Sequel::Resumed | Sequel::CommandFailed => false,
        }
    }

    /// A job that is queued again keeps its id.
    pub fn is_about(&self, job: &RunningJob) -> bool {
        self.id == job.id && self.start == job.start && self.user == job.user && self.ran <= job.ran
    }
}
