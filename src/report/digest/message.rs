//! A week, for administrators.

use std::collections::BTreeMap;

use serde::Serialize;

use super::action::{Actions, Place, settings_to_change};
use super::figures::Digest;
use crate::model::text::{amount, brief, count, share};
use crate::model::{Prices, Week};
use crate::report::book::phrases::Phrase;
use crate::report::book::wording::{Site, Wording};
use crate::report::document::table::Table;
use crate::report::document::{Item, Section};
use crate::report::mail::message::Mail;
use crate::report::watch;
use crate::report::words::{self, quantity, waste_in};
use crate::store::{WeekRow, WeekStatus};

const LARGEST_SHOWN: usize = 10;
const IDLE_USERS_SHOWN: usize = 5;

/// The variables of `digest`.
#[derive(Serialize)]
pub struct WeeklyDigest {
    pub week: Week,
    pub dates: String,
    pub site: Site,
    /// Such as `3 findings`.
    pub findings: String,
    /// Such as `3 messages (1 held)`.
    pub written: String,
    /// How many cases were resolved.
    pub improved: usize,
    /// How many things need an administrator.
    pub actions: usize,
    /// Those that are not empty.
    #[serde(skip)]
    pub sections: Vec<Section>,
}

impl WeeklyDigest {
    pub fn mail<'a>(mut self, wording: &Wording<'a>) -> Mail<'a> {
        let content = std::mem::take(&mut self.sections);
        Mail { content, ..Mail::to_administrators(crate::model::Kind::Digest, wording, &self) }
    }
    pub fn new(wording: &Wording, digest: &Digest) -> Self {
        let to_do = Actions::of(digest, Place::Digest);
        let actions = to_do.count();

        let mut sections = to_do.sections();
        sections.extend([
            settings_to_change(digest),
            held_and_used(digest, wording.prices),
            largest_waste(digest, wording.prices),
            written_to(digest),
            held_back(digest),
            improved(digest),
            Section::items(
                "Running jobs",
                watch::freed(&digest.freed)
                    .iter()
                    .chain(&watch::kept(&digest.kept_jobs))
                    .map(Item::new)
                    .collect(),
            ),
            not_delivered(digest),
            about_the_records(digest),
        ]);
        sections.retain(|section| !section.is_empty());

        Self {
            week: digest.week,
            dates: digest.week.dates(),
            site: wording.site.clone(),
            findings: count(digest.findings.len(), "finding"),
            written: words::tally(&digest.written),
            improved: digest.improved.len(),
            actions,
            sections,
        }
    }
}

fn held_and_used(digest: &Digest, prices: &Prices) -> Section {
    // More columns would not fit a phone.
    let mut table = Table::new(&["Cluster", "Core-hours", "Judged", "CPU", "Memory", "GPU"]);
    for row in &digest.weeks {
        let totals = &row.summary.totals;
        let partial = match (row.status, &row.cause) {
            (WeekStatus::Partial, None) => " so far",
            (WeekStatus::Partial, Some(_)) => " in part",
            _ => "",
        };
        table.add([
            format!("{} {}{partial}", row.cluster, row.week),
            if row.status == WeekStatus::Empty { "-".into() } else { amount(totals.core_hours) },
            share(totals.judged_share()),
            share(totals.cpu_efficiency()),
            share(totals.memory_efficiency()),
            share(totals.gpu_efficiency()),
        ]);
    }

    let mut section = Section::table("Held and used", table);
    section.add(Item::new(format!(
        "The week of {} had {}, which led to {}.",
        digest.week.dates(),
        count(digest.findings.len(), "finding"),
        words::tally(&digest.written)
    )));
    for row in digest.this_week().filter(|row| row.status != WeekStatus::Empty) {
        let (users, jobs) =
            (count(row.summary.users, "user"), count(row.summary.totals.jobs, "job"));
        section.add(Item::new(format!("{users} ran {jobs} on {}.", row.cluster)));
    }
    let totals = digest.totals();
    if totals.cost > 0.0 {
        let cost = prices.show(totals.cost);
        let unused = prices.show(totals.unused_cost);
        section
            .add(Item::new(format!("What was held cost {cost}, of which {unused} went unused.")));
    }
    section
}

