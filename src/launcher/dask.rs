//! dask-jobqueue. The unit is the pool, whose workers are named `dask-worker`.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Step, sized};
use crate::model::Job;

pub struct Dask;

impl Launcher for Dask {
    fn name(&self) -> &'static str {
        "dask"
    }

    fn role(&self) -> Role {
        Role::Worker
    }

    fn title(&self) -> &'static str {
        "Dask"
    }

    /// A pool has no name of its own, so only its request tells it from another.
    #[inline]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        (job.name == "dask-worker" && is_a_temporary_script(job.submit_line))
            .then_some(UnitName::Unknown(""))
    }

    fn can_set(&self, step: &Step) -> bool {
        step.is_simple() && !arguments(step).is_empty()
    }

    fn setting(&self, steps: &[Step]) -> Vec<String> {
        steps.iter().map(|step| arguments(step).join(", ")).collect()
    }
}

/// Also true where the records show no script.
fn is_a_temporary_script(submit_line: &str) -> bool {
    let script = submit_line.rsplit([' ', '/']).next().unwrap_or_default();
    script.is_empty() || script.starts_with("tmp")
}

fn arguments(step: &Step) -> Vec<String> {
    // To Dask a GB is decimal.
    let memory = step.edit.memory.map(|memory| sized(memory, ["MiB", "GiB"]));
    let all = [
        step.edit.cores.map(|cores| format!("cores={cores}")),
        memory.map(|(amount, unit)| format!("memory=\"{amount}{unit}\"")),
        step.minutes().map(|time| format!("walltime=\"{:02}:{:02}:00\"", time / 60, time % 60)),
    ];
    all.into_iter().flatten().collect()
}
