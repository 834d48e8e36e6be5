//! Mail about running jobs: a warning, and word that the site's command was run.

use serde_json::json;

use super::message::{Mail, Reader};
use crate::model::text::printable;
use crate::model::{IdleJob, Kind, Seconds, Sign};
use crate::report::advice::Writer;
use crate::report::book::wording::Wording;
use crate::report::watch::what_was_seen;
use crate::report::words::command_line;

/// Each has a paragraph. The others are counted, and stand in the lines to paste.
const MOST_DESCRIBED: usize = 3;

/// An idle job, with the words of each command about it.
pub struct WarnedJob {
    pub idle: IdleJob,
    pub look: Vec<String>,
    pub cancel: Vec<String>,
    pub keep: Vec<String>,
    /// The site's command will follow.
    pub will_be_stopped: bool,
}

/// `deadline` is the local time at which `command_after` is up.
pub fn warning<'a>(
    reader: Reader,
    jobs: &[WarnedJob],
    deadline: &str,
    command_after: Seconds,
    wording: &Wording<'a>,
) -> Mail<'a> {
    let book = wording.book;
    let describe = |WarnedJob { idle, .. }: &WarnedJob| {
        let mut text = what_was_seen(idle, book);
        if idle.job.user != reader.user {
            text += " ";
            text += &book.say("idle.other-login", json!({ "login": printable(&idle.job.user) }));
        }
        let name = Writer::in_full(book).name("", &idle.job.name);
        json!({ "id": idle.job.id, "cluster": printable(&idle.cluster), "name": name, "text": text })
    };
    let described: Vec<_> = jobs.iter().take(MOST_DESCRIBED).map(describe).collect();
    let wholly_idle = jobs.iter().filter(|job| job.idle.sign != Sign::SomeGpusIdle);
    let to_stop: Vec<_> = jobs.iter().filter(|job| job.will_be_stopped).collect();

    let mut look: Vec<_> =
        jobs.iter().take(MOST_DESCRIBED).map(|it| command_line(&it.look)).collect();
    look.dedup();

    let variables = json!({
        "count": jobs.len(),
        "first": described.first(),
        "look": look,
        "jobs": described,
        "left_out": jobs.len() - described.len(),
        "cancel": Vec::from_iter(wholly_idle.map(|job| command_line(&job.cancel))),
        "to_stop": Vec::from_iter(to_stop.iter().map(|job| &job.idle.job.id)),
        "keep": Vec::from_iter(to_stop.iter().map(|job| command_line(&job.keep))),
        "command_after": command_after,
        "deadline": (!to_stop.is_empty()).then_some(deadline),
    });
    Mail::to(reader, Kind::Warning, wording, variables)
}

pub struct StoppedJob<'a> {
    pub id: &'a str,
    pub cluster: &'a str,
    pub name: &'a str,
    /// The local time at which its warning was sent.
    pub warned: String,
    /// What was run for it.
    pub command: &'a str,
}

pub fn stopped<'a>(reader: Reader, jobs: &[StoppedJob], wording: &Wording<'a>) -> Mail<'a> {
    let describe = |job: &StoppedJob| {
        json!({
            "id": job.id,
            "cluster": printable(job.cluster),
            "name": Writer::in_full(wording.book).name("", job.name),
            "warned": job.warned,
            "command": printable(job.command),
        })
    };
    let jobs: Vec<_> = jobs.iter().map(describe).collect();
    let variables = json!({ "count": jobs.len(), "first": jobs.first(), "jobs": jobs });
    Mail::to(reader, Kind::Stopped, wording, variables)
}
