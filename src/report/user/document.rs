//! `user`, each user's page, and `exempt list`.

use anyhow::Result;

use super::record::{UserRecord, WeekOnRecord};
use crate::audit::rules;
use crate::model::{Calendar, Exemption, Totals};
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::coverage::Coverage;
use crate::report::document::table::{Cell, Table};
use crate::report::document::{Document, Item, Section};
use crate::report::site::links::UP;
use crate::report::site::report::{RECENT_WEEKS, Report};
use crate::report::words::{self, or_dash, quantity};
use crate::report::{advice, cases, tiles};
use crate::store::MessageRow;

const MESSAGES_IN_FULL: usize = 6;

pub fn document(report: &Report, record: &UserRecord) -> Result<Document> {
    let coverage = report.coverage.narrowed_to(&record.clusters);
    let recent_weeks = record.weeks.iter().filter(|week| week.week >= report.recent().first);
    let recent = Totals::sum(recent_weeks.map(|week| &week.totals));
    let is_active = recent.jobs > 0;
    let tiles = if is_active { tiles::tiles(&recent, &report.wording) } else { Vec::new() };

    let mut sections = vec![
        report.caution(&coverage),
        Section::tiles(tiles),
        trend(report, record, &coverage),
        Section::table("Cases", cases::table(&record.cases, &report.coverage, UP)),
    ];
    sections.extend(cases::escalations(&record.cases, &report.coverage));
    sections.extend([
        Section::table("Exemptions", exemptions(&record.exemptions, report.calendar)),
        notes(record, report.calendar),
        latest_advice(report, record),
        Section::table("Week by week", decisions(record)),
    ]);

    let no_jobs = if is_active { "" } else { "no jobs on record in " };
    let subtitle = format!("User · {no_jobs}the last {RECENT_WEEKS} weeks");
    Ok(Document::new(&record.user, subtitle, sections))
}

/// A page can fold them away. In a terminal, `contacts --show` prints one.
pub fn with_messages(report: &Report, record: &UserRecord) -> Result<Document> {
    let messages: Vec<_> = record.weeks.iter().flat_map(|week| &week.messages).collect();

    let mut items = Vec::new();
    for message in messages.iter().rev().take(MESSAGES_IN_FULL) {
        let (text, _raw) = report.store.body(message.id)?.unwrap_or_default();
        let MessageRow { week, subject, status, .. } = message;
        items.push(Item {
            code: text.lines().map(str::to_owned).collect(),
            fold: Some(format!("{week}, {}: {subject}", words::fate(*status))),
            ..Item::default()
        });
    }

    let mut page = document(report, record)?;
    if !items.is_empty() {
        let cut = words::cut_short(MESSAGES_IN_FULL, messages.len(), "message");
        page.sections.push(Section::items("Latest messages", items).noted(cut));
    }
    Ok(page)
}

fn trend(report: &Report, record: &UserRecord, coverage: &Coverage) -> Section {
    let sent_in = |week: &WeekOnRecord| {
        let mut sent = week.messages.iter().filter(|message| message.status.is_contact());
        sent.next().map(|message| message.kind)
    };
    let usage = record.weeks.iter().map(|week| (week.week.to_string(), week.totals)).collect();
    let legend = match record.weeks.iter().find_map(sent_in) {
        Some(_) => Remark::MessageMarks.phrase(),
        None => "",
    };
    report.trend(&usage, coverage, legend, |week| {
        sent_in(record.weeks.iter().rfind(|own| own.week == week)?)
    })
}

fn notes(record: &UserRecord, calendar: &Calendar) -> Section {
    let item = |note| Item { marker: "- ".into(), ..Item::new(words::note(note, calendar)) };
    Section::items("Notes", record.notes.iter().map(item).collect())
}

fn latest_advice(report: &Report, record: &UserRecord) -> Section {
    let Some(latest) = record.weeks.iter().rfind(|week| !week.findings.is_empty()) else {
        return Section::default();
    };

    // A finding can outlive its rule, and then has no template.
    let findings = latest.findings.iter().filter(|finding| rules::named(&finding.rule).is_ok());
    let items = advice::in_full(findings, report.wording.book);
    Section::items(format!("Latest advice ({})", latest.week), items)
}

/// Newest first.
fn decisions(record: &UserRecord) -> Table {
    let has_several_clusters = record.clusters.len() > 1;
    let mut table = Table::new(&[
        "Week",
        ">Core-hours?",
        "Rule",
        ">Waste",
        "Message",
        "Decision",
        ">CPU?",
        ">Memory?",
    ]);
    for week in record.weeks.iter().rev() {
        let mut add = |rule: &str, waste: Cell, message: Option<&MessageRow>, why: &str| {
            let message = message.map(|one| format!("{} #{} ({})", one.kind, one.id, one.status));
            let has_jobs = week.totals.jobs > 0;
            table.add([
                Cell::text(week.week),
                if has_jobs { Cell::amount(week.totals.core_hours) } else { Cell::unknown() },
                Cell::text(rule),
                waste,
                Cell::text(or_dash(message)),
                Cell::text(why),
                Cell::share(week.totals.cpu_efficiency()),
                Cell::share(week.totals.memory_efficiency()),
            ]);
        };

        for decision in &week.decisions {
            let waste = week.finding_behind(decision).map_or(Cell::unknown(), |finding| {
                Cell::figure(finding.waste, quantity(finding.waste, finding.unit))
            });
            let rule = match has_several_clusters {
                true => format!("{} on {}", decision.rule, decision.cluster),
                false => decision.rule.clone(),
            };
            add(&rule, waste, week.message_after(decision), decision.reason.phrase());
        }
        for message in week.messages.iter().filter(|one| one.kind.is_about_running_jobs()) {
            let rule = or_dash(message.rules.first());
            add(&rule, Cell::unknown(), Some(message), "a running job was idle");
        }
        if week.decisions.is_empty() && week.totals.jobs > 0 {
            add("-", Cell::unknown(), None, "no finding");
        }
    }
    table.sorted_by("Week")
}

pub fn exemptions(exemptions: &[Exemption], calendar: &Calendar) -> Table {
    let mut table =
        Table::new(&["User", "Jobs", "Rule", "Until", "Reason", "Lifted?", "By?", "Added?"]);
    for exemption in exemptions {
        table.add([
            exemption.jobs.user.clone().unwrap_or("(anyone)".into()),
            Some(words::limits_of(&exemption.jobs).trim().to_owned())
                .filter(|some| !some.is_empty())
                .unwrap_or("all".into()),
            exemption.rule.clone().unwrap_or("all".into()),
            exemption.until.map_or("no end".into(), |day| day.to_string()),
            exemption.reason.clone(),
            or_dash(exemption.lifted_at.map(|at| calendar.show(at))),
            exemption.author.clone(),
            calendar.show(exemption.added_at),
        ]);
    }
    table
}
