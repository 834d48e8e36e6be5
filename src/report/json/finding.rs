//! A finding as `audit`, `me`, `job` and `user` give it to scripts.

use serde::Serialize;

use crate::launcher::Launched;
use crate::model::{
    Action, Bytes, Dialect, Firmness, Per, Pressure, Seconds, SiteSetting, Unit, Week,
};
use crate::report::advice::tool::ToolSetting;
use crate::report::book::english;
use crate::report::book::phrases::Phrase;
use crate::{model, scheduler};

/// One rule's waste for one user and week, once it has reached the floor.
#[derive(Serialize)]
pub struct Finding {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub week: Week,
    pub action: Action,
    pub jobs: u64,
    pub waste: f64,
    pub unit: Unit,
    /// Of the waste, where it has a price.
    pub cost: Option<f64>,
    /// The floor that it reached.
    pub min_waste: f64,
    /// Waste in multiples of the rule's default floor.
    pub severity: f64,
    /// The wasteful jobs' part of all that the user held.
    pub share: f64,
    /// The jobs really used what they held.
    pub justified: bool,
    /// Why the action is weaker than the settings ask.
    pub caveat: Option<String>,
    /// The account that most of the waste was charged to.
    pub account: String,
    /// Waste by how many weeks before this one its jobs were submitted.
    pub waste_by_age: Vec<(u8, f64)>,
    pub advice: Vec<Advice>,
    pub worst_jobs: Vec<WorstJob>,
    /// How far its case can go: `notice`, `question` or `lines`.
    pub pressure: Pressure,
    /// How many families have waste. `advice` has the worst five, and the steps of pipelines.
    pub families: u32,
}

impl From<&model::Finding> for Finding {
    fn from(finding: &model::Finding) -> Self {
        Self {
            cluster: finding.cluster.clone(),
            user: finding.user.clone(),
            rule: finding.rule.clone(),
            week: finding.week,
            action: finding.action,
            jobs: finding.jobs,
            waste: finding.waste,
            unit: finding.unit,
            cost: finding.cost,
            min_waste: finding.min_waste,
            severity: finding.severity,
            share: finding.share,
            justified: finding.justified,
            pressure: finding.pressure,
            families: finding.families,
            caveat: finding.caveat.map(|caveat| caveat.phrase().to_owned()),
            account: finding.account.clone(),
            waste_by_age: finding.waste_by_age.clone(),
            advice: finding.advice.iter().map(Into::into).collect(),
            worst_jobs: finding.worst_jobs.iter().map(Into::into).collect(),
        }
    }
}

impl Finding {
    /// With each piece of advice also as lines to paste.
    pub fn with_lines(finding: &model::Finding) -> Self {
        Self { advice: finding.advice.iter().map(Advice::with_lines).collect(), ..finding.into() }
    }
}

/// One family of a finding.
#[derive(Serialize)]
pub struct Advice {
    /// The name stem, a launcher's unit as in `nextflow:ALIGN`, or `*` where jobs were grouped by
    /// request alone.
    pub family: String,
    /// The name of one of its jobs.
    pub name: String,
    pub partition: String,
    pub request: Request,
    pub jobs: u64,
    /// In the finding's unit.
    pub waste: f64,
    pub cause: String,
    /// Everything to change in this family, under all rules.
    pub change: Change,
    /// What the change would have freed this week, in the finding's unit.
    pub frees: f64,
    /// Whether the scheduler launched several processes, as for MPI.
    pub many_tasks: bool,
    pub most_busy_cores: Option<f64>,
    pub mem_peak_bytes: Option<Bytes>,
    /// The largest peak of recent weeks, where that is above this week's.
    pub earlier_peak_bytes: Option<Bytes>,
    pub longest_s: Seconds,
    /// From 0 to 1.
    pub gpu_util: Option<f64>,
    /// The change as lines to paste. `user` leaves this out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lines: Option<Vec<String>>,
    /// Beside `lines`: the options that must go, if they are there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remove: Option<Vec<String>>,
    /// The site's default that the wasted amount equals.
    pub default: Option<SiteSetting>,
    /// The ids of the rare runs that needed far more, which the change does not fit.
    pub exceptions: Vec<String>,
    /// The workflow tool or portal that wrote the request, whose setting `lines` then is.
    pub launcher: Option<&'static str>,
}

impl Advice {
    pub fn with_lines(advice: &model::Advice) -> Self {
        Self::from(advice).spelt(
            ToolSetting::for_advice([advice], english()),
            &advice.request,
            &advice.edit,
        )
    }

    /// A raised figure, which rests on no waste.
    pub fn correcting(setback: &model::Setback) -> Self {
        let model::Setback { family, name, request, edit, .. } = setback;
        let cause = match setback.shortage {
            model::Shortage::Memory => model::Cause::OutOfMemory,
            model::Shortage::Time => model::Cause::OutOfTime,
        };
        let bare = Self {
            family: family.clone(),
            name: name.clone(),
            partition: String::new(),
            request: request.into(),
            jobs: 0,
            waste: 0.0,
            cause: cause.to_string(),
            change: edit.into(),
            frees: 0.0,
            many_tasks: request.rank_count() > 1,
            most_busy_cores: None,
            mem_peak_bytes: None,
            earlier_peak_bytes: None,
            longest_s: Seconds(0),
            gpu_util: None,
            lines: None,
            remove: None,
            default: None,
            exceptions: Vec::new(),
            launcher: Launched::by_a_tool(family).map(|by| by.launcher.name()),
        };
        bare.spelt(ToolSetting::for_setback(setback, english()), request, edit)
    }

