//! `audit`.

use std::collections::BTreeMap;

use super::json::first_change;
use crate::model::text::{amount, count, percent, share};
use crate::model::{Finding, Prices};
use crate::report::document::Document;
use crate::report::document::table::Table;
use crate::report::reading::overview::Overview;
use crate::report::usage;
use crate::report::words::{self, or_dash, quantity};

const FINDINGS_SHOWN: usize = 40;
const USERS_SHOWN: usize = 10;

/// `all` shows every finding and user, not just the worst.
pub fn printout(overview: &Overview, prices: &Prices, all: bool) -> Document {
    let Some((first, last)) = overview.first.zip(overview.last) else {
        let records = overview.records.summary();
        return Document::saying(format!(
            "No job ended in this period, so nothing was judged: {records}."
        ));
    };

    let totals = &overview.summary.totals;
    let mut out = Document::default();
    out.title(format!(
        "{}, {}: {} by {}, {} core-hours",
        Vec::from_iter(overview.clusters.iter().cloned()).join(", "),
        words::weeks(first, last),
        count(totals.jobs, "job"),
        count(overview.users.len(), "user"),
        amount(totals.core_hours)
    ));
    usage::bars(&mut out, totals);
    usage::judged(&mut out, &overview.summary);

    if overview.findings.is_empty() {
        nearest_to_a_floor(&mut out, overview);
    } else {
        findings(&mut out, overview, prices, all);
    }
    users(&mut out, overview, prices, all);
    notes(&mut out, overview);
    out
}

/// A finding, and how many weeks it stands for.
struct Listed<'a> {
    finding: &'a Finding,
    weeks: usize,
}

/// Each user and rule once, by their latest finding.
fn latest_of_each(findings: &[Finding]) -> Vec<Listed<'_>> {
    let mut latest = BTreeMap::new();
    for finding in findings {
        let key = (&finding.cluster, &finding.user, &finding.rule);
        let listed = latest.entry(key).or_insert(Listed { finding, weeks: 0 });
        listed.weeks += 1;
        if finding.week > listed.finding.week {
            listed.finding = finding;
        }
    }

    let mut rows: Vec<_> = latest.into_values().collect();
    rows.sort_by(|a, b| Finding::worst_first(a.finding, b.finding));
    rows
}

fn findings(out: &mut Document, overview: &Overview, prices: &Prices, all: bool) {
    let rows = if all {
        overview.findings.iter().map(|finding| Listed { finding, weeks: 1 }).collect()
    } else {
        latest_of_each(&overview.findings)
    };
    let folded = rows.len() < overview.findings.len();
    let most = if all { usize::MAX } else { FINDINGS_SHOWN };

    let only_if = |wanted: bool, text: String| if wanted { text } else { String::new() };
    let mut table = Table::new(&[
        "USER",
        "CLUSTER?",
        "WEEK?",
        ">WEEKS?",
        "RULE",
        ">WASTE",
        "ACTION",
        "WHAT TO CHANGE FIRST?",
        ">COST?",
        ">JOBS?",
        ">SHARE?",
    ]);
    for Listed { finding, weeks } in rows.iter().take(most) {
        table.add([
            finding.user.clone(),
            only_if(overview.clusters.len() > 1, finding.cluster.clone()),
            only_if(overview.first < overview.last, finding.week.to_string()),
            only_if(folded, weeks.to_string()),
            finding.rule.clone(),
            quantity(finding.waste, finding.unit),
            finding.action.to_string(),
            first_change(finding),
            or_dash(finding.cost.map(|cost| prices.show(cost))),
            amount(finding.jobs as f64),
            percent(finding.share),
        ]);
    }

    let which = if folded { "; the latest of each user and rule" } else { "" };
    out.heading(format!("{}{which}, worst first", count(overview.findings.len(), "finding")));
    out.table(table);
    if rows.len() > most {
        out.say(format!("... and {} more; --all shows them.", rows.len() - most));
    }
}

fn nearest_to_a_floor(out: &mut Document, overview: &Overview) {
    if overview.nearest.is_empty() {
        return out.heading("No findings");
    }

    let mut table = Table::new(&["USER", "WEEK", "RULE", ">WASTE", ">FLOOR", ">SHARE?"]);
    for (user, week, standing) in &overview.nearest {
        table.add([
            user.clone(),
            week.to_string(),
            standing.rule.to_owned(),
            quantity(standing.waste, standing.unit),
            amount(standing.min_waste),
            percent(standing.share),
        ]);
    }
    out.heading("No findings. Nearest to a floor:");
    out.table(table);
}

fn users(out: &mut Document, overview: &Overview, prices: &Prices, all: bool) {
    let mut users: Vec<_> = overview.users.iter().collect();
    users.sort_by(|(_, a), (_, b)| {
        b.idleness().total_cmp(&a.idleness()).then(b.core_hours.total_cmp(&a.core_hours))
    });
    if !all {
        users.truncate(USERS_SHOWN);
    }

    if users.len() < overview.users.len() {
        out.heading(format!(
            "The {} of {} users with the most left idle",
            users.len(),
            overview.users.len()
        ));
    } else {
        out.heading("Users, with the most left idle first");
    }

    let mut table = Table::new(&[
        "USER",
        ">JOBS",
        ">CORE-HOURS",
        ">JUDGED",
        ">CPU USED",
        ">MEMORY USED",
        ">GPU USED?",
        ">UNUSED COST?",
        ">IDLE 1-CORE HOURS?",
    ]);
    for (user, totals) in users {
        table.add([
            if user.is_empty() { "(unknown)".into() } else { user.clone() },
            amount(totals.jobs as f64),
            amount(totals.core_hours),
            share(totals.judged_share()),
            share(totals.cpu_efficiency()),
            share(totals.memory_efficiency()),
            share(totals.gpu_efficiency()),
            or_dash(prices.are_set().then(|| prices.show(totals.unused_cost))),
            or_dash((totals.idle_one_core_hours > 0.0).then(|| amount(totals.idle_one_core_hours))),
        ]);
    }
    out.table(table);
}

fn notes(out: &mut Document, overview: &Overview) {
    out.heading("Notes");
    out.item("- ", format!("{}.", overview.records.summary()));
    for note in words::overview_notes(overview) {
        out.item("- ", format!("{note}."));
    }

    let unmeasured = &overview.summary.possibly_unmeasured;
    if !unmeasured.is_empty() {
        out.item("- ", format!("Possibly unmeasured: {}.", unmeasured.join(", ")));
    }
    out.item("- ", "`jobaudit rules NAME` explains a rule. `jobaudit me --user NAME` shows one person's advice.");
}
