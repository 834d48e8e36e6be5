//! `contacts`, `review`, and the mail of a dry run.

use crate::model::{Audience, Calendar, Seconds, Status, Timestamp};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::{self, or_dash};
use crate::store::MessageRow;

pub fn list(messages: &[MessageRow]) -> Document {
    if messages.is_empty() {
        return Document::saying("No such message is on record.");
    }

    let mut table =
        Table::new(&[">ID", "WEEK", "USER", "KIND", "STATUS", "RULES?", "ADDRESS?", "WHY?"]);
    for message in messages {
        let rehearsal = if message.audience == Audience::Rehearsal { " (rehearsal)" } else { "" };
        let went_well = matches!(message.status, Status::Sent | Status::Previewed);
        table.add([
            message.id.to_string(),
            message.week.to_string(),
            or_dash(message.user.as_ref().map(|_| words::logins(message))),
            format!("{}{rehearsal}", message.kind),
            message.status.to_string(),
            message.rules.join(" "),
            message.address.clone(),
            or_dash(message.reply.as_ref().filter(|_| !went_well)),
        ]);
    }

    let mut out = Document::default();
    out.table(table);
    out
}

/// A held message expires once it `lasts` no longer.
pub fn held(
    messages: &[MessageRow],
    lasts: Seconds,
    now: Timestamp,
    calendar: &Calendar,
) -> Document {
    let Some(first) = messages.first() else { return Document::saying("No message is held.") };

    let mut table =
        Table::new(&[">ID", "WEEK", "USER", "KIND", "RULES", "EXPIRES", "ADDRESS?", "SUBJECT?"]);
    for message in messages {
        let end = message.queued_at + i64::from(lasts.0);
        table.add([
            message.id.to_string(),
            message.week.to_string(),
            words::logins(message),
            message.kind.to_string(),
            message.rules.join(" "),
            if end < now { "too late".into() } else { calendar.show(end) },
            message.address.clone(),
            message.subject.clone(),
        ]);
    }

    let mut out = Document::default();
    out.table(table);
    out.blank();
    out.line(format!("To read one:  jobaudit review --show {}", first.id));
    out.line("To send:      jobaudit review approve ID... (or --all)");
    out.line("Not to send:  jobaudit review drop ID --reason TEXT");
    out
}

pub fn one(message: &MessageRow, text: &str, calendar: &Calendar) -> Document {
    let when = calendar.show(message.settled_at.unwrap_or(message.queued_at));

    let mut out = Document::default();
    out.line(format!("To: {}", message.address));
    out.line(format!("Subject: {}", message.subject));
    out.line(format!("Message-ID: {}", message.message_id));
    out.line(format!("Status: {}, {when} ({})", message.status, words::reply(message)));
    out.blank();
    text.lines().for_each(|line| out.line(line));
    out
}

/// A message that would have been sent.
pub fn unsent(message: &MessageRow, text: &str) -> Document {
    let mut out = Document::default();
    out.line("=".repeat(74));
    out.line(format!("To: {}", message.address));
    out.line(format!("Subject: {}", message.subject));
    out.blank();
    text.lines().for_each(|line| out.line(line));
    out.blank();
    out
}