    fn spelt(
        self,
        setting: Option<ToolSetting>,
        request: &model::Request,
        edit: &model::Edit,
    ) -> Self {
        let (lines, remove) = match setting {
            Some(setting) => (setting.lines, Vec::new()),
            None => {
                let lines = scheduler::lines(request, edit, &self.name);
                (lines.to_paste(), lines.remove)
            }
        };
        Self { lines: Some(lines), remove: Some(remove), ..self }
    }
}

impl From<&model::Advice> for Advice {
    fn from(advice: &model::Advice) -> Self {
        Self {
            family: advice.family.clone(),
            name: advice.name.clone(),
            partition: advice.partition.clone(),
            request: (&advice.request).into(),
            jobs: advice.jobs,
            waste: advice.waste,
            cause: advice.cause.to_string(),
            change: (&advice.edit).into(),
            frees: advice.frees,
            many_tasks: advice.request.rank_count() > 1,
            most_busy_cores: advice.most_busy_cores,
            mem_peak_bytes: advice.peak,
            earlier_peak_bytes: advice.earlier_peak,
            longest_s: advice.longest,
            gpu_util: advice.gpu_use,
            lines: None,
            remove: None,
            default: advice.default,
            exceptions: advice.exceptions.iter().map(|job| job.id.clone()).collect(),
            launcher: Launched::by_a_tool(&advice.family).map(|by| by.launcher.name()),
        }
    }
}

/// What each job of a family held.
#[derive(Serialize)]
pub struct Request {
    pub scheduler: Dialect,
    /// As the scheduler counts them: a hyperthread may be one.
    pub cores: u32,
    pub nodes: u32,
    pub gpus: Option<u32>,
    /// For the whole job.
    pub memory: Option<Bytes>,
    pub memory_request: MemoryRequest,
    pub time_limit: Option<Seconds>,
    /// Grid Engine's parallel environment, else empty.
    pub parallel_env: String,
    /// The processes that the scheduler started at once, where it was several.
    pub ranks: Option<u32>,
    /// The GPU model that was asked for.
    pub gpu_type: Option<String>,
}

impl From<&model::Request> for Request {
    fn from(request: &model::Request) -> Self {
        Self {
            scheduler: request.dialect,
            cores: request.cores,
            nodes: request.nodes,
            gpus: request.gpus,
            memory: request.memory,
            memory_request: (&request.memory_request).into(),
            time_limit: request.time_limit,
            parallel_env: request.parallel_env.to_string(),
            ranks: request.ranks,
            gpu_type: Some(request.gpu_model.to_string()).filter(|model| !model.is_empty()),
        }
    }
}

/// How memory was asked for.
#[derive(Serialize)]
pub struct MemoryRequest {
    /// The site's word for it where that varies (`h_vmem`, `pmem`), else empty.
    pub name: String,
    /// The written figure is multiplied by the cores.
    pub per_core: bool,
    /// The written figure is multiplied by the hosts.
    pub per_host: bool,
    /// The unit of a bare number.
    pub unit: Option<Bytes>,
    pub limits_address_space: bool,
    /// The amount rests on a guess about the site's settings.
    pub assumed: bool,
}

impl From<&model::MemoryRequest> for MemoryRequest {
    fn from(memory: &model::MemoryRequest) -> Self {
        Self {
            name: memory.name.to_string(),
            per_core: memory.per == Some(Per::Core),
            per_host: memory.per == Some(Per::Node),
            unit: memory.unit,
            limits_address_space: memory.limits_address_space,
            assumed: memory.assumed,
        }
    }
}

/// The parts of a request to replace. Amounts are for the whole job.
#[derive(Serialize)]
pub struct Change {
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub mem_bytes: Option<Bytes>,
    /// Set when `mem_bytes` is a cut, rather than the present amount restated.
    pub firmness: Option<Firmness>,
    pub time_limit_s: Option<Seconds>,
    pub gpus: Option<u32>,
    pub gpu_type: Option<String>,
    /// Tasks to run in turn in each job.
    pub bundle: Option<u32>,
    /// A site resource, and the amount to ask for as it is to be written.
    pub resource: Option<(String, String)>,
    /// Set only when there are to be fewer.
    pub ranks: Option<u32>,
}

impl From<&model::Edit> for Change {
    fn from(change: &model::Edit) -> Self {
        Self {
            cores: change.cores,
            nodes: change.nodes,
            mem_bytes: change.memory,
            firmness: change.firmness,
            time_limit_s: change.time_limit,
            gpus: change.gpus,
            gpu_type: change.gpu_model.clone(),
            bundle: change.bundle.as_ref().map(|bundle| bundle.tasks_a_job),
            resource: change
                .resource
                .as_ref()
                .map(|resource| (resource.name.clone(), resource.written("G"))),
            ranks: change.ranks,
        }
    }
}

/// One of a finding's worst jobs.
#[derive(Serialize)]
pub struct WorstJob {
    pub id: String,
    pub name: String,
    pub elapsed_s: Seconds,
    /// Physical cores.
    pub cores: f64,
    pub busy_cores: Option<f64>,
    pub mem_bytes: Option<Bytes>,
    pub mem_peak_bytes: Option<Bytes>,
    pub gpus: u32,
    /// From 0 to 1.
    pub gpu_util: Option<f64>,
    pub time_limit_s: Option<Seconds>,
    /// In the finding's unit.
    pub waste: f64,
}

impl From<&model::Example> for WorstJob {
    fn from(job: &model::Example) -> Self {
        Self {
            id: job.id.clone(),
            name: job.name.clone(),
            elapsed_s: job.elapsed,
            cores: job.cores,
            busy_cores: job.busy_cores,
            mem_bytes: job.memory,
            mem_peak_bytes: job.peak,
            gpus: job.gpus,
            gpu_util: job.gpu_use,
            time_limit_s: job.time_limit,
            waste: job.waste,
        }
    }
}
