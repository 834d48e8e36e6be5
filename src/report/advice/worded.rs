//! A finding in words. Mail, `me`, `job` and the pages all show this.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::instructions::{Instructions, paragraph};
use super::tool::{SharedSetting, SharedSettings};
use crate::launcher::Launched;
use crate::model::{
    Advice, Cause, Example, Finding, Firmness, PeakDoubt, Request, SiteSetting, Unit, text,
};
use crate::report::book::phrases::{Detail, Phrase};
use crate::report::book::rule_variables::{FamilyVariables, FindingVariables, Part, RuleVariables};
use crate::report::book::tool_words::ToolWords;
use crate::report::book::wording::Wording;
use crate::report::document::table::Table;
use crate::report::words::{family_name, has_other_names, listed, or_dash, quantity};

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
    /// The same lines stand further up.
    pub repeated: bool,
    /// Its lines are those of a whole pipeline.
    #[serde(skip)]
    shares_a_setting: bool,
    pub frees: Option<String>,
    /// How much history stands behind a memory figure. Both are false if there is none.
    pub firm: bool,
    pub provisional: bool,
}

/// What else the reader of a finding is told.
struct Reader<'a> {
    /// How many families of each finding are explained, and all those families.
    families: usize,
    all_shown: &'a [&'a Advice],
    /// From all the advice that they get on its cluster, with what each would have freed under this finding.
    settings: SharedSettings,
    freed_by_settings: BTreeMap<&'static str, f64>,
}

