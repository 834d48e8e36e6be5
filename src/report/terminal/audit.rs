//! What `audit` prints.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{Screen, Table, or_dash};
use crate::analysis::inspect::idleness;
use crate::analysis::overview::Overview;
use crate::audit::WeekSummary;
use crate::model::text::{amount, count, percent, share};
use crate::model::{Finding, Prices, Totals};
use crate::notice::{self, quantity};

const FINDINGS_SHOWN: usize = 40;
const USERS_SHOWN: usize = 10;

/// What was used of what was held, by judged jobs.
pub fn usage_bars(screen: &mut Screen, totals: &Totals) -> Result<()> {
    let of = |used: f64, held: f64, unit: &str| match held > 0.0 {
        true => format!("{} of {} {unit} used", amount(used), amount(held)),
        false => String::new(),
    };
    screen.bar(
        "CPU",
        totals.cpu_efficiency(),
        &of(totals.cpu_used_hours, totals.cpu_held_hours, "core-hours"),
    )?;
    screen.bar(
        "Memory",
        totals.memory_efficiency(),
        &of(totals.gib_used_hours, totals.gib_held_hours, "GiB-hours"),
    )?;
    if totals.gpu_hours > 0.0 {
        screen.bar(
            "GPU",
            totals.gpu_efficiency(),
            &of(totals.gpu_used_hours, totals.gpu_held_hours, "GPU-hours"),
        )?;
    }
    Ok(())
}

pub fn judged(screen: &mut Screen, summary: &WeekSummary) -> Result<()> {
    let reasons = summary
        .not_judged
        .iter()
        .map(|(reason, n)| format!("{} ({})", count(n.jobs, "job"), reason.explanation()));
    let reasons = reasons.collect::<Vec<_>>().join(", ");
    let others = if reasons.is_empty() { reasons } else { format!(" Not judged: {reasons}.") };
    screen.item(
        "  ",
        format!("{} of core-hours were judged.{others}", share(summary.totals.judged_share())),
    )
}

/// The first family's change, or else what is the matter with it.
pub fn remedy(finding: &Finding) -> String {
    let Some(advice) = finding.advice.first() else { return String::new() };
    let options = match advice.change.bundle {
        Some(bundle) => format!("bundle {bundle} a job"),
        None => notice::options(&advice.request, &advice.change, advice.many_tasks)
            .join(" ")
            .replace("--ntasks=1 ", ""),
    };
    let name = notice::family_name(advice);
    if options.is_empty() {
        format!("{name}: {}", in_words(&advice.cause))
    } else {
        format!("{name}: {options}")
    }
}

/// What to say of a cause that has no line to change.
fn in_words(cause: &str) -> &str {
    match cause {
        "justified" => "uses what it holds",
        "no-gpu" => "move off the GPU nodes",
        "cores" => "fewer cores per GPU",
        "memory-unproven" => "less memory per GPU",
        "timed-out" => "idle, and timed out",
        "mixed" => "only some runs are idle",
        "unused" => "ask for no GPU",
        "starved" => "keep the GPU fed",
        "crash-loop" => "fails at once",
        "address-space" => "limit is on address space",
        "larger-runs" | "longer-runs" => "other runs needed more",
        "no-safe-cut" => "no safe cut known",
        other => other,
    }
}

/// Each user and rule once, by their latest finding, with how many weeks had one.
fn latest_of_each(findings: &[Finding]) -> Vec<(&Finding, usize)> {
    let mut latest = BTreeMap::<_, (&Finding, usize)>::new();
    for finding in findings {
        let (known, weeks) =
            latest.entry((&finding.cluster, &finding.user, &finding.rule)).or_insert((finding, 0));
        (*known, *weeks) = (if finding.week > known.week { finding } else { *known }, *weeks + 1);
    }
    let mut rows: Vec<_> = latest.into_values().collect();
    rows.sort_by(|a, b| Finding::worst_first(a.0, b.0));
    rows
}

