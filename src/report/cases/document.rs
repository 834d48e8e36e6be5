//! `cases`.

use std::collections::BTreeSet;

use crate::model::text::amount;
use crate::model::{Case, Stage};
use crate::report::digest;
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::words::{outlook, waste_in};
use crate::scheduler::restriction;
use crate::store::WeekRow;

/// With the commands for each escalated user. `weeks` are all that are recorded.
pub fn printout(cases: &[Case], weeks: &[WeekRow]) -> Document {
    let schedulers = digest::figures::schedulers(weeks);
    let newest = weeks.last().map(|row| row.week);

    let mut table = Table::new(&[
        "USER",
        "CLUSTER?",
        "RULE",
        "STAGE",
        "OPENED",
        ">WASTE THEN?",
        "NOW?",
        "OUTLOOK?",
        "SINCE?",
    ]);
    for case in cases {
        table.add([
            case.user.clone(),
            if schedulers.len() > 1 { case.cluster.clone() } else { String::new() },
            case.rule.clone(),
            case.stage.to_string(),
            case.opened.to_string(),
            amount(case.opening_waste),
            waste_in(&case.rule, case.latest_waste),
            outlook(case, newest),
            case.since.to_string(),
        ]);
    }
    let mut out = Document::default();
    out.table(table);

    let escalated = cases.iter().filter(|case| case.stage == Stage::Escalated);
    let people: BTreeSet<_> = escalated.map(|case| (&case.user, &case.cluster)).collect();
    for (user, cluster) in people {
        out.heading(format!("{user} is escalated on {cluster}"));
        let commands = schedulers.get(cluster).and_then(|scheduler| restriction(*scheduler, user));
        let Some(commands) = commands else {
            out.say("No commands are given, as the scheduler is unknown or the name is not safe to paste.");
            continue;
        };
        out.say("jobaudit never runs these. To restrict them:");
        out.code(&commands.restrict);
        out.say("To undo that:");
        out.code(&commands.undo);
    }
    out
}