impl Wording<'_> {
    /// Findings that one reader sees, in this order, each with up to so many families.
    pub fn findings<'f>(
        &self,
        findings: impl IntoIterator<Item = &'f Finding>,
        families: usize,
    ) -> Result<Vec<WordedFinding>> {
        let findings: Vec<_> = findings.into_iter().collect();
        let shown = |finding: &&'f Finding| finding.split_advice(families).0;
        let all_shown: Vec<_> = findings.iter().flat_map(shown).collect();

        let mut all = Vec::new();
        for finding in &findings {
            let is_beside =
                |other: &Finding| other.cluster == finding.cluster && other.user == finding.user;
            let given = findings
                .iter()
                .filter(|other| is_beside(other))
                .map(|other| other.split_advice(families));
            let settings =
                SharedSetting::all_in(given.flat_map(|(first, steps)| first.iter().chain(steps)));
            let freed_by_settings = freed_by_settings(finding, families);
            let reader = Reader { families, all_shown: &all_shown, settings, freed_by_settings };
            let mut worded = self.finding(finding, &reader)?;
            let above = all.iter().zip(&findings).filter(|(_, other)| is_beside(other));
            mark_repeats(&mut worded, above.map(|(worded, _)| worded));
            all.push(worded);
        }
        Ok(all)
    }

    fn finding(&self, finding: &Finding, reader: &Reader) -> Result<WordedFinding> {
        let (shown, steps) = finding.split_advice(reader.families);
        let mut most_freed_first: Vec<_> = shown.iter().collect();
        most_freed_first.sort_by(|a, b| b.frees.total_cmp(&a.frees));
        let families =
            most_freed_first.into_iter().map(|advice| self.family(finding, advice, reader));

        let in_a_setting = steps.filter_map(SharedSetting::tool_of).count();
        let summary = self.part(Part::SUMMARY, finding, None)?;
        let summary = [Some(summary), left_out(finding, shown.len(), in_a_setting)];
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

    fn family(&self, finding: &Finding, advice: &Advice, reader: &Reader) -> Result<WordedFamily> {
        let tool = SharedSetting::tool_of(advice);
        let freed =
            *tool.and_then(|tool| reader.freed_by_settings.get(tool)).unwrap_or(&advice.frees);
        let instructions = match tool.and_then(|tool| reader.settings.get(tool)) {
            Some(shared) => Instructions::within(shared, advice, finding.unit),
            None => Instructions::for_advice(advice, finding.unit),
        };
        let frees = freed > 0.0 && finding.unit != Unit::Jobs;
        let explanation = self.part(Part::ADVICE, finding, Some(advice))?;
        Ok(WordedFamily {
            name: family_name(advice),
            jobs: which_jobs(advice, reader.all_shown),
            text: paragraph([explanation].into_iter().chain(circumstances(advice)))
                .unwrap_or_default(),
            instructions,
            repeated: false,
            shares_a_setting: tool.is_some(),
            frees: frees.then(|| quantity(freed, finding.unit)),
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

fn freed_by_settings(finding: &Finding, families: usize) -> BTreeMap<&'static str, f64> {
    let (shown, steps) = finding.split_advice(families);
    let mut freed = BTreeMap::new();
    for (tool, step) in
        shown.iter().chain(steps).filter_map(|step| Some((SharedSetting::tool_of(step)?, step)))
    {
        *freed.entry(tool).or_default() += step.frees;
    }
    freed
}

/// `in_a_setting` have no paragraph of their own, and are in their pipeline's setting all the same.
fn left_out(finding: &Finding, shown: usize, in_a_setting: usize) -> Option<String> {
    let left = (finding.families as usize).saturating_sub(shown + in_a_setting);
    let detail = match (in_a_setting, left) {
        (0, 0) => return None,
        (0, 1) => Detail::OneLeftOut,
        (0, _) => Detail::LeftOut,
        (_, 0) => Detail::InTheSetting,
        _ => Detail::InTheSettingOrLeftOut,
    };
    let [steps, left] = [in_a_setting, left].map(|count| text::amount(count as f64));
    Some(detail.phrase_with(&[("shown", &shown), ("steps", &steps), ("left", &left)]))
}

/// `12 jobs`, or `12 of 20 jobs in gpu with 8 cores` where the name alone would not say which.
fn which_jobs(advice: &Advice, all_shown: &[&Advice]) -> String {
    let mut words = text::count(advice.family_jobs.max(advice.jobs), "job");
    if advice.jobs < advice.family_jobs {
        words = format!("{} of {words}", text::amount(advice.jobs as f64));
    }

    match Launched::from_stem(&advice.family) {
        Some(Launched { launcher, unit: Some(_) }) => {
            words += &format!(" of this {}", ToolWords::of(launcher).unit);
        }
        Some(Launched { launcher, .. }) => {
            words += &format!(" from {}", ToolWords::of(launcher).tool)
        }
        None if has_other_names(advice) => words += " of this and other names",
        None => {}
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
    let mut sentences = Vec::from_iter(tools_own_cure(advice));
    let default = advice.default.map(|setting| match setting {
        SiteSetting::DefaultWholeNodes => Detail::DefaultWholeNodes,
        _ => Detail::Default,
    });
    sentences.extend(default.map(|detail| detail.phrase().to_owned()));
    if matches!(advice.cause, Cause::MemoryUnproven | Cause::Both)
        && advice.peak_doubt == Some(PeakDoubt::Cache)
    {
        sentences.push(PeakDoubt::Cache.phrase().to_owned());
    }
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

/// What a tool offers against idle workers and sessions, or against tiny tasks.
fn tools_own_cure(advice: &Advice) -> Option<String> {
    let words = ToolWords::of(Launched::from_stem(&advice.family)?.launcher);
    match advice.cause {
        Cause::Tiny | Cause::Mixed => words.tiny,
        Cause::IdlePool | Cause::LeftOpen | Cause::Idle | Cause::Light => words.idle,
        Cause::Unused | Cause::Starved | Cause::Unfinished => words.idle,
        _ => None,
    }
}

/// Marks the families whose lines have been given already.
fn mark_repeats<'w>(finding: &mut WordedFinding, earlier: impl Iterator<Item = &'w WordedFinding>) {
    let given: Vec<_> = earlier.flat_map(|other| &other.families).collect();
    for at in 0..finding.families.len() {
        let (above, [family, ..]) = finding.families.split_at_mut(at) else { continue };
        let has_its_lines =
            |other: &WordedFamily| other.instructions.lines == family.instructions.lines;
        let is_the_same =
            |other: &&WordedFamily| other.name == family.name || other.shares_a_setting;
        let mut candidates = above.iter().chain(given.iter().copied()).filter(is_the_same);
        family.repeated = !family.instructions.lines.is_empty() && candidates.any(has_its_lines);
    }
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
        Some(text::shortened(&job.name, 16)),
        Some(job.elapsed.to_string()),
        usage_matters.then_some(cores),
        memory.filter(|_| usage_matters),
        job.gpu_use.map(|used| format!("{} of {}", text::percent(used), job.gpus)),
    ]
}
