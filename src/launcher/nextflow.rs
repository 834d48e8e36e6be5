//! Nextflow. The unit is the process, and its jobs are named `nf-PROCESS_(TAG)`.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Step, is_identifier, sized};
use crate::model::{Bytes, Job, Per};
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

    fn words(&self) -> &'static str {
        include_str!("../../templates/launchers/nextflow.toml")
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

    /// A selector is tried on a process's own name, as well as on its full one.
    fn also_selects(&self, unit: &str, other: &str) -> bool {
        other.strip_suffix(unit).is_some_and(|workflow| workflow.ends_with('_'))
    }

    fn can_set(&self, step: &Step) -> bool {
        let edit = &step.edit;
        let has_figures =
            edit.cores.is_some() || edit.memory.is_some() || edit.time_limit.is_some();
        step.identifier().is_some() && step.is_simple() && has_figures
    }

    fn setting(&self, steps: &[Step]) -> Vec<String> {
        let mut lines = vec!["process {".to_owned()];
        for step in steps {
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

/// Memory and time grow with the attempt, as in most pipelines. Without retries that changes nothing.
fn block(step: &Step) -> Vec<String> {
    // The job's name does not show which `_` was a `:`.
    let selector = step.identifier().unwrap_or_default().replace('_', "[:_]");
    let mut lines = Vec::from_iter(step.note.iter().map(|note| format!("// {note}")));
    lines.push(format!("withName: '{selector}' {{"));

    lines.extend(step.edit.cores.map(|cores| format!("    cpus = {cores}")));
    if let Some(memory) = memory(step) {
        let (amount, unit) = sized(memory, ["MB", "GB"]);
        lines.push(format!("    memory = {{ {amount}.{unit} * task.attempt }}"));
    }
    if let Some(minutes) = step.minutes() {
        let time = match minutes % 60 {
            0 => format!("{}.h", minutes / 60),
            _ => format!("{minutes}.min"),
        };
        lines.push(format!("    time = {{ {time} * task.attempt }}"));
    }
    lines.push("}".into());
    lines
}

/// Nextflow passes `memory` to a site's own resource as it is, even one that counts for each core.
fn memory(step: &Step) -> Option<Bytes> {
    let (total, after) = (step.edit.memory?, step.after());
    let asked = &after.memory_request;
    let is_multiplied = asked.per == Some(Per::Core) && !asked.name.is_empty();
    if is_multiplied { after.written_memory() } else { Some(total) }
}