fn findings(screen: &mut Screen, overview: &Overview, prices: &Prices, all: bool) -> Result<()> {
    let mut rows = latest_of_each(&overview.findings);
    let repeats = rows.len() < overview.findings.len() && !all;
    if all {
        rows = overview.findings.iter().map(|finding| (finding, 1)).collect();
    }
    let most = if all { usize::MAX } else { FINDINGS_SHOWN };
    let only_if = |wanted: bool, text: String| if wanted { text } else { String::new() };
    let headings = [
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
    ];
    let row = |(f, weeks): &(&Finding, usize)| {
        vec![
            f.user.clone(),
            only_if(overview.clusters.len() > 1, f.cluster.clone()),
            only_if(overview.first < overview.last, f.week.to_string()),
            only_if(repeats, weeks.to_string()),
            f.rule.clone(),
            quantity(f.waste, f.unit),
            f.action.to_string(),
            remedy(f),
            or_dash(f.cost.map(|cost| prices.show(cost))),
            amount(f.jobs as f64),
            percent(f.share),
        ]
    };
    let which = if repeats { "; the latest of each user and rule" } else { "" };
    screen.heading(format!("{}{which}, worst first", count(overview.findings.len(), "finding")))?;
    screen.table(&Table::new(&headings).with(rows.iter().take(most).map(row)))?;
    if rows.len() > most {
        screen.say(format!("... and {} more; --all shows them.", rows.len() - most))?;
    }
    Ok(())
}

fn users(screen: &mut Screen, overview: &Overview, prices: &Prices, all: bool) -> Result<()> {
    let mut users: Vec<_> = overview.users.iter().collect();
    let idle = |totals: &Totals| idleness(totals.idle_core_hours(), totals.idle_gib_hours());
    users.sort_by(|a, b| {
        idle(b.1).total_cmp(&idle(a.1)).then(b.1.core_hours.total_cmp(&a.1.core_hours))
    });
    users.truncate(if all { usize::MAX } else { USERS_SHOWN });
    let headings = [
        "USER",
        ">JOBS",
        ">CORE-HOURS",
        ">JUDGED",
        ">CPU USED",
        ">MEMORY USED",
        ">GPU USED?",
        ">UNUSED COST?",
        ">IDLE 1-CORE HOURS?",
    ];
    let row = |(user, t): &(&String, &Totals)| {
        vec![
            if user.is_empty() { "(unknown)".into() } else { (*user).clone() },
            amount(t.jobs as f64),
            amount(t.core_hours),
            share(t.judged_share()),
            share(t.cpu_efficiency()),
            share(t.memory_efficiency()),
            share(t.gpu_efficiency()),
            or_dash(prices.are_set().then(|| prices.show(t.unused_cost))),
            or_dash((t.idle_one_core_hours > 0.0).then(|| amount(t.idle_one_core_hours))),
        ]
    };
    let which = if users.len() < overview.users.len() {
        format!("The {} users", users.len())
    } else {
        "Users,".into()
    };
    screen.heading(format!("{which} with the most left idle first"))?;
    screen.table(&Table::new(&headings).with(users.iter().map(row)))
}

pub fn print(screen: &mut Screen, overview: &Overview, prices: &Prices, all: bool) -> Result<()> {
    let totals = &overview.summary.totals;
    let period = match (overview.first, overview.last) {
        (Some(first), Some(last)) if first < last => format!("{first} to {last}"),
        (Some(week), _) => format!("{week} ({})", week.dates()),
        _ => {
            return screen.say(format!(
                "No job ended in this period, so nothing was judged: {}.",
                overview.records.summary()
            ));
        }
    };
    let clusters = Vec::from_iter(overview.clusters.iter().cloned()).join(", ");
    let (jobs, people) = (count(totals.jobs, "job"), count(overview.users.len(), "user"));
    screen.title(format!(
        "{clusters}, {period}: {jobs} by {people}, {} core-hours",
        amount(totals.core_hours)
    ))?;
    usage_bars(screen, totals)?;
    judged(screen, &overview.summary)?;

    if !overview.findings.is_empty() {
        findings(screen, overview, prices, all)?;
    } else if overview.nearest.is_empty() {
        screen.heading("No findings")?;
    } else {
        screen.heading("No findings. Nearest to a floor:")?;
        let rows = overview.nearest.iter().map(|(user, week, s)| {
            vec![
                user.clone(),
                week.to_string(),
                s.rule.to_owned(),
                quantity(s.waste, s.unit),
                amount(s.min_waste),
                percent(s.share),
            ]
        });
        screen.table(
            &Table::new(&["USER", "WEEK", "RULE", ">WASTE", ">FLOOR", ">SHARE?"]).with(rows),
        )?;
    }
    users(screen, overview, prices, all)?;

    screen.heading("Notes")?;
    screen.item("- ", format!("{}.", overview.records.summary()))?;
    overview.notes().iter().try_for_each(|note| screen.item("- ", format!("{note}.")))?;
    if !overview.summary.possibly_unmeasured.is_empty() {
        screen.item(
            "- ",
            format!("Possibly unmeasured: {}.", overview.summary.possibly_unmeasured.join(", ")),
        )?;
    }
    screen.item("- ", "`jobaudit rules NAME` explains a rule. `jobaudit me --user NAME` shows one person's advice.")
}
