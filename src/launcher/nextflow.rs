//! Nextflow. The unit is the process, and its jobs are named `nf-PROCESS_(TAG)`.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Growth, RETRIES, Step, is_identifier, sized};
use crate::model::{Bytes, Edit, Job, Namesake, Per, StepBounds};
use crate::scheduler::script_file;

pub struct Nextflow;

/// Some schedulers get only this much of the name, less its brackets.
const SHORTEST_CUT: usize = 15;
/// The others get at least this much.
const LONGEST_WHOLE_NAME: usize = 255;

impl Launcher for Nextflow {
    fn name(&self) -> &'static str {
        "nextflow"
    }

    fn role(&self) -> Role {
        Role::Task
    }

    fn title(&self) -> &'static str {
        "Nextflow"
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        let is_certain =
            job.submit_line.ends_with(".command.run") && script_file(job) == Some(".command.run");
        match job.name.strip_prefix("nf-") {
            Some(rest) if is_certain || job.submit_line.is_empty() => {
                process(&job.name, rest, is_certain)
            }
            _ => is_certain.then(|| UnitName::Unknown(&job.name)),
        }
    }

    fn shares_a_setting(&self) -> bool {
        true
    }

    /// Only nf-core's names are known to start with their pipeline's.
    fn pipeline_of<'j>(&self, _: &'j Job, unit: &'j str) -> &'j str {
        let name = unit.strip_prefix("NFCORE_").and_then(|rest| rest.split_once('_'));
        name.map_or("", |(name, _)| name)
    }

    /// A selector is tried on a process's own name, as well as on its full one.
    fn also_selected_as<'u>(&self, unit: &'u str) -> Vec<&'u str> {
        unit.match_indices('_').map(|(at, _)| &unit[at + 1..]).collect()
    }

    fn can_set(&self, step: &Step) -> bool {
        let edit = &step.edit;
        let has_figures =
            edit.cores.is_some() || edit.memory.is_some() || edit.time_limit.is_some();
        let can_be_spared = |other: &Namesake| {
            is_identifier(&other.unit)
                && other.cores.is_some()
                && (edit.memory.is_none() || other.memory.is_some())
                && (edit.time_limit.is_none() || other.time_limit.is_some())
        };
        step.identifier().is_some()
            && step.is_simple()
            && has_figures
            && step.bounds.namesakes.iter().all(can_be_spared)
    }

    fn can_retry(&self, _: &Step) -> bool {
        true
    }

    fn setting(&self, steps: &[Step]) -> Vec<String> {
        let mut lines = vec!["process {".to_owned()];
        for step in &with_namesakes(steps) {
            lines.extend(block(step).into_iter().map(|line| format!("    {line}")));
        }
        lines.push("}".into());
        lines
    }
}

/// `rest` is the name after `nf-`.
fn process<'j>(name: &'j str, rest: &'j str, is_certain: bool) -> Option<UnitName<'j>> {
    if let Some((process, _tag)) = rest.split_once("_(").filter(|(name, _)| is_identifier(name)) {
        return Some(UnitName::Exact(process));
    }
    // People name scripts `nf-test` too. By custom a process is in capitals.
    let has_capitals =
        rest.bytes().take_while(|byte| *byte != b'_').any(|b| b.is_ascii_uppercase());
    let may_be_cut = name.len() > LONGEST_WHOLE_NAME || (name.len() <= SHORTEST_CUT && !is_certain);
    match is_identifier(rest) {
        true if !may_be_cut && (is_certain || has_capitals) => Some(UnitName::Exact(rest)),
        is_plain if is_certain || (has_capitals && (is_plain || name.len() == SHORTEST_CUT)) => {
            Some(UnitName::Unknown(name))
        }
        _ => None,
    }
}

/// A block for a process's full name outranks one for its own. So each process that a step's selector
/// may catch is given back whatever that step sets.
fn with_namesakes<'s>(steps: &'s [Step]) -> Vec<Step<'s>> {
    let mut all = steps.to_vec();
    for step in steps {
        for other in &step.bounds.namesakes {
            let known = all.iter().position(|known| known.unit == Some(&other.unit));
            let at = known.unwrap_or_else(|| {
                all.push(unchanged(other, step));
                all.len() - 1
            });
            let (theirs, set) = (&mut all[at].edit, &step.edit);
            theirs.cores = theirs.cores.or(set.cores.and(other.cores));
            theirs.memory = theirs.memory.or(set.memory.and(other.memory));
            theirs.time_limit = theirs.time_limit.or(set.time_limit.and(other.time_limit));
        }
    }
    all
}

