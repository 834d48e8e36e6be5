//! Amounts, names and states in the few words that every output uses for them.

use std::fmt::Display;

use super::book::phrases::{Phrase, Remark, WeekTrouble};
use super::reading::overview::Overview;
use crate::audit::rules;
use crate::followup::Blown;
use crate::launcher::Launched;
use crate::model::{
    Advice, Calendar, Exemption, JobScope, SettingWaste, Status, Unit, Week, WeekSummary, text,
};
use crate::records::Records;
use crate::store::{DecisionRow, MessageRow, Note, Unread, WeekRow, WeekStatus};
use crate::{model, scheduler};

/// `1,234 core-hours`.
pub fn quantity(amount: f64, unit: Unit) -> String {
    match unit {
        Unit::Jobs => text::count(amount as u64, "job"),
        _ if text::amount(amount) == "1" => format!("1 {}", unit.name().trim_end_matches('s')),
        _ => format!("{} {unit}", text::amount(amount)),
    }
}

/// The same, in a rule's unit. A case can outlive its rule, and then has none.
pub fn waste_in(rule: &str, amount: f64) -> String {
    rules::named(rule).map_or(text::amount(amount), |definition| quantity(amount, definition.unit))
}

/// As one word of a command for people to paste.
pub fn for_a_shell(word: &str) -> String {
    let word = text::printable(word);
    match text::is_plain_name(&word) {
        true => word.into_owned(),
        false if word.starts_with('-') => format!("-- '{}'", word.replace('\'', r"'\''")),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    }
}

/// For people to read or paste.
pub fn command_line(words: &[String]) -> String {
    let is_safe = |word: &str| {
        !word.is_empty()
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/=,:@+".contains(&byte))
    };
    let quoted = |word: &String| {
        if is_safe(word) {
            word.clone()
        } else {
            format!("'{}'", text::printable(word).replace('\'', r"'\''"))
        }
    };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}

pub fn job_name(name: &str) -> String {
    if name.is_empty() { "(no name)".into() } else { text::shortened(name, 80) }
}

/// What a launcher calls a family. Where the records do not show that, it is the launcher's own name.
pub fn unit_name(stem: &str) -> Option<String> {
    let Launched { launcher, unit } = Launched::from_stem(stem)?;
    let known = unit.filter(|unit| !unit.is_empty());
    Some(known.map_or_else(|| launcher.title().to_owned(), |unit| text::brief(unit, 100)))
}

