//! submitit, which makes a job of each call of a Python function. The unit is the job's name.

use std::fmt::Display;

use super::interface::{Launcher, Role, UnitName};
use super::step::{Step, mib};
use crate::model::{Job, Per};

pub struct Submitit;

impl Launcher for Submitit {
    fn name(&self) -> &'static str {
        "submitit"
    }

    fn role(&self) -> Role {
        Role::Call
    }

    fn title(&self) -> &'static str {
        "submitit"
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        let is_its_own = match job.submit_line {
            "" => job.name == "submitit",
            line => line.ends_with(".sh") && is_its_file(line),
        };
        is_its_own.then(|| UnitName::Chosen(&job.name))
    }

    fn can_set(&self, step: &Step) -> bool {
        let (edit, per) = (&step.edit, step.request.memory_request.per);
        let is_by_the_node = edit.memory.is_none() || matches!(per, None | Some(Per::Node));
        edit.gpu_model.is_none()
            && edit.resource.is_none()
            && is_by_the_node
            && !arguments(step, Executor::Auto).is_empty()
    }

    fn setting(&self, steps: &[Step]) -> Vec<String> {
        steps.iter().flat_map(calls).collect()
    }
}

/// Each raises an error on some of the other's keywords, and the records do not show which was used.
#[derive(Clone, Copy)]
enum Executor {
    Auto,
    Slurm,
}

fn calls(step: &Step) -> Vec<String> {
    let [auto, slurm] = [Executor::Auto, Executor::Slurm].map(|executor| {
        format!("executor.update_parameters({})", arguments(step, executor).join(", "))
    });
    if auto == slurm {
        return vec![auto];
    }
    vec![
        // The script may not have imported `submitit` by that name.
        "if type(executor).__name__ == \"SlurmExecutor\":".into(),
        format!("    {slurm}"),
        "else:".into(),
        format!("    {auto}"),
    ]
}

/// `.submission_file_HEX.sh`.
fn is_its_file(line: &str) -> bool {
    let file = line.rsplit([' ', '/']).next().unwrap_or(line);
    file.trim_start_matches('.').starts_with("submission_file_")
}

fn arguments(step: &Step, executor: Executor) -> Vec<String> {
    let (edit, after) = (&step.edit, step.after());
    let nodes = after.node_count();
    let mut arguments = Vec::new();
    let mut give = |applies: bool, name: &str, value: &dyn Display| {
        arguments.extend(applies.then(|| format!("{name}={value}")));
    };
    let (tasks_name, time_name) = match executor {
        Executor::Auto => ("tasks_per_node", "timeout_min"),
        Executor::Slurm => ("ntasks_per_node", "time"),
    };

    let respreads = edit.nodes.is_some() || edit.ranks.is_some();
    let tasks = after.rank_count().div_ceil(nodes);
    give(edit.nodes.is_some(), "nodes", &nodes);
    give(respreads, tasks_name, &tasks);
    give(edit.reshapes(), "cpus_per_task", &(after.cores / (tasks * nodes)).max(1));

    let regroups_gpus = edit.gpus.is_some() || (edit.nodes.is_some() && after.gpu_count() > 0);
    give(regroups_gpus, "gpus_per_node", &after.gpu_count().div_ceil(nodes));
    let gib_a_node = edit.memory.map_or(0, |total| mib(total).div_ceil(1024 * u64::from(nodes)));
    match executor {
        Executor::Auto => give(edit.memory.is_some(), "mem_gb", &gib_a_node),
        Executor::Slurm => give(edit.memory.is_some(), "mem", &format!("\"{gib_a_node}G\"")),
    }
    give(edit.time_limit.is_some(), time_name, &step.minutes().unwrap_or(0));
    arguments
}
