//! Snakemake. The unit is the rule, which each of its executors records in a different place.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Step, mib};
use crate::model::{Bytes, Job, Per};

pub struct Snakemake;

const UUID_LENGTH: usize = 36;
/// The members of a group run side by side, so a group holds the sum of their requests.
const MOST_CORES_OF_A_GROUP: u32 = 16;
const MOST_MEMORY_OF_A_GROUP: Bytes = Bytes(32 << 30);
const SMALLEST_GROUP: u32 = 4;

impl Launcher for Snakemake {
    fn name(&self) -> &'static str {
        "snakemake"
    }

    fn role(&self) -> Role {
        Role::Task
    }

    fn words(&self) -> &'static str {
        include_str!("../../templates/launchers/snakemake.toml")
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        if let Some(rest) = job.name.strip_prefix("snakejob.") {
            return by_script_name(rest);
        }
        if let Some(rest) = job.name.strip_prefix("Snakemake_") {
            return by_long_name(rest);
        }
        if ends_with_a_uuid(&job.name) { by_comment(job) } else { None }
    }

    fn names_show_units(&self) -> bool {
        false
    }

    fn shares_a_setting(&self) -> bool {
        true
    }

    fn can_set(&self, step: &Step) -> bool {
        step.identifier().is_some() && step.is_simple() && !entries(step).is_empty()
    }

    /// As a profile's `config.yaml`.
    fn setting(&self, steps: &[Step]) -> Vec<String> {
        let all: Vec<_> = steps.iter().flat_map(entries).collect();
        let mut lines = Vec::new();
        for key in ["set-threads", "set-resources", "groups", "group-components"] {
            let own: Vec<_> = all.iter().filter(|(of, _)| *of == key).collect();
            lines.extend(own.first().map(|_| format!("{key}:")));
            lines.extend(own.iter().map(|(_, line)| format!("  {line}")));
        }
        lines
    }
}

#[inline]
fn ends_with_a_uuid(name: &str) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    name.as_bytes().last_chunk::<UUID_LENGTH>().is_some_and(|end| end.iter().enumerate().all(fits))
}

/// The generic executor's `snakejob.RULE.N.sh`, which a scheduler may have cut short.
fn by_script_name(rest: &str) -> Option<UnitName<'_>> {
    match rest.split_once('.') {
        // With no number, it is someone's own script.
        Some((_, "sh")) => None,
        Some((rule, _)) => Some(UnitName::Exact(rule)),
        None => Some(UnitName::Unknown(rest)),
    }
}

/// `Snakemake_rule_RULE:WILDCARDS___(UUID)`, where `___` may stand for the colon.
fn by_long_name(rest: &str) -> Option<UnitName<'_>> {
    let (before, _) = rest.split_once("___")?;
    let unit = before.split(':').next()?;
    let group = || unit.strip_prefix("group_").map(UnitName::Unknown);
    unit.strip_prefix("rule_").map(UnitName::Exact).or_else(group)
}

/// `rule_RULE_wildcards_VALUES`, which the command line repeats for sites that store no comments.
fn by_comment<'j>(job: &'j Job) -> Option<UnitName<'j>> {
    let typed = || {
        let (_, rest) = job.submit_line.split_once(" --comment")?;
        rest.trim_start_matches([' ', '=', '\'', '"']).split([' ', '\'', '"']).next()
    };
    let comment = Some(job.comment).filter(|comment| !comment.is_empty()).or_else(typed);
    let Some(rest) = comment.and_then(|comment| comment.strip_prefix("rule_")) else {
        return job.submit_line.contains(" -m snakemake ").then_some(UnitName::Unknown(""));
    };

    let rule = rest.split("_wildcards_").next()?;
    // A group's comment looks like a rule's, and its request is the sum of its members'.
    let is_a_group = job.submit_line.contains(" --local-groupid ");
    Some(if is_a_group { UnitName::Unknown(rule) } else { UnitName::Exact(rule) })
}

/// Its lines in a profile, each with the key that it stands under.
fn entries(step: &Step) -> Vec<(&'static str, String)> {
    let rule = step.identifier().unwrap_or_default();
    let mut entries = Vec::new();
    entries.extend(step.edit.cores.map(|cores| ("set-threads", format!("{rule}: {cores}"))));

    let resources = resources(step);
    if !resources.is_empty() {
        entries.push(("set-resources", format!("{rule}:")));
        entries.extend(resources.iter().map(|line| ("set-resources", format!("  {line}"))));
    }
    if let Some(members) = group_size(step) {
        entries.push(("groups", format!("{rule}: {rule}_group")));
        entries.push(("group-components", format!("{rule}_group: {members}")));
    }

    if let Some(((_, first), note)) = entries.first_mut().zip(step.note.as_ref()) {
        *first += &format!("  # {note}");
    }
    entries
}

fn resources(step: &Step) -> Vec<String> {
    let line = |name: &str, amount: u64| match step.is_retried {
        true => format!("{name}: attempt * {amount}"),
        false => format!("{name}: {amount}"),
    };
    let after = step.after();
    let asked = &after.memory_request;
    // Where a rule has `mem_mb_per_cpu`, its `mem_mb` is ignored.
    let memory = step.edit.memory.map(|total| match after.written_memory() {
        Some(each) if asked.per == Some(Per::Core) && asked.was_typed => {
            line("mem_mb_per_cpu", mib(each))
        }
        _ => line("mem_mb", mib(total)),
    });
    memory
        .into_iter()
        .chain(step.minutes().map(|minutes| line("runtime", minutes.into())))
        .collect()
}

fn group_size(step: &Step) -> Option<u32> {
    let (wanted, after) = (step.edit.bundle.as_ref()?.tasks_a_job, step.after());
    let by_memory = MOST_MEMORY_OF_A_GROUP.0 / after.memory.map_or(1, |memory| memory.0.max(1));
    let most = u64::from(MOST_CORES_OF_A_GROUP / after.cores.max(1)).min(by_memory) as u32;
    Some(wanted.min(most)).filter(|members| *members >= SMALLEST_GROUP && !after.is_a_gpu_job())
}
