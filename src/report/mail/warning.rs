//! Mail about running jobs: a warning, and word that the site's command was run.

use serde::Serialize;

use crate::model::text::{count, printable};
use crate::model::{Calendar, IdleJob, Seconds, Sign, Warning};
use crate::report::book::phrases::{Phrase, WatchRemark};
use crate::report::book::wording::Site;
use crate::report::watch::what_was_seen;
use crate::report::words::{command_line, job_name};

/// Each has a paragraph. The others are counted, and stand in the lines to paste.
const MOST_DESCRIBED: usize = 10;

/// The variables that both messages start with.
#[derive(Serialize)]
pub struct Reader {
    pub site: Site,
    pub preface: Option<String>,
    pub user: String,
    /// Their real name where it is known, or else their login.
    pub name: String,
}

impl Reader {
    pub fn new(site: &Site, user: &str, real_name: Option<&str>, preface: Option<&str>) -> Self {
        Self {
            site: site.clone(),
            preface: preface.map(str::to_owned),
            user: printable(user).into_owned(),
            name: printable(real_name.unwrap_or(user)).into_owned(),
        }
    }
}

/// An idle job, with the words of each command about it.
pub struct WarnedJob {
    pub idle: IdleJob,
    pub look: Vec<String>,
    pub cancel: Vec<String>,
    pub keep: Vec<String>,
    /// The site's own, if that will follow.
    pub command: Option<Vec<String>>,
}

/// The variables of `warning`.
#[derive(Serialize)]
pub struct WarningMessage {
    #[serde(flatten)]
    pub reader: Reader,
    /// When the jobs were sampled.
    pub time: String,
    /// Such as `3 jobs`.
    pub count: String,
    pub one: bool,
    /// The first of `jobs`.
    pub first: Option<DescribedJob>,
    pub jobs: Vec<DescribedJob>,
    /// How many more there are, if any.
    pub left_out: Option<String>,
    /// Lines to paste.
    pub look: Vec<String>,
    /// One for each job in which nothing works.
    pub cancel: Vec<String>,
    /// What the site will run, for the first job that it will run it for, and how long after this message.
    pub command: Option<String>,
    pub command_after: String,
    /// The earliest time at which it will, and the ids of the jobs that it is for.
    pub deadline: Option<String>,
    pub to_stop: String,
    /// Lines that mark those to be kept.
    pub keep: Vec<String>,
}

#[derive(Clone, Serialize)]
pub struct DescribedJob {
    pub id: String,
    pub cluster: String,
    pub name: String,
    /// What we saw.
    pub text: String,
}

impl WarningMessage {
    pub fn new(
        reader: Reader,
        jobs: &[WarnedJob],
        [time, deadline]: [String; 2],
        command_after: Seconds,
    ) -> Self {
        let to_stop = Vec::from_iter(jobs.iter().filter(|job| job.command.is_some()));
        let shown = &jobs[..jobs.len().min(MOST_DESCRIBED)];
        let described: Vec<_> = shown.iter().map(|job| describe(&job.idle, &reader.user)).collect();
        let wholly_idle = jobs.iter().filter(|job| job.idle.sign != Sign::SomeGpusIdle);
        let mut look: Vec<_> = shown.iter().map(|job| command_line(&job.look)).collect();
        look.dedup();

        Self {
            time,
            count: count(jobs.len(), "job"),
            one: jobs.len() == 1,
            first: described.first().cloned(),
            jobs: described,
            left_out: (jobs.len() > shown.len())
                .then(|| count(jobs.len() - shown.len(), "more job")),
            look,
            cancel: wholly_idle.map(|job| command_line(&job.cancel)).collect(),
            command: jobs.iter().find_map(|job| job.command.as_deref()).map(command_line),
            command_after: command_after.to_string(),
            deadline: (!to_stop.is_empty()).then_some(deadline),
            to_stop: Vec::from_iter(to_stop.iter().map(|job| job.idle.job.id.as_str()))
                .join(" or "),
            keep: to_stop.iter().map(|job| command_line(&job.keep)).collect(),
            reader,
        }
    }
}

fn describe(idle: &IdleJob, reader: &str) -> DescribedJob {
    let job = &idle.job;
    let mut text = what_was_seen(idle);
    if printable(&job.user) != reader {
        text = format!(
            "{text} {}",
            WatchRemark::OtherLogin.phrase_with(&[("login", &printable(&job.user))])
        );
    }
    DescribedJob {
        id: job.id.clone(),
        cluster: printable(&idle.cluster).into_owned(),
        name: job_name(&job.name),
        text,
    }
}

/// The variables of `stopped`.
#[derive(Serialize)]
pub struct StoppedMessage {
    #[serde(flatten)]
    pub reader: Reader,
    /// Such as `3 jobs`.
    pub count: String,
    pub one: bool,
    pub jobs: Vec<StoppedJob>,
}

#[derive(Serialize)]
pub struct StoppedJob {
    pub id: String,
    pub cluster: String,
    pub name: String,
    /// When its warning was sent.
    pub warned: String,
    /// What was run for it.
    pub command: String,
}

impl StoppedMessage {
    /// Each warning is with the command that followed it.
    pub fn new(reader: Reader, stops: &[(Warning, String)], calendar: &Calendar) -> Self {
        let stopped = |(warning, command): &(Warning, String)| StoppedJob {
            id: warning.id.clone(),
            cluster: printable(&warning.cluster).into_owned(),
            name: job_name(&warning.name),
            warned: calendar.show(warning.sent_at.unwrap_or(warning.seen_at)),
            command: command.clone(),
        };
        Self {
            reader,
            count: count(stops.len(), "job"),
            one: stops.len() == 1,
            jobs: stops.iter().map(stopped).collect(),
        }
    }
}