fn largest_waste(digest: &Digest, prices: &Prices) -> Section {
    let mut table = Table::new(&["User", "Cluster", "Rule", "Waste"]);
    for finding in digest.findings.iter().take(LARGEST_SHOWN) {
        let mut waste = quantity(finding.waste, finding.unit);
        if let Some(cost) = finding.cost {
            waste += &format!(" ({})", prices.show(cost));
        }
        table.add([finding.user.clone(), finding.cluster.clone(), finding.rule.clone(), waste]);
    }
    let mut section = Section::table("Largest waste", table);
    if digest.findings.len() > LARGEST_SHOWN {
        section.add(Item::new(words::cut_short(LARGEST_SHOWN, digest.findings.len(), "finding")));
    }
    section
}

fn written_to(digest: &Digest) -> Section {
    let mut table = Table::new(&["User", "Message", "About", "Status"]);
    for message in &digest.written {
        table.add([
            words::logins(message),
            message.kind.to_string(),
            message.rules.join(", "),
            message.status.to_string(),
        ]);
    }
    Section::table("Messages", table)
}

fn held_back(digest: &Digest) -> Section {
    let mut table = Table::new(&["User", "Rule", "Why"]);
    for decision in digest.decisions.iter().filter(|decision| decision.reason.holds_back()) {
        table.add([decision.user.clone(), decision.rule.clone(), decision.reason.phrase().into()]);
    }
    Section::table("Held back", table)
}

fn improved(digest: &Digest) -> Section {
    let mut table = Table::new(&["User", "Rule", "Before", "Now"]);
    for case in &digest.improved {
        table.add([
            case.user.clone(),
            case.rule.clone(),
            waste_in(&case.rule, case.opening_waste),
            waste_in(&case.rule, case.latest_waste),
        ]);
    }
    Section::table("Improved", table)
}

/// A row for each cause, as an outage gives every message the same one. What is queued may yet go out.
fn not_delivered(digest: &Digest) -> Section {
    let mut by_cause = BTreeMap::<_, Vec<_>>::new();
    for message in digest.to_do.undelivered.iter().filter(|one| !one.status.is_waiting()) {
        let cause = (message.week, message.status, words::reply(message));
        by_cause.entry(cause).or_default().push(message.address.as_str());
    }

    let mut table = Table::new(&["To", "Week", "Status", "Why"]);
    for ((week, status, why), addresses) in by_cause {
        let to = match addresses[..] {
            [only] => only.to_owned(),
            _ => words::people(addresses.len()),
        };
        table.add([to, week.to_string(), status.to_string(), brief(why, 120)]);
    }
    Section::table("Not delivered", table)
}

fn about_the_records(digest: &Digest) -> Section {
    let mut items = Vec::new();
    for row in digest.this_week() {
        for note in notes_on(row) {
            items.push(Item::new(format!("{}: {note}.", row.cluster)));
        }
    }

    let idle = digest.idle_on_one_core.iter().take(IDLE_USERS_SHOWN);
    let mut idle: Vec<_> =
        idle.map(|(user, hours)| format!("{user} ({} h)", amount(*hours))).collect();
    if idle.len() < digest.idle_on_one_core.len() {
        idle.push(format!("and {} more", digest.idle_on_one_core.len() - idle.len()));
    }
    if !idle.is_empty() {
        let users = idle.join(", ");
        items.push(Item::new(format!(
            "Idle one-core jobs, which nobody is written to about: {users}."
        )));
    }
    Section::items("About the records", items)
}

fn notes_on(row: &WeekRow) -> Vec<String> {
    let mut notes = Vec::new();
    if row.records.unreadable() > 0 {
        notes.push(row.records.summary());
        let faults = row.records.problems.iter().filter(|problem| problem.reason.is_unreadable());
        notes.extend(faults.map(ToString::to_string));
    }
    notes.extend(words::week_notes(row));

    let not_judged = words::not_judged(&row.summary);
    if !not_judged.is_empty() {
        notes.push(format!("not judged: {}", not_judged.join("; ")));
    }
    if !row.summary.possibly_unmeasured.is_empty() {
        notes.push(format!(
            "possibly unmeasured, for example: {}",
            row.summary.possibly_unmeasured.join(", ")
        ));
    }
    notes
}
