//! `statement`, for scripts and in words.

use anyhow::Result;
use serde::Serialize;

use super::figures::{Change, Statement};
use crate::model::text::{count, share};
use crate::model::{Prices, Totals, Week};
use crate::report::advice::worded::WordedFamily;
use crate::report::book::phrases::{Phrase, Remark};
use crate::report::book::wording::Wording;
use crate::report::document::table::{Cell, Table};
use crate::report::words::{listed, quantity};

const MOST_WEEKS_NAMED: usize = 6;

/// One member's part of an account. A `used` figure covers the judged jobs, as does the `held` beside it.
#[derive(Serialize)]
pub struct Member {
    pub user: String,
    pub account: String,
    pub first_week: Week,
    pub last_week: Week,
    pub jobs: u64,
    pub core_hours: f64,
    pub cpu_held_hours: f64,
    pub cpu_used_hours: f64,
    pub gib_hours: f64,
    pub gib_held_hours: f64,
    pub gib_used_hours: f64,
    pub gpu_hours: f64,
    pub gpu_held_hours: f64,
    pub gpu_used_hours: f64,
    /// At the prices of the time. `None` if there were none.
    pub cost: Option<f64>,
    pub unused_cost: Option<f64>,
}

pub fn members(statement: &Statement) -> impl Iterator<Item = Member> {
    let is_priced = statement.totals().cost > 0.0;
    statement.members.iter().map(move |(user, totals)| Member {
        user: user.clone(),
        account: statement.account.clone(),
        first_week: statement.first,
        last_week: statement.last,
        jobs: totals.jobs,
        core_hours: totals.core_hours,
        cpu_held_hours: totals.cpu_held_hours,
        cpu_used_hours: totals.cpu_used_hours,
        gib_hours: totals.gib_hours,
        gib_held_hours: totals.gib_held_hours,
        gib_used_hours: totals.gib_used_hours,
        gpu_hours: totals.gpu_hours,
        gpu_held_hours: totals.gpu_held_hours,
        gpu_used_hours: totals.gpu_used_hours,
        cost: is_priced.then_some(totals.cost),
        unused_cost: is_priced.then_some(totals.unused_cost),
    })
}

/// `2 March 2026 to 29 March 2026 (4 weeks)`.
pub fn period(Statement { first, last, .. }: &Statement) -> String {
    let [from, to] = [first.monday(), last.sunday()].map(|day| day.format("%-d %B %Y"));
    format!("{from} to {to} ({})", count(*last - *first + 1, "week"))
}

/// A row for each member, and one for all.
pub fn table(statement: &Statement, prices: &Prices) -> Table {
    let all = statement.totals();
    let (has_gpus, is_priced) = (all.gpu_hours > 0.0, all.cost > 0.0);
    let mut headings = vec!["Member", ">Jobs?", ">Core-hours", ">CPU used", ">Memory used"];
    headings.extend([">GPU-hours?", ">GPU used"].into_iter().filter(|_| has_gpus));
    headings.extend([">Cost", ">Unused"].into_iter().filter(|_| is_priced));

    let mut table = Table::new(&headings);
    let mut add = |name: &str, totals: &Totals| {
        let mut cells = vec![
            Cell::text(name),
            Cell::amount(totals.jobs as f64),
            Cell::amount(totals.core_hours),
            Cell::share(totals.cpu_efficiency()),
            Cell::share(totals.memory_efficiency()),
        ];
        if has_gpus {
            cells.extend([Cell::amount(totals.gpu_hours), Cell::share(totals.gpu_efficiency())]);
        }
        if is_priced {
            cells.extend(
                [totals.cost, totals.unused_cost].map(|sum| Cell::figure(sum, prices.show(sum))),
            );
        }
        table.add(cells);
    };
    statement.members.iter().for_each(|(user, totals)| add(user, totals));
    add("All members", &all);
    table.sorted_by("Unused")
}

/// What the figures cover.
pub fn notes(statement: &Statement) -> Vec<String> {
    let judged = share(statement.totals().judged_share());
    let mut notes = vec![Remark::StatementMethod.phrase_with(&[("judged", &judged)])];

    let incomplete = statement.incomplete.iter().map(Week::to_string).collect();
    let unpriced =
        if statement.totals().cost > 0.0 { statement.unpriced.clone() } else { Vec::new() };
    for (remark, mut weeks) in [(Remark::WeeksMissing, incomplete), (Remark::Unpriced, unpriced)] {
        if weeks.len() > MOST_WEEKS_NAMED {
            weeks = vec![format!("{} of these weeks", weeks.len())];
        }
        notes
            .extend((!weeks.is_empty()).then(|| remark.phrase_with(&[("weeks", &listed(&weeks))])));
    }
    notes
}

/// A change in words.
pub struct WordedChange {
    /// Whose it is, and what it is worth.
    pub headline: String,
    pub family: WordedFamily,
}

pub fn changes(statement: &Statement, wording: &Wording) -> Result<Vec<WordedChange>> {
    let mut all = Vec::new();
    for Change { finding, frees, money } in &statement.changes {
        let money = money.map(|money| format!(" (about {})", wording.prices.show(money)));
        let frees = quantity(*frees, finding.unit) + &money.unwrap_or_default();
        let headline = Remark::BestChange.phrase_with(&[
            ("user", &finding.user),
            ("cluster", &finding.cluster),
            ("frees", &frees),
            ("dates", &finding.week.dates()),
        ]);
        let families =
            wording.findings([finding], 1)?.into_iter().flat_map(|worded| worded.families);
        all.extend(families.map(|family| WordedChange { headline: headline.clone(), family }));
    }
    Ok(all)
}
