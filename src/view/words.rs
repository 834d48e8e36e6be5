//! Amounts, names and states in the few words that every output uses for them.

use super::phrases::{Outlook, Phrase, Remark, WeekTrouble};
use crate::audit::{WeekSummary, rules};
use crate::model::{Advice, Calendar, Case, Stage, Unit, Week, text};
use crate::store::{MessageRow, Note, WeekRow, WeekStatus};

/// `1,234 core-hours`.
pub fn quantity(amount: f64, unit: Unit) -> String {
    match unit {
        Unit::Jobs => text::count(amount as u64, "job"),
        _ => format!("{} {unit}", text::amount(amount)),
    }
}

/// The same, in a rule's unit. A case can outlive its rule, and then has none.
pub fn waste_in(rule: &str, amount: f64) -> String {
    rules::named(rule).map_or(text::amount(amount), |definition| quantity(amount, definition.unit))
}

pub fn job_name(name: &str) -> String {
    if name.is_empty() { "(no name)".into() } else { text::brief(name, 40) }
}

/// The name of one of its jobs, with `*` for the part that varies.
pub fn family_name(advice: &Advice) -> String {
    match advice.name.strip_prefix(&advice.family) {
        _ if advice.jobs == 1 || advice.family == advice.name => job_name(&advice.name),
        Some(_) if !advice.family.is_empty() => format!("{}*", job_name(&advice.family)),
        _ => format!("{} and the like", job_name(&advice.name)),
    }
}

/// A value, or a dash where it is unknown.
pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// `+12%`.
pub fn signed(change: Option<f64>) -> String {
    or_dash(change.map(|change| format!("{:+.0}%", change * 100.0)))
}

pub fn weeks(first: Week, last: Week) -> String {
    if first < last { format!("{first} to {last}") } else { format!("{first} ({})", first.dates()) }
}

/// `3 jobs (a node failed)`, for each reason.
pub fn not_judged(summary: &WeekSummary) -> Vec<String> {
    let reasons = summary.not_judged.iter();
    reasons
        .map(|(reason, sums)| format!("{} ({})", text::count(sums.jobs, "job"), reason.phrase()))
        .collect()
}

/// What was assumed in reading and in judging a week.
pub fn week_notes(row: &WeekRow) -> Vec<String> {
    row.records.notes.iter().chain(&row.summary.notes).cloned().collect()
}

/// What administrators are told of a week that does not count.
pub fn week_trouble(row: &WeekRow) -> Option<String> {
    let cause = row.cause.as_ref()?;
    let trouble =
        if row.status == WeekStatus::Fused { WeekTrouble::Fused } else { WeekTrouble::Empty };
    Some(trouble.phrase_with(&[("week", &row.week), ("cluster", &row.cluster), ("cause", cause)]))
}

/// Where a case stands.
pub fn outlook(case: &Case, newest: Option<Week>) -> String {
    let quiet_weeks = newest.map_or(0, |newest| newest - case.last_active);
    let outlook = match case.stage {
        Stage::Resolved => Outlook::Improved,
        Stage::Lapsed => Outlook::Stopped,
        Stage::Closed => Outlook::Closed,
        Stage::Escalated => Outlook::Escalated,
        _ if quiet_weeks > 0 => Outlook::Quiet,
        _ if case.clean_weeks > 0 => Outlook::CleanWeek,
        _ if case.last_counted == case.last_message => Outlook::JustWrittenTo,
        _ => Outlook::StillFlagged,
    };

    let state = outlook.phrase_with(&[("weeks", &text::count(quiet_weeks, "week"))]);
    if case.relapse { format!("relapsed; {state}") } else { state }
}

/// The relay's last word on a message.
pub fn reply(message: &MessageRow) -> &str {
    message.reply.as_deref().unwrap_or(Remark::NotTried.phrase())
}

pub fn note(note: &Note, calendar: &Calendar) -> String {
    let Note { kind, author, text, added_at, .. } = note;
    format!("{}, {kind} by {author}: {text}", calendar.show(*added_at))
}