/// Its first attempt asks for what it had. Later ones grow as the pipeline's own may, within the
/// limits of the step that catches it.
fn unchanged<'s>(other: &'s Namesake, caught_by: &Step<'s>) -> Step<'s> {
    Step {
        unit: Some(&other.unit),
        job_name: "",
        request: caught_by.request,
        edit: Edit { cores: other.cores, ..Edit::default() },
        bounds: StepBounds {
            longest_time_limit: caught_by
                .bounds
                .longest_time_limit
                .map(|most| most.max(other.time_limit.unwrap_or(most))),
            most_memory: caught_by
                .bounds
                .most_memory
                .map(|most| most.max(other.memory.unwrap_or(most))),
            namesakes: Vec::new(),
        },
        is_retried: false,
        note: None,
    }
}

/// The same, with all that it had spelled out.
pub(super) fn restated<'s>(other: &'s Namesake, caught_by: &Step<'s>) -> Step<'s> {
    let mut step = unchanged(other, caught_by);
    (step.edit.memory, step.edit.time_limit) = (other.memory, other.time_limit);
    step
}

/// The job's name does not show which `_` was a `:`.
pub(super) fn selector(unit: &str) -> String {
    unit.replace('_', "[:_]")
}

fn block(step: &Step) -> Vec<String> {
    let selector = selector(step.identifier().unwrap_or_default());
    let mut lines = Vec::from_iter(step.note.iter().map(|note| format!("// {note}")));
    lines.push(format!("withName: '{selector}' {{"));
    lines.extend(directives(step).iter().map(|(name, value)| format!("    {name} = {value}")));
    lines.push("}".into());
    lines
}

/// Nextflow passes `memory` to a site's own resource as it is, even one that counts for each core.
pub(super) fn is_by_the_core(step: &Step) -> bool {
    let asked = &step.request.memory_request;
    asked.per == Some(Per::Core) && !asked.name.is_empty()
}

/// Memory and time grow with the attempt, as in most pipelines. Without retries that changes nothing.
pub(super) fn directives(step: &Step) -> Vec<(&'static str, String)> {
    let by_the_core = is_by_the_core(step);
    let on_retry = step.memory_by_retry(by_the_core);
    let memory = step.memory_by_attempt(by_the_core).map(|first| match on_retry {
        Some(later) => {
            let later = grown(later, "(task.attempt - 1)", size);
            format!("{{ task.attempt == 1 ? {} : {later} }}", size(first.first()))
        }
        None => by_attempt(first, size),
    });
    let time = step.minutes_by_attempt().map(|time| by_attempt(time, duration));

    let mut all = Vec::from_iter(step.edit.cores.map(|cores| ("cpus", cores.to_string())));
    all.extend(memory.map(|memory| ("memory", memory)));
    all.extend(time.map(|time| ("time", time)));
    if on_retry.is_some() {
        all.extend([("errorStrategy", "'retry'".into()), ("maxRetries", RETRIES.to_string())]);
    }
    all
}

fn by_attempt(growth: Growth, spell: fn(u64) -> String) -> String {
    let figure = grown(growth, "task.attempt", spell);
    if matches!(growth, Growth::Fixed(_)) { figure } else { format!("{{ {figure} }}") }
}

/// Not capped by `resourceLimits`, which would replace the limits that the pipeline has.
fn grown(growth: Growth, times: &str, spell: fn(u64) -> String) -> String {
    let first = spell(growth.first());
    match growth {
        Growth::Fixed(_) => first,
        Growth::Free(_) => format!("{first} * {times}"),
        Growth::Capped { most, .. } => format!("[{first} * {times}, {}].min()", spell(most)),
    }
}

fn size(mib: u64) -> String {
    let (amount, unit) = sized(Bytes(mib.saturating_mul(Bytes::MIB.0)), ["MB", "GB"]);
    format!("{amount}.{unit}")
}

fn duration(minutes: u64) -> String {
    match minutes % 60 {
        0 => format!("{}.h", minutes / 60),
        _ => format!("{minutes}.min"),
    }
}
