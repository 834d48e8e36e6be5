//! Messages that are not to a user: the weekly digest, an alert, and an owner's monthly summary.

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use super::templates::layout::Grid;
use super::{Wording, quantity, restriction, waste_in};
use crate::analysis::digest::{AccountMonth, Digest};
use crate::model::text::{self, amount, count, printable, share};
use crate::model::{Case, Kind, Message, Totals};
use crate::store::{WeekRow, WeekStatus};

const LARGEST_SHOWN: usize = 10;
const MOST_ROWS: usize = 100;

#[derive(Default, Serialize)]
struct Section {
    title: &'static str,
    items: Vec<Item>,
    grid: Grid,
}

#[derive(Serialize)]
struct Item {
    text: String,
    code: Vec<String>,
}

fn item(text: impl AsRef<str>) -> Item {
    Item { text: printable(text.as_ref()).into_owned(), code: Vec::new() }
}

fn table<const N: usize>(
    title: &'static str,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> Section {
    let mut rows: Vec<_> = rows.map(Vec::from).collect();
    let more = rows.len().saturating_sub(MOST_ROWS);
    rows.truncate(MOST_ROWS);
    let items = (more > 0)
        .then(|| item(format!("The first {MOST_ROWS} are shown, and {more} are not.")))
        .into_iter()
        .collect();
    Section { title, items, grid: Grid::new(head, rows) }
}

fn needs_action(digest: &Digest) -> Section {
    let mut items: Vec<_> = digest.weeks.iter().filter_map(WeekRow::trouble).map(item).collect();
    for case in &digest.escalated {
        let Case { user, rule, cluster, opened, since, .. } = case;
        let (then, now) =
            (waste_in(&case.rule, case.opening_waste), waste_in(&case.rule, case.latest_waste));
        let mut escalation = item(format!(
            "{user} is escalated for {rule} on {cluster}, since {since}: {then} a week when first written to ({opened}), and {now} now. The evidence: jobaudit user {user}"
        ));
        let commands =
            digest.schedulers.get(cluster).and_then(|scheduler| restriction(*scheduler, user));
        if let Some(commands) = commands.filter(|_| *since == digest.week) {
            escalation.code = commands.script();
        }
        items.push(escalation);
    }
    let nameless = Vec::from_iter(digest.without_address()).join(", ");
    if !nameless.is_empty() {
        items
            .push(item(format!("No address was found for: {nameless}. Add them to address_file.")));
    }
    if !digest.undelivered.is_empty() {
        items.push(item(format!(
            "{} could not be delivered: see below.",
            count(digest.undelivered.len(), "message")
        )));
    }
    Section { title: "Needs action", items, ..Section::default() }
}

fn accounting_notes(digest: &Digest) -> Section {
    let mut items = Vec::new();
    for row in digest.weeks.iter().filter(|row| row.week == digest.week) {
        let mut say = |text: String| items.push(item(format!("{}: {text}.", row.cluster)));
        if row.records.unreadable() > 0 {
            say(row.records.summary());
            row.records
                .problems
                .iter()
                .filter(|problem| problem.reason.is_unreadable())
                .for_each(|problem| say(problem.to_string()));
        }
        row.records.notes.iter().chain(&row.summary.notes).cloned().for_each(&mut say);
        let unjudged = row
            .summary
            .not_judged
            .iter()
            .map(|(reason, n)| format!("{} ({})", count(n.jobs, "job"), reason.explanation()));
        let unjudged = unjudged.collect::<Vec<_>>().join("; ");
        if !unjudged.is_empty() {
            say(format!("not judged: {unjudged}"));
        }
        if !row.summary.possibly_unmeasured.is_empty() {
            say(format!("possibly unmeasured: {}", row.summary.possibly_unmeasured.join(", ")));
        }
    }
    let idle = digest
        .idle_on_one_core
        .iter()
        .take(5)
        .map(|(user, hours)| format!("{user} ({} h)", amount(*hours)));
    let idle = idle.collect::<Vec<_>>().join(", ");
    if !idle.is_empty() {
        items.push(item(format!("Idle one-core jobs, which nobody is written to about: {idle}.")));
    }
    Section { title: "About the records", items, ..Section::default() }
}

