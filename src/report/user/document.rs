//! `user` and `exempt list`.

use super::record::UserRecord;
use crate::model::text::{amount, share};
use crate::model::{Calendar, Exemption};
use crate::report::book::phrases::Phrase;
use crate::report::cases;
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::{self, or_dash, quantity};
use crate::store::WeekRow;

/// `weeks` are all that are recorded.
pub fn printout(record: &UserRecord, weeks: &[WeekRow], calendar: &Calendar) -> Document {
    let mut out = Document::default();
    out.title(format!("{}, week by week", record.user));
    out.table(decisions(record));

    if !record.exemptions.is_empty() {
        out.heading("Exemptions");
        out.table(exemptions(&record.exemptions, calendar));
    }
    if !record.notes.is_empty() {
        out.heading("Notes");
        record.notes.iter().for_each(|note| out.item("- ", words::note(note, calendar)));
    }
    if !record.cases.is_empty() {
        out.heading("Cases");
        out.append(cases::document::printout(&record.cases, weeks));
    }
    out
}

fn decisions(record: &UserRecord) -> Table {
    let mut table = Table::new(&[
        "WEEK",
        ">CORE-HOURS?",
        "RULE",
        ">WASTE",
        "MESSAGE",
        "DECISION",
        ">CPU?",
        ">MEMORY?",
    ]);
    for week in &record.weeks {
        let mut add = |rule: &str, waste: Option<String>, message: Option<String>, why: &str| {
            table.add([
                week.week.to_string(),
                amount(week.totals.core_hours),
                rule.into(),
                or_dash(waste),
                or_dash(message),
                why.into(),
                share(week.totals.cpu_efficiency()),
                share(week.totals.memory_efficiency()),
            ]);
        };

        for decision in &week.decisions {
            let waste =
                week.finding_behind(decision).map(|found| quantity(found.waste, found.unit));
            let message = week.message_after(decision);
            let message =
                message.map(|sent| format!("{} #{} ({})", sent.kind, sent.id, sent.status));
            add(&decision.rule, waste, message, decision.reason.phrase());
        }
        for sent in week.messages.iter().filter(|message| message.kind.is_about_running_jobs()) {
            let message = format!("{} #{} ({})", sent.kind, sent.id, sent.status);
            add(&or_dash(sent.rules.first()), None, Some(message), "a running job was idle");
        }
        if week.decisions.is_empty() && week.totals.jobs > 0 {
            add("-", None, None, "no finding");
        }
    }
    table
}

pub fn exemptions(exemptions: &[Exemption], calendar: &Calendar) -> Table {
    let mut table =
        Table::new(&["USER", "JOBS", "RULE", "UNTIL", "REASON", "LIFTED?", "BY?", "ADDED?"]);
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
