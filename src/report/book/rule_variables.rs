//! The variables of the templates in `templates/rules/`. Amounts come with their units.

use serde::Serialize;

use super::tool_words::ToolWords;
use crate::launcher::Launched;
use crate::model::{Advice, Cause, Finding, Prices, text};
use crate::report::words::{gpus_held, quantity};

const HOURS_A_WEEK: f64 = 168.0;

/// Thanks have no finding, and only advice has a family.
#[derive(Serialize)]
pub struct RuleVariables {
    pub part: Part,
    pub cluster: String,
    #[serde(flatten)]
    pub finding: Option<FindingVariables>,
    #[serde(flatten)]
    pub family: Option<FamilyVariables>,
}

/// Which text is wanted. One of these is true.
#[derive(Clone, Copy, Serialize)]
pub struct Part {
    pub subject: bool,
    pub title: bool,
    pub summary: bool,
    pub advice: bool,
}

impl Part {
    const NONE: Self = Self { subject: false, title: false, summary: false, advice: false };
    pub const SUBJECT: Self = Self { subject: true, ..Self::NONE };
    pub const TITLE: Self = Self { title: true, ..Self::NONE };
    pub const SUMMARY: Self = Self { summary: true, ..Self::NONE };
    pub const ADVICE: Self = Self { advice: true, ..Self::NONE };
}

/// A whole finding.
#[derive(Serialize)]
pub struct FindingVariables {
    pub jobs: String,
    pub one_job: bool,
    pub waste: String,
    /// How many units held for the whole week would waste as much.
    pub all_week: Option<String>,
    pub cost: Option<String>,
    /// The jobs really used what they held.
    pub justified: bool,
    /// The site bills all the memory that is requested.
    pub charged_by_request: bool,
    /// Some GPUs read busy, and only seem to have done nothing.
    pub spinning: bool,
}

impl FindingVariables {
    pub fn new(finding: &Finding, prices: &Prices) -> Self {
        let held_all_week = finding.waste / HOURS_A_WEEK;
        Self {
            jobs: text::count(finding.jobs, "job"),
            one_job: finding.jobs == 1,
            waste: quantity(finding.waste, finding.unit),
            all_week: (held_all_week >= 1.5).then(|| text::amount(held_all_week.round())),
            cost: finding.cost.map(|cost| prices.show(cost)),
            justified: finding.justified,
            charged_by_request: finding.charged_by_request,
            spinning: finding.advice.iter().any(|advice| advice.cause == Cause::Spinning),
        }
    }
}

/// One family: what each of its jobs held, and the most that any used.
#[derive(Serialize)]
pub struct FamilyVariables {
    /// Which of the rule's explanations fits.
    pub cause: String,
    /// It has one job.
    pub one: bool,
    /// It has other jobs too, which the peak and the longest run take in.
    pub among_others: bool,
    /// "It" or "These", and "it" or "they".
    pub these: &'static str,
    pub they: &'static str,
    /// The same as `these`, or "5 of these" where the cause is true of only some.
    pub affected: String,
    /// There are lines to paste. `lacks_lines` is for a cause that usually has them.
    pub has_lines: bool,
    pub lacks_lines: bool,
    pub cuts_memory: bool,
    pub one_node: bool,
    /// Where that is known, as is the next.
    pub asked_cores: Option<String>,
    pub ranks: Option<String>,
    /// The highest average of recent runs of the name, where that is above `busy`.
    pub earlier_busy: Option<String>,
    /// Those of each job that read idle throughout.
    pub idle_gpus: u32,
    pub partition: String,
    pub cores: String,
    pub nodes: String,
    pub gpus: String,
    pub memory: Option<String>,
    /// The site's word for memory, where that varies.
    pub memory_name: String,
    pub time_limit: Option<String>,
    /// Cores, as a bare number.
    pub busy: Option<String>,
    pub peak: Option<String>,
    /// That of recent weeks, where it is larger.
    pub earlier_peak: Option<String>,
    pub longest: String,
    pub gpu_use: Option<String>,
    /// Tasks to run in turn in each job.
    pub bundle: Option<u32>,
    /// The site resource to ask for less of.
    pub resource: Option<String>,
    /// The workflow tool or portal that wrote the request.
    pub tool: Option<String>,
}

impl From<&Advice> for FamilyVariables {
    fn from(advice: &Advice) -> Self {
        let Advice { request, edit, .. } = advice;
        let these = if advice.jobs == 1 { "It" } else { "These" };
        let usually_has_lines = matches!(
            advice.cause,
            Cause::Serial | Cause::Light | Cause::Scaling | Cause::Exclusive
        );
        Self {
            cause: advice.cause.to_string(),
            one: advice.jobs == 1,
            among_others: advice.family_jobs > advice.jobs,
            these,
            they: if advice.jobs == 1 { "it" } else { "they" },
            affected: match advice.affected_jobs < advice.jobs {
                true => format!("{} of these", text::amount(advice.affected_jobs as f64)),
                false => these.to_owned(),
            },
            has_lines: !edit.is_empty(),
            lacks_lines: edit.is_empty() && usually_has_lines,
            cuts_memory: edit.firmness.is_some(),
            one_node: request.nodes <= 1,
            asked_cores: request.cores_asked.map(|cores| text::count(cores, "core")),
            ranks: request.ranks.map(|ranks| text::count(ranks, "rank")),
            earlier_busy: advice.earlier_busy_cores.map(text::amount),
            idle_gpus: advice.idle_gpus,
            partition: text::printable(&advice.partition).into_owned(),
            cores: text::count(request.cores, "core"),
            nodes: text::count(request.nodes, "node"),
            gpus: gpus_held(request),
            memory: request.memory.map(|size| size.to_string()),
            memory_name: text::printable(&request.memory_request.name).into_owned(),
            time_limit: request.time_limit.map(|limit| limit.to_string()),
            busy: advice.most_busy_cores.map(text::amount),
            peak: advice.peak.map(|size| size.to_string()),
            earlier_peak: advice
                .earlier_peak
                .filter(|peak| Some(peak.times(0.95)) > advice.peak)
                .map(|size| size.to_string()),
            longest: advice.longest.to_string(),
            gpu_use: advice.gpu_use.map(text::percent),
            bundle: edit.bundle.as_ref().map(|bundle| bundle.tasks_a_job),
            resource: edit.resource.as_ref().map(|resource| resource.name.clone()),
            tool: Launched::by_a_tool(&advice.family).map(|by| ToolWords::of(by.launcher).tool),
        }
    }
}
