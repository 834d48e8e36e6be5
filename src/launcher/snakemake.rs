//! Snakemake. The unit is the rule, which each of its executors records in a different place.

use super::interface::{Launcher, Role, UnitName};
use super::step::{Growth, RETRIES, Step, is_identifier};
use crate::model::{Bytes, Job, Per};
use crate::scheduler::script_file;

pub struct Snakemake;

const UUID_LENGTH: usize = 36;
/// The members of a group run side by side, so a group holds the sum of their requests.
const MOST_CORES_OF_A_GROUP: u32 = 16;
const MOST_MEMORY_OF_A_GROUP: Bytes = Bytes(32 << 30);
const SMALLEST_GROUP: u32 = 4;
/// Without quotes, a profile does not read these as text.
const WORDS_OF_YAML: [&str; 7] = ["true", "false", "yes", "no", "on", "off", "null"];

impl Launcher for Snakemake {
    fn name(&self) -> &'static str {
        "snakemake"
    }

    fn role(&self) -> Role {
        Role::Task
    }

    fn title(&self) -> &'static str {
        "Snakemake"
    }

    #[inline(always)]
    fn recognise<'j>(&self, job: &'j Job) -> Option<UnitName<'j>> {
        let script = own_script(job);
        let by_script = script.and_then(|file| by_script_name(file.strip_prefix("snakejob.")?));
        // A profile can rename the script as well as the job.
        by_script.or_else(|| by_name(job)).or_else(|| script.map(|_| UnitName::Unknown(&job.name)))
    }

    fn shares_a_setting(&self) -> bool {
        true
    }

    /// The Slurm plugin's command line has the Snakefile.
    fn pipeline_of<'j>(&self, job: &'j Job, _: &'j str) -> &'j str {
        let rest = job.submit_line.split_once(" --snakefile ").map_or("", |(_, rest)| rest);
        rest.split(" --").next().unwrap_or_default().trim_matches([' ', '\'', '"'])
    }

    fn can_set(&self, step: &Step) -> bool {
        step.identifier().is_some() && step.is_simple() && !entries(step).is_empty()
    }

    fn can_retry(&self, step: &Step) -> bool {
        reads_expressions(step)
    }

    /// To be merged into a profile's `config.yaml`, since a key that comes twice replaces the first.
    fn setting(&self, steps: &[Step]) -> Vec<String> {
        let all: Vec<_> = steps.iter().flat_map(entries).collect();
        let needs_retries = steps.iter().any(|step| step.edit.memory_on_retry.is_some());
        let mut lines = Vec::from_iter(needs_retries.then(|| format!("retries: {RETRIES}")));
        for key in ["set-threads", "set-resources", "groups", "group-components"] {
            let own: Vec<_> = all.iter().filter(|(of, _)| *of == key).collect();
            lines.extend(own.first().map(|_| format!("{key}:")));
            lines.extend(own.iter().map(|(_, line)| format!("  {line}")));
        }
        lines
    }
}

/// The name of the script that was submitted, if Snakemake wrote it: `.snakemake/tmp.ID/NAME`.
#[inline(always)]
fn own_script<'j>(job: &'j Job) -> Option<&'j str> {
    let (folder, file) = job.submit_line.rsplit_once('/')?;
    let (above, temporary) = folder.rsplit_once('/')?;
    let is_its_own = above.ends_with(".snakemake") && temporary.starts_with("tmp.");
    // The line has lost its quotes, so a word of a job's name can seem to be the script.
    let is_an_argument =
        || script_file(job).is_some_and(|script| script != file && script.ends_with(".sh"));
    (is_its_own && !is_an_argument()).then_some(file)
}

#[inline(always)]
fn by_name<'j>(job: &'j Job) -> Option<UnitName<'j>> {
    if let Some(rest) = job.name.strip_prefix("snakejob.") {
        return by_script_name(rest);
    }
    if let Some(rest) = job.name.strip_prefix("Snakemake_") {
        return by_long_name(rest);
    }
    if ends_with_a_uuid(&job.name) || job.submit_line.contains(" --executor slurm-jobstep") {
        return by_comment(job);
    }
    let rest = job.name.strip_prefix("smk-")?;
    if job.submit_line.is_empty() { by_customary_name(rest) } else { None }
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
    let Some((rule, after)) = rest.split_once('.') else { return Some(UnitName::Unknown(rest)) };
    let id = after.split('.').next()?;
    if !after.starts_with('.') && id.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(UnitName::Exact(rule));
    }
    // A group has a UUID for its number, after dots if its name is long. With neither, it is
    // someone's own script.
    let is_a_group = id.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_a_group.then_some(UnitName::Unknown(rule))
}

