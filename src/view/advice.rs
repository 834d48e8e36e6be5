//! A finding in words. Mail, `me`, `job` and the pages all show this.

use anyhow::Result;
use serde::Serialize;

use super::instructions::{Instructions, paragraph};
use super::phrases::{Detail, Phrase};
use super::rule_variables::{FamilyVariables, FindingVariables, Part, RuleVariables};
use super::table::Table;
use super::wording::Wording;
use super::words::listed;
use super::words::{family_name, has_other_names, or_dash, quantity};
use crate::model::{Advice, Example, Finding, Firmness, Request, Unit, text};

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
    /// How many, and how they differ from others of the same name.
    pub jobs: String,
    /// What is the matter, from the rule's template.
    pub text: String,
    #[serde(flatten)]
    pub instructions: Instructions,
    /// The same lines stand under an earlier finding.
    pub repeated: bool,
    pub frees: Option<String>,
    /// How much history stands behind a memory figure. Both are false if there is none.
    pub firm: bool,
    pub provisional: bool,
}

impl Wording<'_> {
    /// Findings that one reader sees, in this order, each with up to so many families.
    pub fn findings<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
        families: usize,
    ) -> Result<Vec<WordedFinding>> {
        let findings: Vec<_> = findings.into_iter().collect();
        let shown = |finding: &'f Finding| &finding.advice[..finding.advice.len().min(families)];
        let all_shown: Vec<_> = findings.iter().flat_map(|finding| shown(finding)).collect();

        let mut all = Vec::new();
        for finding in findings {
            let mut worded = self.finding(finding, shown(finding), &all_shown)?;
            for family in &mut worded.families {
                family.repeated = stands_in(&all, &worded.cluster, family);
            }
            all.push(worded);
        }
        Ok(all)
    }

    fn finding(
        &self,
        finding: &Finding,
        shown: &[Advice],
        all_shown: &[&Advice],
    ) -> Result<WordedFinding> {
        let mut most_freed_first: Vec<_> = shown.iter().collect();
        most_freed_first.sort_by(|a, b| b.frees.total_cmp(&a.frees));
        let families =
            most_freed_first.into_iter().map(|advice| self.family(finding, advice, all_shown));

        let summary =
            [Some(self.part(Part::SUMMARY, finding, None)?), left_out(finding, shown.len())];
        Ok(WordedFinding {
            rule: finding.rule.clone(),
            cluster: text::printable(&finding.cluster).into_owned(),
            title: self.part(Part::TITLE, finding, None)?,
            subject: self.part(Part::SUBJECT, finding, None)?,
            summary: paragraph(summary.into_iter().flatten()).unwrap_or_default(),
            waste: quantity(finding.waste, finding.unit),
            mention: false,
            then: None,
            families: families.collect::<Result<_>>()?,
            worst: worst_jobs(finding),
            example: finding.worst_jobs.first().and_then(|job| for_shell(&job.id)),
        })
    }

    fn family(
        &self,
        finding: &Finding,
        advice: &Advice,
        all_shown: &[&Advice],
    ) -> Result<WordedFamily> {
        let frees = advice.frees > 0.0 && finding.unit != Unit::Jobs;
        let explanation = self.part(Part::ADVICE, finding, Some(advice))?;
        Ok(WordedFamily {
            name: family_name(advice),
            jobs: which_jobs(advice, all_shown),
            text: paragraph([explanation].into_iter().chain(circumstances(advice)))
                .unwrap_or_default(),
            instructions: Instructions::for_advice(advice, finding.unit),
            repeated: false,
            frees: frees.then(|| quantity(advice.frees, finding.unit)),
            firm: advice.edit.firmness == Some(Firmness::Firm),
            provisional: advice.edit.firmness == Some(Firmness::Provisional),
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

fn left_out(finding: &Finding, shown: usize) -> Option<String> {
    match (finding.families as usize).saturating_sub(shown) {
        0 => None,
        1 => Some(Detail::OneLeftOut.phrase_with(&[("shown", &shown)])),
        left => Some(
            Detail::LeftOut.phrase_with(&[("shown", &shown), ("left", &text::amount(left as f64))]),
        ),
    }
}

/// `12 jobs`, or `12 of 20 jobs in gpu with 8 cores` where the name alone would not say which.
fn which_jobs(advice: &Advice, all_shown: &[&Advice]) -> String {
    let mut words = text::count(advice.family_jobs.max(advice.jobs), "job");
    if advice.jobs < advice.family_jobs {
        words = format!("{} of {words}", text::amount(advice.jobs as f64));
    }

    if has_other_names(advice) {
        words += " of this and other names";
    }

    let namesakes = || all_shown.iter().filter(|other| other.family == advice.family);
    if namesakes().any(|other| other.partition != advice.partition) {
        words += &format!(" in {}", text::brief(&advice.partition, 30));
    }
    let aspects: [fn(&Request) -> Option<String>; 7] = [
        |request| Some(text::count(request.cores, "core")),
        |request| request.ranks.map(|ranks| text::count(ranks, "rank")),
        |request| Some(text::count(request.nodes, "node")),
        |request| Some(text::count(request.gpu_count(), "GPU")),
        |request| Some(text::brief(&request.gpu_model, 30)).filter(|model| !model.is_empty()),
        |request| request.memory.map(|memory| memory.to_string()),
        |request| request.time_limit.map(|limit| format!("a limit of {limit}")),
    ];
    let differs = |aspect: &&fn(&Request) -> Option<String>| {
        namesakes().any(|other| {
            other.partition == advice.partition && aspect(&other.request) != aspect(&advice.request)
        })
    };
    let differences: Vec<_> =
        aspects.iter().filter(differs).filter_map(|aspect| aspect(&advice.request)).collect();
    if !differences.is_empty() {
        words += &format!(" with {}", listed(&differences));
    }
    words
}

/// What bears on a family under any rule.
fn circumstances(advice: &Advice) -> Vec<String> {
    let mut sentences = Vec::new();
    sentences.extend(advice.default.map(|_| Detail::Default.phrase().to_owned()));
    for (needed_memory, detail) in
        [(true, Detail::MemoryExceptions), (false, Detail::CoreExceptions)]
    {
        let own = advice.exceptions.iter().filter(|job| job.needed_memory == needed_memory);
        let ids: Vec<_> = own.map(|job| text::brief(&job.id, 40)).collect();
        let (noun, them) = if ids.len() == 1 { ("job", "it") } else { ("jobs", "them") };
        if !ids.is_empty() {
            sentences.push(
                detail
                    .phrase_with(&[("jobs", &format!("{noun} {}", listed(&ids))), ("them", &them)]),
            );
        }
    }
    sentences.extend(advice.still_running.then(|| Detail::StillRunning.phrase().to_owned()));
    sentences
}

/// Whether the family's lines have been given already.
fn stands_in(earlier: &[WordedFinding], cluster: &str, family: &WordedFamily) -> bool {
    let on_cluster = earlier.iter().filter(|finding| finding.cluster == cluster);
    let mut given = on_cluster.flat_map(|finding| &finding.families);
    !family.instructions.lines.is_empty()
        && given.any(|other| {
            other.name == family.name && other.instructions.lines == family.instructions.lines
        })
}

fn for_shell(id: &str) -> Option<String> {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._+-[]".contains(&byte);
    if !id.bytes().all(is_plain) {
        return None;
    }
    Some(if id.contains('[') { format!("'{id}'") } else { id.to_owned() })
}

fn worst_jobs(finding: &Finding) -> Table {
    const HEADINGS: [&str; 6] = ["Job", "Name", "Ran", "Busy, mean", "Memory, peak", "GPU use"];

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
