//! What the commands that review the database print.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Screen, Table, or_dash};
use crate::analysis::dossier::Dossier;
use crate::analysis::impact::{Cohort, ENOUGH_PEOPLE, Impact, WEEKS_AFTER};
use crate::model::text::{amount, share};
use crate::model::{Calendar, Case, Scheduler, Stage, Week};
use crate::notice::{quantity, restriction, waste_in};
use crate::report::outlook;
use crate::store::{Exemption, MessageRow};

pub fn contacts(screen: &mut Screen, messages: &[MessageRow]) -> Result<()> {
    let row = |m: &MessageRow| {
        let trouble = m.reply.clone().filter(|_| {
            !matches!(m.status, crate::model::Status::Sent | crate::model::Status::Previewed)
        });
        vec![
            m.id.to_string(),
            m.week.to_string(),
            or_dash(m.user.as_ref()),
            match m.audience {
                crate::model::Audience::Rehearsal => format!("{} (rehearsal)", m.kind),
                _ => m.kind.to_string(),
            },
            m.status.to_string(),
            m.rules.join(" "),
            m.address.clone(),
            or_dash(trouble),
        ]
    };
    screen.table(
        &Table::new(&[">ID", "WEEK", "USER", "KIND", "STATUS", "RULES?", "ADDRESS?", "WHY?"])
            .with(messages.iter().map(row)),
    )
}

/// With the commands for each escalated user.
pub fn cases(
    screen: &mut Screen,
    cases: &[Case],
    schedulers: &BTreeMap<String, Scheduler>,
    newest: Option<Week>,
) -> Result<()> {
    let row = |c: &Case| {
        let cluster = if schedulers.len() > 1 { c.cluster.clone() } else { String::new() };
        let (then, now) = (amount(c.opening_waste), waste_in(&c.rule, c.latest_waste));
        vec![
            c.user.clone(),
            cluster,
            c.rule.clone(),
            c.stage.to_string(),
            c.opened.to_string(),
            then,
            now,
            outlook(c, newest),
            c.since.to_string(),
        ]
    };
    let headings = [
        "USER",
        "CLUSTER?",
        "RULE",
        "STAGE",
        "OPENED",
        ">WASTE THEN?",
        "NOW?",
        "OUTLOOK?",
        "SINCE?",
    ];
    screen.table(&Table::new(&headings).with(cases.iter().map(row)))?;
    let escalated: std::collections::BTreeSet<_> = cases
        .iter()
        .filter(|case| case.stage == Stage::Escalated)
        .map(|case| (&case.user, &case.cluster))
        .collect();
    for (user, cluster) in escalated {
        screen.heading(format!("{user} is escalated on {cluster}"))?;
        match schedulers.get(cluster).and_then(|scheduler| restriction(*scheduler, user)) {
            Some(commands) => {
                screen.say("jobaudit never runs these. To restrict them:")?;
                screen.code(&commands.restrict)?;
                screen.say("To undo that:")?;
                screen.code(&commands.undo)?;
            }
            None => screen.say("No commands are given, as the scheduler is unknown or the name is not safe to paste.")?,
        }
    }
    Ok(())
}

pub fn exemptions(
    screen: &mut Screen,
    exemptions: &[Exemption],
    calendar: &Calendar,
) -> Result<()> {
    let row = |e: &Exemption| {
        let (rule, until) = (
            e.rule.clone().unwrap_or("all".into()),
            e.until.map_or("lifted".into(), |day| day.to_string()),
        );
        vec![
            e.user.clone(),
            rule,
            until,
            e.reason.clone(),
            or_dash(e.lifted_at.map(|at| calendar.show(at))),
            e.author.clone(),
            calendar.show(e.added_at),
        ]
    };
    screen.table(
        &Table::new(&["USER", "RULE", "UNTIL", "REASON", "LIFTED?", "BY?", "ADDED?"])
            .with(exemptions.iter().map(row)),
    )
}

pub fn dossier(screen: &mut Screen, dossier: &Dossier, calendar: &Calendar) -> Result<()> {
    screen.title(format!("{}, week by week", dossier.user))?;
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
    for week in &dossier.weeks {
        let row = |rule: &str, waste: String, message: String, decision: &str| {
            let (totals, week) = (&week.totals, week.week.to_string());
            vec![
                week,
                amount(totals.core_hours),
                rule.into(),
                waste,
                message,
                decision.into(),
                share(totals.cpu_efficiency()),
                share(totals.memory_efficiency()),
            ]
        };
        for decision in &week.decisions {
            let finding = week
                .findings
                .iter()
                .find(|f| (&f.cluster, &f.rule) == (&decision.cluster, &decision.rule));
            let message = week.messages.iter().find(|message| Some(message.id) == decision.message);
            let message = message.map(|m| format!("{} #{} ({})", m.kind, m.id, m.status));
            table.add(row(
                &decision.rule,
                or_dash(finding.map(|f| quantity(f.waste, f.unit))),
                or_dash(message),
                decision.reason.explanation(),
            ));
        }
        if week.decisions.is_empty() {
            table.add(row("-", "-".into(), "-".into(), "no finding"));
        }
    }
    screen.table(&table)?;
    if !dossier.exemptions.is_empty() {
        screen.heading("Exemptions")?;
        exemptions(screen, &dossier.exemptions, calendar)?;
    }
    if !dossier.notes.is_empty() {
        screen.heading("Notes")?;
    }
    dossier.notes.iter().try_for_each(|note| {
        screen.item(
            "- ",
            format!(
                "{}, {} by {}: {}",
                calendar.show(note.added_at),
                note.kind,
                note.author,
                note.text
            ),
        )
    })
}

pub fn signed(change: Option<f64>) -> String {
    or_dash(change.map(|change| format!("{:+.0}%", change * 100.0)))
}

pub fn impact_method() -> String {
    format!(
        "Before is a person's waste in the week that they were first flagged or written about. After is their mean over the \
         next {WEEKS_AFTER} weeks in which they ran jobs. The worst users tend to improve anyway, so the effect of writing is \
         the difference between the two groups."
    )
}

pub fn too_few(impacts: &[Impact]) -> Option<String> {
    let rules: Vec<_> = impacts
        .iter()
        .filter(|impact| impact.too_few_to_compare)
        .map(|impact| impact.rule)
        .collect();
    (!rules.is_empty()).then(|| {
        format!(
            "Too few people to compare for {}: each group needs {ENOUGH_PEOPLE}.",
            rules.join(", ")
        )
    })
}

pub fn impact(screen: &mut Screen, impacts: &[Impact]) -> Result<()> {
    let rows = impacts.iter().flat_map(|impact| {
        let row = |group: &str, c: &Cohort| {
            let (before, after) = (or_dash(c.before.map(amount)), or_dash(c.after.map(amount)));
            vec![
                impact.rule.into(),
                group.into(),
                c.users.to_string(),
                before,
                after,
                signed(c.change),
                format!("{} a week", impact.unit),
            ]
        };
        [row("written to", &impact.written_to), row("not written to", &impact.not_written_to)]
    });
    screen.table(
        &Table::new(&["RULE", "GROUP", ">PEOPLE", ">BEFORE", ">AFTER", ">CHANGE", "UNIT?"])
            .with(rows),
    )?;
    screen.line("")?;
    screen.say(impact_method())?;
    too_few(impacts).map_or(Ok(()), |caution| screen.say(caution))
}
