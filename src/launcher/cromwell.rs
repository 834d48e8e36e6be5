//! Cromwell. The unit is the call, and its jobs are named `cromwell_WORKFLOW_CALL`.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Step, sized};
use crate::model::Job;

pub struct Cromwell;

/// How much of the workflow's id a name has.
const ID_LENGTH: usize = 8;
/// What is left of the id where a name is cut at 15 characters.
const CUT_ID_LENGTH: usize = 6;

impl Launcher for Cromwell {
    fn name(&self) -> &'static str {
        "cromwell"
    }

    fn role(&self) -> Role {
        Role::Task
    }

    fn title(&self) -> &'static str {
        "Cromwell"
    }

    #[inline]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        let rest = job.name.strip_prefix("cromwell_")?;
        let (id, call) = rest.split_once('_').unwrap_or((rest, ""));
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(())?;
        match (id.len(), call) {
            (CUT_ID_LENGTH, "") => Some(UnitName::Unknown("")),
            (ID_LENGTH, call) if !call.is_empty() => Some(UnitName::Exact(call)),
            _ => None,
        }
    }

    fn can_set(&self, step: &Step) -> bool {
        step.unit.is_some() && step.is_simple() && !attributes(step).is_empty()
    }

    fn setting(&self, steps: &[Step]) -> Vec<String> {
        let inside = steps.iter().flat_map(attributes).map(|line| format!("    {line}"));
        ["runtime {".to_owned()].into_iter().chain(inside).chain(["}".to_owned()]).collect()
    }
}

fn attributes(step: &Step) -> Vec<String> {
    let memory = step.edit.memory.map(|memory| sized(memory, ["MiB", "GiB"]));
    let all = [
        step.edit.cores.map(|cores| format!("cpu: {cores}")),
        memory.map(|(amount, unit)| format!("memory: \"{amount} {unit}\"")),
        step.minutes().map(|minutes| format!("runtime_minutes: {minutes}")),
    ];
    all.into_iter().flatten().collect()
}
