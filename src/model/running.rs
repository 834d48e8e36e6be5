//! Jobs that are running, what is read of them, and the warnings about those that are idle.

use super::{Job, Seconds, Timestamp, Totals, named};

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
    pub cores: u32,
    pub gpus: u32,
    pub gpu_model: String,
    /// `None` unless all of it was measured.
    pub reading: Option<Reading>,
    pub gpu_reading: GpuReading,
}

impl RunningJob {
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
}

impl IdleJob {
    /// Whether the site's command may follow. It may not while the job computes, or any GPU works or
    /// could be working unseen. Slurm reads zero for the GPUs of a process that has detached itself.
    pub fn is_idle_beyond_doubt(&self) -> bool {
        self.sign == Sign::Still && (self.job.gpus == 0 || self.job.gpu_reading != GpuReading::None)
    }
}

named! {
    /// What has become of a job since its warning.
    Sequel {
        StillIdle = "still-idle",
        /// It was seen at work again.
        Resumed = "resumed",
        /// The site's command was started for it, and is not known to have failed.
        Stopped = "stopped",
        CommandFailed = "command-failed",
    }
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
    /// The message said that the site's command would follow.
    pub announced: bool,
    pub sequel: Sequel,
    /// When it was last seen, and how long it had run then.
    pub seen_at: Timestamp,
    pub ran: Seconds,
    /// When it was first seen to be gone.
    pub ended_at: Option<Timestamp>,
    pub message: i64,
    /// When the relay took that.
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
