//! `contacts` and its page, `review`, and the mail of a dry run.

use anyhow::Result;

use crate::model::text::count;
use crate::model::{Audience, Calendar, Finding, Seconds, Status, Timestamp};
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Section};
use crate::report::site::links::{USERS, file_name};
use crate::report::words::{self, or_dash, quantity};
use crate::store::{MessageRow, Store};

/// In the order given.
pub fn list(messages: &[MessageRow], calendar: &Calendar) -> Document {
    let mut table = Table::new(&[
        ">ID", "Week", "User", "Status", "Kind", "Rules?", "Address?", "Why?", "Queued?",
    ]);
    for message in messages {
        let page_of = |user| format!("{USERS}/{}", file_name(user));
        let user = message.user.as_deref().map(page_of);
        let rehearsal = if message.audience == Audience::Rehearsal { " (rehearsal)" } else { "" };
        let went_well = matches!(message.status, Status::Sent | Status::Previewed);
        table.add([
            Cell::figure(message.id as f64, message.id.to_string()),
            Cell::text(message.week),
            user.map_or(Cell::text("-"), |page| Cell::link(&words::logins(message), page)),
            Cell::badge(message.status.name()),
            Cell::text(format!("{}{rehearsal}", message.kind)),
            Cell::text(message.rules.join(" ")),
            Cell::text(&message.address),
            Cell::text(or_dash(if went_well { None } else { message.reply.as_ref() })),
            Cell::text(calendar.show(message.queued_at)),
        ]);
    }

    let table = table.sorted_by("ID").filterable();
    Document::new("Contacts", words::tally(messages), vec![Section::table("", table)])
}

/// What a message is about, to weigh it by without reading it.
fn waste_behind(store: &Store, message: &MessageRow) -> Result<String> {
    let warnings = store.warnings_in(message.id)?;
    if let Some(longest) = warnings.iter().map(|warning| warning.idle).max() {
        return Ok(format!("{} idle for {longest}", count(warnings.len(), "job")));
    }

    let mut findings = store.findings_behind(message.id)?;
    findings.sort_by(Finding::worst_first);
    let amounts = findings.iter().map(|finding| quantity(finding.waste, finding.unit));
    Ok(if findings.is_empty() { "-".into() } else { Vec::from_iter(amounts).join(", ") })
}

/// A held message expires once it `lasts` no longer.
pub fn held(
    store: &Store,
    messages: &[MessageRow],
    lasts: Seconds,
    now: Timestamp,
    calendar: &Calendar,
) -> Result<Document> {
    let Some(first) = messages.first() else { return Ok(Document::saying("No message is held.")) };

    let mut table = Table::new(&[
        ">ID", "Week?", "User", "Kind", "Rules", ">Waste", "Expires", "Address?", "Subject?",
    ]);
    for message in messages {
        let end = message.queued_at + i64::from(lasts.0);
        table.add([
            message.id.to_string(),
            message.week.to_string(),
            words::logins(message),
            message.kind.to_string(),
            message.rules.join(" "),
            waste_behind(store, message)?,
            if end < now { "too late".into() } else { calendar.show(end) },
            message.address.clone(),
            message.subject.clone(),
        ]);
    }

    let mut out = Document::default();
    out.table(table);
    out.blank();
    out.line(format!("To read:      jobaudit review --show {} (or several)", first.id));
    out.line("To send:      jobaudit review approve ID... (or --all)");
    out.line("Not to send:  jobaudit review drop ID... --reason TEXT");
    Ok(out)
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
