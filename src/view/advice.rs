//! A finding in words. Mail, `me`, `job` and the pages all show this.

use anyhow::Result;
use serde::Serialize;

use super::rule_variables::{FamilyVariables, FindingVariables, Part, RuleVariables};
use super::table::Table;
use super::wording::Wording;
use super::words::{family_name, or_dash, quantity};
use crate::model::{Advice, Example, Finding, Firmness, Unit, text};
use crate::scheduler::syntax;

/// A message is for acting on; `jobaudit me` has the rest.
pub const FAMILIES_IN_A_MESSAGE: usize = 3;
const JOBS_IN_A_MESSAGE: usize = 3;

/// An entry of a message's `topics`.
#[derive(Clone, Serialize)]
pub struct WordedFinding {
    pub rule: String,
    pub cluster: String,
    pub title: String,
    pub subject: String,
    pub summary: String,
    pub waste: String,
    /// It only rides along with another finding.
    pub mention: bool,
    /// For a reminder: what the last message said.
    pub then: Option<Earlier>,
    pub families: Vec<WordedFamily>,
    #[serde(serialize_with = "Table::in_mail")]
    pub worst: Table,
    /// The id of its worst job, if that is safe to paste into a shell.
    pub example: Option<String>,
}

/// An earlier week of the same case.
#[derive(Clone, Serialize)]
pub struct Earlier {
    pub dates: String,
    pub waste: String,
    /// The case had been resolved.
    pub relapse: bool,
}

/// The advice for one family.
#[derive(Clone, Serialize)]
pub struct WordedFamily {
    pub name: String,
    pub jobs: String,
    /// What is the matter, from the rule's template.
    pub text: String,
    /// The present request, on one line.
    pub now: String,
    /// What to paste in its place.
    pub lines: Vec<String>,
    /// The same lines stand under an earlier finding.
    pub repeated: bool,
    pub frees: Option<String>,
    /// How much history stands behind a memory figure. Both are false if there is none.
    pub firm: bool,
    pub provisional: bool,
    /// Anything else that the scheduler needs.
    pub hint: Option<&'static str>,
}

impl Wording<'_> {
    /// Findings that one reader sees, in this order.
    pub fn findings<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
    ) -> Result<Vec<WordedFinding>> {
        let mut all = Vec::new();
        for finding in findings {
            let mut worded = self.finding(finding)?;
            for family in &mut worded.families {
                family.repeated = stands_in(&all, &worded.cluster, family);
            }
            all.push(worded);
        }
        Ok(all)
    }

    fn finding(&self, finding: &Finding) -> Result<WordedFinding> {
        let shown = finding.advice.iter().take(FAMILIES_IN_A_MESSAGE);
        Ok(WordedFinding {
            rule: finding.rule.clone(),
            cluster: text::printable(&finding.cluster).into_owned(),
            title: self.part(Part::TITLE, finding, None)?,
            subject: self.part(Part::SUBJECT, finding, None)?,
            summary: self.part(Part::SUMMARY, finding, None)?,
            waste: quantity(finding.waste, finding.unit),
            mention: false,
            then: None,
            families: shown.map(|advice| self.family(finding, advice)).collect::<Result<_>>()?,
            worst: worst_jobs(finding),
            example: finding.worst_jobs.first().and_then(|job| for_shell(&job.id)),
        })
    }

    fn family(&self, finding: &Finding, advice: &Advice) -> Result<WordedFamily> {
        let Advice { request, change, .. } = advice;
        let frees = advice.frees > 0.0 && finding.unit != Unit::Jobs;
        Ok(WordedFamily {
            name: family_name(advice),
            jobs: text::count(advice.jobs, "job"),
            text: self.part(Part::ADVICE, finding, Some(advice))?,
            now: syntax::present(request, change, advice.many_tasks),
            lines: syntax::lines(request, change, advice.many_tasks, advice.jobs),
            repeated: false,
            frees: frees.then(|| quantity(advice.frees, finding.unit)),
            firm: change.firmness == Some(Firmness::Firm),
            provisional: change.firmness == Some(Firmness::Provisional),
            hint: syntax::hint(request, change, advice),
        })
    }

    fn part(&self, part: Part, finding: &Finding, advice: Option<&Advice>) -> Result<String> {
        let variables = RuleVariables {
            part,
            cluster: text::printable(&finding.cluster).into_owned(),
            finding: Some(FindingVariables::new(finding, self.prices)),
            family: advice.map(FamilyVariables::from),
        };
        self.rules.fill(&finding.rule, &variables)
    }
}

/// Whether the family's lines have been given already.
fn stands_in(earlier: &[WordedFinding], cluster: &str, family: &WordedFamily) -> bool {
    let on_cluster = earlier.iter().filter(|finding| finding.cluster == cluster);
    let mut given = on_cluster.flat_map(|finding| &finding.families);
    !family.lines.is_empty()
        && given.any(|other| other.name == family.name && other.lines == family.lines)
}

fn for_shell(id: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-[]".contains(&byte);
    if !id.bytes().all(is_plain) {
        return None;
    }
    Some(if id.contains('[') { format!("'{id}'") } else { id.to_owned() })
}

fn worst_jobs(finding: &Finding) -> Table {
    const HEADINGS: [&str; 6] = ["Job", "Name", "Ran", "Cores busy", "Memory used", "GPU use"];

    let jobs = finding.worst_jobs.iter().take(JOBS_IN_A_MESSAGE);
    let rows: Vec<_> = jobs.map(|job| worst_job(job, finding.unit)).collect();
    let has_values = |at: &usize| rows.iter().any(|row| row[*at].is_some());
    let shown: Vec<_> = (0..HEADINGS.len()).filter(has_values).collect();

    let headings: Vec<_> = shown.iter().map(|at| HEADINGS[*at]).collect();
    let mut table = Table::new(&headings);
    for row in &rows {
        table.add(shown.iter().map(|at| or_dash(row[*at].as_ref())));
    }
    table
}

fn worst_job(job: &Example, unit: Unit) -> [Option<String>; 6] {
    let used_of =
        |used: Option<String>, held: String| format!("{} of {held}", used.unwrap_or("?".into()));
    let cores = used_of(job.busy_cores.map(text::amount), text::amount(job.cores));
    let peak = job.peak.map(|peak| peak.to_string());
    let memory = job.memory.map(|held| used_of(peak, held.to_string()));

    // Where the jobs themselves are the waste, what they used is beside the point.
    let usage_matters = unit != Unit::Jobs;
    [
        Some(text::brief(&job.id, 24)),
        Some(text::brief(&job.name, 16)),
        Some(job.elapsed.to_string()),
        usage_matters.then_some(cores),
        memory.filter(|_| usage_matters),
        job.gpu_use.map(|used| format!("{} of {}", text::percent(used), job.gpus)),
    ]
}
