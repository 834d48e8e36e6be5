//! `status`.

use serde::Serialize;

use super::health::Health;
use crate::model;
use crate::model::Week;
use crate::model::text::count;
use crate::report::book::phrases::{Phrase, Trouble};
use crate::report::document::Document;
use crate::report::words::{self, or_dash};

/// Whether all is well.
#[derive(Serialize)]
pub struct Status {
    /// There are no `problems`.
    pub ok: bool,
    /// The newest on record.
    pub last_week: Option<Week>,
    pub queued: usize,
    pub held: usize,
    /// Refused messages that nobody has dealt with.
    pub failed: usize,
    /// Cases that wait for an administrator, which is no fault.
    pub escalated: usize,
    pub problems: Vec<String>,
}

impl From<&Health> for Status {
    fn from(health: &Health) -> Self {
        let problems = problems(health);
        Self {
            ok: problems.is_empty(),
            last_week: health.last_week,
            queued: health.queued,
            held: health.to_do.held.len(),
            failed: health.undelivered(model::Status::Failed),
            escalated: health.to_do.escalated.len() + health.to_do.needing_a_person.len(),
            problems,
        }
    }
}

fn problems(health: &Health) -> Vec<String> {
    let failed = |cause| format!("The last run did not finish: {}", on_one_line(cause));
    let mut problems = Vec::from_iter(health.failure.as_deref().map(failed));
    problems.extend(health.to_do.unread.iter().map(words::unread));
    match health.last_week {
        None => problems.push(Trouble::NoRun.phrase().into()),
        Some(_) => problems.extend(health.late.iter().map(|(cluster, week)| {
            let week = week.map_or("none".into(), |week| week.to_string());
            Trouble::Late.phrase_with(&[("cluster", cluster), ("week", &week)])
        })),
    }
    problems.extend(health.newest.iter().filter_map(words::week_trouble));
    problems.extend(health.watch_faults.iter().cloned());

    let of_mail = [
        (health.stuck, Trouble::Stuck),
        (health.undelivered(model::Status::Failed), Trouble::Failed),
        (health.undelivered(model::Status::Unknown), Trouble::Unknown),
        (health.undelivered(model::Status::Expired), Trouble::Expired),
        (health.about_to_expire, Trouble::AboutToExpire),
    ];
    for (messages, trouble) in of_mail.into_iter().filter(|(messages, _)| *messages > 0) {
        problems.push(trouble.phrase_with(&[("messages", &count(messages, "message"))]));
    }
    problems
}

fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

impl Status {
    pub fn printout(&self) -> Document {
        let mut out = Document::default();
        out.title(if self.ok { "All is well" } else { "Something needs you" });
        out.item("Audited to: ", or_dash(self.last_week));
        let Self { queued, held, failed, .. } = self;
        out.item(
            "Mail:       ",
            format!("{queued} queued, {held} held for review, {failed} failed"),
        );
        out.item("Cases:      ", format!("{} waiting for an administrator", self.escalated));
        self.problems.iter().for_each(|problem| out.item("- ", problem));
        out
    }
}
