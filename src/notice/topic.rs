//! One finding in words, through its rule's template.

use anyhow::Result;
use serde::Serialize;
use serde_json::{Value, json};

use super::Wording;
use super::templates::layout::Grid;
use crate::audit::rules;
use crate::model::{Advice, Case, Example, Finding, Firmness, Unit, text};
use crate::scheduler::syntax;

/// A message is for acting on; `jobaudit me` has the rest.
pub const FAMILIES_IN_A_MESSAGE: usize = 3;
const JOBS_IN_A_MESSAGE: usize = 3;
const HOURS_A_WEEK: f64 = 168.0;

#[derive(Clone, Serialize)]
pub struct Topic {
    pub rule: String,
    pub cluster: String,
    pub title: String,
    pub subject: String,
    pub summary: String,
    pub waste: String,
    pub mention: bool,
    /// For a reminder: what the last message said.
    pub then: Option<Value>,
    pub families: Vec<Family>,
    pub worst: Grid,
    /// The id of its worst job, if that is safe to paste into a shell.
    pub example: Option<String>,
}

#[derive(Clone, Serialize)]
pub struct Family {
    pub name: String,
    pub jobs: String,
    pub text: String,
    /// The present request, on one line.
    pub now: String,
    pub lines: Vec<String>,
    /// The same lines stand under an earlier topic.
    pub repeated: bool,
    pub frees: Option<String>,
    pub firm: bool,
    pub provisional: bool,
    pub hint: Option<&'static str>,
}

/// `1,234 core-hours`.
pub fn quantity(amount: f64, unit: Unit) -> String {
    match unit {
        Unit::Jobs => text::count(amount as u64, "job"),
        _ => format!("{} {unit}", text::amount(amount)),
    }
}

/// The same, in a rule's unit. A case can outlive its rule, and then has none.
pub fn waste_in(rule: &str, amount: f64) -> String {
    rules::named(rule).map_or(text::amount(amount), |definition| quantity(amount, definition.unit))
}

pub fn job_name(name: &str) -> String {
    if name.is_empty() { "(no name)".into() } else { text::brief(name, 40) }
}

/// The name of one of its jobs, with `*` for the part that varies.
pub fn family_name(advice: &Advice) -> String {
    match advice.name.strip_prefix(&advice.family) {
        _ if advice.jobs == 1 || advice.family == advice.name => job_name(&advice.name),
        Some(_) if !advice.family.is_empty() => format!("{}*", job_name(&advice.family)),
        _ => format!("{} and the like", job_name(&advice.name)),
    }
}

fn worst_jobs(finding: &Finding) -> Grid {
    let jobs = &finding.worst_jobs[..finding.worst_jobs.len().min(JOBS_IN_A_MESSAGE)];
    let of = |used: Option<String>, held: Option<String>| {
        Some(format!("{} of {}", used.unwrap_or("?".into()), held?))
    };
    type Cell<'c> = &'c dyn Fn(&Example) -> Option<String>;
    let columns: [(&str, Cell); 6] = [
        ("Job", &|job| Some(text::brief(&job.id, 24))),
        ("Name", &|job| Some(text::brief(&job.name, 16))),
        ("Ran", &|job| Some(job.elapsed.to_string())),
        ("Cores busy", &|job| {
            of(job.busy_cores.map(text::amount), Some(text::amount(job.cores)))
                .filter(|_| finding.unit != Unit::Jobs)
        }),
        ("Memory used", &|job| {
            let show = |size: crate::model::Bytes| size.to_string();
            of(job.peak.map(show), job.memory.map(show)).filter(|_| finding.unit != Unit::Jobs)
        }),
        ("GPU use", &|job| {
            job.gpu_use.map(|used| format!("{} of {}", text::percent(used), job.gpus))
        }),
    ];
    let shown: Vec<_> =
        columns.iter().filter(|(_, cell)| jobs.iter().any(|job| cell(job).is_some())).collect();
    let row = |job| shown.iter().map(|(_, cell)| cell(job).unwrap_or("-".into())).collect();
    Grid::new(shown.iter().map(|(heading, _)| *heading), jobs.iter().map(row).collect())
}