/// Its unit, or else its label.
pub fn family_name(advice: &Advice) -> String {
    unit_name(&advice.family).unwrap_or_else(|| job_name(&advice.label()))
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

/// `Tuesday 31 March and Wednesday 1 April`, for days counted from 0.
pub fn days(week: Week, days: &[usize]) -> String {
    let dates = days.iter().filter_map(|day| week.monday().iter_days().nth(*day));
    listed(&Vec::from_iter(dates.map(|date| date.format("%A %-d %B").to_string())))
}

/// `3 jobs (a node failed)`, for each reason.
pub fn not_judged(summary: &WeekSummary) -> Vec<String> {
    let reasons = summary.not_judged.iter();
    reasons
        .map(|(reason, sums)| {
            format!(
                "{} ({})",
                text::count(sums.jobs, "job"),
                super::book::english().words(&format!("not-judged.{reason}"))
            )
        })
        .collect()
}

/// What was assumed in reading and in judging a week.
pub fn week_notes(row: &WeekRow) -> Vec<String> {
    row.records.notes.iter().chain(&row.summary.notes).map(note_on_records).collect()
}

fn note_on_records(note: &model::Note) -> String {
    match note {
        model::Note::Gap(gap) => gap.phrase().to_owned(),
        model::Note::CouldNotRun { rules, missing } => Remark::CouldNotRun
            .phrase_with(&[("rules", &listed(rules)), ("missing", &missing.phrase())]),
        model::Note::ListingFailed(cause) => Remark::ListingFailed.phrase_with(&[("cause", cause)]),
        model::Note::PrometheusFailed(cause) => {
            Remark::PrometheusFailed.phrase_with(&[("cause", cause)])
        }
        model::Note::UnknownNodes { ran_on, listed } => Remark::UnknownNodes.phrase_with(&[
            ("ran_on", &text::brief(ran_on, 60)),
            ("listed", &text::brief(listed, 60)),
        ]),
        model::Note::Recorded(sentence) => sentence.clone(),
    }
}

/// What was assumed in a read.
pub fn reading_notes(records: &Records) -> Vec<String> {
    records.notes.iter().map(note_on_records).collect()
}

/// The same, and which rules lacked their input.
pub fn overview_notes(overview: &Overview) -> Vec<String> {
    let mut notes = reading_notes(&overview.records);
    for (note, weeks) in &overview.weekly_notes {
        let note = note_on_records(note);
        notes.push(match *weeks < overview.weeks {
            true => Remark::InSomeWeeks.phrase_with(&[
                ("weeks", weeks),
                ("all", &overview.weeks),
                ("note", &note),
            ]),
            false => note,
        });
    }
    notes
}

pub fn blown(fuse: &Blown) -> String {
    match fuse {
        Blown::Unreadable { share } => {
            Remark::Unreadable.phrase_with(&[("share", &text::percent(*share))])
        }
        Blown::TooManyFlagged { rule, flagged, users } => Remark::TooManyFlagged.phrase_with(&[
            ("rule", rule),
            ("flagged", flagged),
            ("users", users),
        ]),
    }
}

pub fn people(count: usize) -> String {
    if count == 1 { "1 person".into() } else { format!("{} people", text::amount(count as f64)) }
}

/// For a list that has only the first so many. Empty if those are all.
pub fn cut_short(shown: usize, all: usize, noun: &str) -> String {
    if shown < all {
        format!("The first {shown} of {} are shown.", text::count(all, noun))
    } else {
        String::new()
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(items: &[impl AsRef<str>]) -> String {
    let items: Vec<_> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => items.concat(),
    }
}

/// What administrators are told of a week that does not count.
pub fn week_trouble(row: &WeekRow) -> Option<String> {
    let cause = row.cause.as_ref()?;
    let trouble = match row.status {
        WeekStatus::Fused => WeekTrouble::Fused,
        WeekStatus::Partial => WeekTrouble::Gap,
        _ => WeekTrouble::Empty,
    };
    Some(trouble.phrase_with(&[("week", &row.week), ("cluster", &row.cluster), ("cause", cause)]))
}

pub fn unread(Unread { cluster, week, cause }: &Unread) -> String {
    let cause = text::brief(cause.trim_end_matches('.'), 300);
    Remark::Unread.phrase_with(&[("cluster", cluster), ("week", week), ("cause", &cause)])
}

pub fn held_for_review(messages: usize) -> String {
    let verb = if messages == 1 { "is" } else { "are" };
    Remark::Held
        .phrase_with(&[("messages", &format!("{} {verb}", text::count(messages, "message")))])
}

/// Such as ` named bench* on tiger`.
pub fn limits_of(jobs: &JobScope) -> String {
    let limits = [
        jobs.job_name.as_ref().map(|pattern| format!(" named {pattern}")),
        jobs.account.as_ref().map(|account| format!(" in the account {account}")),
        jobs.cluster.as_ref().map(|cluster| format!(" on {cluster}")),
    ];
    limits.into_iter().flatten().collect()
}

/// `ana is exempt from all rules`, or `ana's jobs named bench* are exempt from low-cpu until 2027-03-31`.
pub fn exemption(Exemption { jobs, rule, until, .. }: &Exemption) -> String {
    let limits = limits_of(jobs);
    let who = match &jobs.user {
        Some(user) if limits.is_empty() => format!("{user} is"),
        Some(user) => format!("{user}'s jobs{limits} are"),
        None => format!("Everyone's jobs{limits} are"),
    };
    let until = until.map(|day| format!(" until {day}")).unwrap_or_default();
    format!("{who} exempt from {}{until}", rule.as_deref().unwrap_or("all rules"))
}

/// The logins that a message is about.
pub fn logins(message: &MessageRow) -> String {
    let all = message.user.iter().chain(&message.other_logins).map(String::as_str);
    Vec::from_iter(all).join(", ")
}

/// A status that cannot be taken for `sent` unless it is.
pub fn fate(status: Status) -> String {
    match status {
        Status::Sent => status.to_string(),
        Status::Unknown => "perhaps sent".into(),
        _ => format!("not sent ({status})"),
    }
}

/// `5 messages (2 held, 1 dropped)`. Only those that were sent go without saying.
pub fn tally(messages: &[MessageRow]) -> String {
    let mut others = std::collections::BTreeMap::<Status, usize>::new();
    for message in messages.iter().filter(|message| message.status != Status::Sent) {
        *others.entry(message.status).or_default() += 1;
    }
    let others: Vec<_> = others.iter().map(|(status, n)| format!("{n} {status}")).collect();
    let all = text::count(messages.len(), "message");
    if others.is_empty() { all } else { format!("{all} ({})", others.join(", ")) }
}

/// The relay's last word on a message.
pub fn reply(message: &MessageRow) -> &str {
    message.reply.as_deref().unwrap_or(Remark::NotTried.phrase())
}

pub fn note(note: &Note, calendar: &Calendar) -> String {
    let Note { kind, author, text, added_at, .. } = note;
    format!("{}, {kind} by {author}: {text}", calendar.show(*added_at))
}

pub fn needs_a_person(DecisionRow { user, rule, cluster, .. }: &DecisionRow) -> String {
    Remark::NeedsAPerson.phrase_with(&[
        ("user", user),
        ("rule", rule),
        ("cluster", cluster),
        ("quoted", &for_a_shell(user)),
    ])
}

/// Which setting caused waste where, and what a change would free.
pub fn setting_waste(row: &WeekRow, caused: &SettingWaste) -> String {
    let name = scheduler::setting_name(row.summary.dialect, caused.setting);
    let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
    let people = people(caused.users as usize);
    let waste = quantity(caused.waste, caused.unit);

    let place = match caused.partition.as_str() {
        "" => row.cluster.clone(),
        partition => format!("{}, {}", row.cluster, text::brief(partition, 40)),
    };
    let values: [(_, &dyn Display); 3] = [("people", &people), ("name", &name), ("waste", &waste)];
    format!("{place}: {}", caused.setting.phrase_with(&values))
}