impl Wording<'_> {
    pub fn digest(&self, digest: &Digest) -> Result<Message> {
        let cluster_row = |row: &WeekRow| {
            let (totals, partial) = (
                &row.summary.totals,
                if row.status == WeekStatus::Partial { " so far" } else { "" },
            );
            [
                format!("{} {}{partial}", row.cluster, row.week),
                amount(row.summary.users as f64),
                amount(totals.jobs as f64),
                amount(totals.core_hours),
                share(totals.judged_share()),
                share(totals.cpu_efficiency()),
                share(totals.memory_efficiency()),
                share(totals.gpu_efficiency()),
            ]
        };
        let money = |cost: Option<f64>| {
            cost.map(|cost| format!(" ({})", self.prices.show(cost))).unwrap_or_default()
        };
        let held = digest.decisions.iter().filter(|row| row.reason.holds_back());
        let mut clusters = table(
            "Held and used",
            ["Cluster", "Users", "Jobs", "Core-hours", "Judged", "CPU", "Memory", "GPU"],
            digest.weeks.iter().map(cluster_row),
        );
        let totals = Totals::sum(
            digest
                .weeks
                .iter()
                .filter(|row| row.week == digest.week)
                .map(|row| &row.summary.totals),
        );
        if self.prices.are_set() {
            let (cost, unused) =
                (self.prices.show(totals.cost), self.prices.show(totals.unused_cost));
            clusters
                .items
                .push(item(format!("What was held cost {cost}, of which {unused} went unused.")));
        }
        let action = needs_action(digest);
        let actions = action.items.len();
        let sections = [
            action,
            clusters,
            table(
                "Largest waste",
                ["User", "Cluster", "Rule", "Waste"],
                digest.findings.iter().take(LARGEST_SHOWN).map(|f| {
                    [
                        f.user.clone(),
                        f.cluster.clone(),
                        f.rule.clone(),
                        quantity(f.waste, f.unit) + &money(f.cost),
                    ]
                }),
            ),
            table(
                "Written to",
                ["User", "Message", "About", "Status"],
                digest.written.iter().map(|m| {
                    [
                        m.user.clone().unwrap_or_default(),
                        m.kind.to_string(),
                        m.rules.join(", "),
                        m.status.to_string(),
                    ]
                }),
            ),
            table(
                "Held back",
                ["User", "Rule", "Why"],
                held.map(|row| {
                    [row.user.clone(), row.rule.clone(), row.reason.explanation().into()]
                }),
            ),
            table(
                "Improved",
                ["User", "Rule", "Before", "Now"],
                digest.improved.iter().map(|case| {
                    [
                        case.user.clone(),
                        case.rule.clone(),
                        waste_in(&case.rule, case.opening_waste),
                        waste_in(&case.rule, case.latest_waste),
                    ]
                }),
            ),
            table(
                "Not delivered",
                ["Address", "Week", "Status", "Why"],
                digest.undelivered.iter().map(|m| {
                    [
                        m.address.clone(),
                        m.week.to_string(),
                        m.status.to_string(),
                        text::brief(m.reply.as_deref().unwrap_or("not tried yet"), 120),
                    ]
                }),
            ),
            accounting_notes(digest),
        ];
        let sections: Vec<_> = sections
            .iter()
            .filter(|section| !section.items.is_empty() || !section.grid.rows.is_empty())
            .collect();
        self.templates.message(
            Kind::Digest,
            &json!({
                "week": digest.week,
                "dates": digest.week.dates(),
                "site": self.site,
                "preface": null,
                "findings": count(digest.findings.len(), "finding"),
                "written": count(digest.written.len(), "message"),
                "improved": digest.improved.len(),
                "actions": actions,
                "sections": sections,
            }),
        )
    }

    pub fn alert(&self, causes: &[String]) -> Result<Message> {
        let causes: Vec<_> = causes
            .iter()
            .flat_map(|cause| cause.lines())
            .map(|line| printable(line.trim()))
            .collect();
        self.templates
            .message(Kind::Alert, &json!({ "site": self.site, "preface": null, "causes": causes }))
    }

    pub fn summary(&self, month: &AccountMonth, preface: Option<&str>) -> Result<Message> {
        let all = Totals::sum(month.members.iter().map(|(_, totals)| totals));
        let priced = |money: f64| self.prices.are_set().then(|| self.prices.show(money));
        let row = |(user, t): &(String, Totals)| {
            let unused = priced(t.unused_cost)
                .unwrap_or(format!("{} core-hours", amount(t.idle_core_hours())));
            [
                user.clone(),
                amount(t.core_hours),
                share(t.cpu_efficiency()),
                share(t.memory_efficiency()),
                share(t.gpu_efficiency()),
                unused,
            ]
        };
        let members = table(
            "By member",
            ["User", "Core-hours", "CPU used", "Memory used", "GPU used", "Unused"],
            month.members.iter().map(row),
        );
        self.templates.message(Kind::Summary, &json!({
            "site": self.site,
            "preface": preface,
            "account": printable(&month.account),
            "month": (month.last.monday() + chrono::Days::new(3)).format("%B %Y").to_string(),
            "dates": format!("{} to {}", month.first.monday().format("%-d %B"), month.last.sunday().format("%-d %B")),
            "core_hours": amount(all.core_hours),
            "idle_core_hours": amount(all.idle_core_hours()),
            "idle_gib_hours": amount(all.idle_gib_hours()),
            "judged": share(all.judged_share()),
            "cost": priced(all.cost),
            "unused_cost": priced(all.unused_cost),
            "sections": [members],
        }))
    }
}