/// `smk-RULE-WILDCARD=VALUE`, as many profiles have it. With no wildcards it ends in the dash.
fn by_customary_name(rest: &str) -> Option<UnitName<'_>> {
    let (rule, wildcards) = rest.split_once('-')?;
    let are_wildcards = wildcards.is_empty()
        || wildcards.split_once('=').is_some_and(|(name, _)| is_identifier(name));
    (is_identifier(rule) && are_wildcards).then_some(UnitName::Exact(rule))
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

pub(super) fn as_a_key(name: &str) -> String {
    let needs_quotes = WORDS_OF_YAML.iter().any(|word| word.eq_ignore_ascii_case(name));
    if needs_quotes { format!("'{name}'") } else { name.to_owned() }
}

/// Its lines in a profile, each with the key that it stands under.
fn entries(step: &Step) -> Vec<(&'static str, String)> {
    let name = step.identifier().unwrap_or_default();
    let rule = as_a_key(name);
    let mut entries = Vec::new();
    entries.extend(step.edit.cores.map(|cores| ("set-threads", format!("{rule}: {cores}"))));

    let resources = resources(step);
    if !resources.is_empty() {
        entries.push(("set-resources", format!("{rule}:")));
        let lines = resources.iter().map(|(name, figure)| format!("  {name}: {figure}"));
        entries.extend(lines.map(|line| ("set-resources", line)));
    }
    if let Some(members) = group_size(step) {
        entries.push(("groups", format!("{rule}: {name}_group")));
        entries.push(("group-components", format!("{name}_group: {members}")));
    }

    if let Some(((_, first), note)) = entries.first_mut().zip(step.note.as_ref()) {
        *first += &format!("  # {note}");
    }
    entries
}

/// Only executor plugins name jobs so. A release from before those takes an expression for text.
fn reads_expressions(step: &Step) -> bool {
    ends_with_a_uuid(step.job_name) || step.job_name.starts_with("Snakemake_")
}

fn grown(growth: Growth, times: &str) -> String {
    match growth {
        Growth::Fixed(first) => first.to_string(),
        Growth::Free(first) => format!("{times} * {first}"),
        Growth::Capped { first, most } => format!("min({times} * {first}, {most})"),
    }
}

pub(super) fn resources(step: &Step) -> Vec<(&'static str, String)> {
    let grows = step.is_retried && reads_expressions(step);
    let by_attempt = |it: Growth| if grows { grown(it, "attempt") } else { it.first().to_string() };

    // Where a rule has `mem_mb_per_cpu`, its `mem_mb` is ignored.
    let asked = &step.request.memory_request;
    let by_the_core = asked.per == Some(Per::Core) && asked.was_typed;
    let memory_name = if by_the_core { "mem_mb_per_cpu" } else { "mem_mb" };
    let memory = step.memory_by_attempt(by_the_core).map(|first| {
        let figure = match step.memory_by_retry(by_the_core) {
            Some(later) => {
                format!("{} if attempt == 1 else {}", first.first(), grown(later, "(attempt - 1)"))
            }
            None => by_attempt(first),
        };
        (memory_name, figure)
    });
    let time = step.minutes_by_attempt().map(|time| ("runtime", by_attempt(time)));
    memory.into_iter().chain(time).collect()
}

pub(super) fn group_size(step: &Step) -> Option<u32> {
    let (wanted, after) = (step.edit.bundle.as_ref()?.tasks_a_job, step.after());
    let by_memory = MOST_MEMORY_OF_A_GROUP.0 / after.memory.map_or(1, |memory| memory.0.max(1));
    let most = u64::from(MOST_CORES_OF_A_GROUP / after.cores.max(1)).min(by_memory) as u32;
    Some(wanted.min(most)).filter(|members| *members >= SMALLEST_GROUP && !after.is_a_gpu_job())
}