impl Wording<'_> {
    /// One of `subject`, `title`, `summary` and `advice` from a rule's template.
    fn part(&self, rule: &str, part: &str, mut variables: Value) -> Result<String> {
        variables["part"] = json!({ part: true });
        self.templates.rule(rule, &variables)
    }

    /// `earlier` are the topics that the same reader has seen above this one.
    pub fn topic(&self, finding: &Finding, earlier: &[Topic]) -> Result<Topic> {
        let (rule, cluster) =
            (finding.rule.as_str(), text::printable(&finding.cluster).into_owned());
        let waste = quantity(finding.waste, finding.unit);
        let variables = json!({
            "cluster": cluster,
            "jobs": text::count(finding.jobs, "job"),
            "waste": waste,
            "all_week": Some(finding.waste / HOURS_A_WEEK).filter(|held| *held >= 1.5).map(|held| text::amount(held.round())),
            "cost": finding.cost.map(|cost| self.prices.show(cost)),
            "justified": finding.justified,
        });
        let families = finding.advice.iter().take(FAMILIES_IN_A_MESSAGE).map(|advice| {
            let mut family = self.family(finding, advice, variables.clone())?;
            let mut seen = earlier
                .iter()
                .filter(|topic| topic.cluster == cluster)
                .flat_map(|topic| &topic.families);
            family.repeated = !family.lines.is_empty()
                && seen.any(|other| (&other.name, &other.lines) == (&family.name, &family.lines));
            Ok(family)
        });
        let pasteable = |id: &&String| {
            id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._+-[]".contains(&byte))
        };
        let example = finding.worst_jobs.first().map(|job| &job.id).filter(pasteable);
        Ok(Topic {
            rule: rule.to_owned(),
            title: self.part(rule, "title", variables.clone())?,
            subject: self.part(rule, "subject", variables.clone())?,
            summary: self.part(rule, "summary", variables.clone())?,
            families: families.collect::<Result<_>>()?,
            cluster,
            waste,
            mention: false,
            then: None,
            worst: worst_jobs(finding),
            example: example
                .map(|id| if id.contains('[') { format!("'{id}'") } else { id.clone() }),
        })
    }

    fn family(&self, finding: &Finding, advice: &Advice, mut variables: Value) -> Result<Family> {
        let (request, change) = (&advice.request, &advice.change);
        let own = json!({
            "cause": advice.cause,
            "one": advice.jobs == 1,
            "these": if advice.jobs == 1 { "It" } else { "These" },
            "partition": text::printable(&advice.partition),
            "cores": text::count(request.cores, "core"),
            "nodes": text::count(request.nodes, "node"),
            "gpus": text::count(request.gpu_count(), "GPU"),
            "memory": request.memory.map(|size| size.to_string()),
            "memory_name": text::printable(&request.memory_request.name),
            "time_limit": request.time_limit.map(|limit| limit.to_string()),
            "busy": advice.most_busy_cores.map(text::amount),
            "peak": advice.peak.map(|size| size.to_string()),
            "earlier_peak": advice.earlier_peak.map(|size| size.to_string()),
            "longest": advice.longest.to_string(),
            "gpu_use": advice.gpu_use.map(text::percent),
            "bundle": change.bundle,
            "resource": change.resource.as_ref().map(|(name, _)| name),
        });
        if let (Some(all), Value::Object(own)) = (variables.as_object_mut(), own) {
            all.extend(own);
        }
        let frees = advice.frees > 0.0 && finding.unit != Unit::Jobs;
        Ok(Family {
            name: family_name(advice),
            jobs: text::count(advice.jobs, "job"),
            text: self.part(&finding.rule, "advice", variables)?,
            now: syntax::present(request, change, advice.many_tasks),
            lines: syntax::lines(request, change, advice.many_tasks, advice.jobs),
            repeated: false,
            frees: frees.then(|| quantity(advice.frees, finding.unit)),
            firm: change.firmness == Some(Firmness::Firm),
            provisional: change.firmness == Some(Firmness::Provisional),
            hint: syntax::hint(request, change, advice),
        })
    }

    pub(super) fn improvement(&self, case: &Case) -> Result<Value> {
        let cluster = text::printable(&case.cluster);
        Ok(json!({
            "rule": case.rule,
            "cluster": cluster,
            "title": self.part(&case.rule, "title", json!({ "cluster": cluster })).unwrap_or(case.rule.clone()),
            "dates": case.opened.dates(),
            "before": waste_in(&case.rule, case.opening_waste),
            "after": waste_in(&case.rule, case.latest_waste),
        }))
    }
}
