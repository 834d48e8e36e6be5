//! Brings a Snakemake profile up to date.

use anyhow::{Result, ensure};

use super::figure::{Figure, amount, between, times_attempt};
use super::outcome::{Caution, Hindrance, Updated, Why};
use super::profile_keys::{get, set};
use super::source::{Source, without_blanks};
use super::yaml::Node;
use crate::launcher::snakemake;
use crate::launcher::step::{RETRIES, Step, mib};

const THREADS: &str = "set-threads";
const RESOURCES: &str = "set-resources";
const GROUPS: &str = "groups";
const COMPONENTS: &str = "group-components";
/// A workflow's own `config.yaml` has none of these.
const KEYS_OF_A_PROFILE: &str = "executor jobs cluster cluster-generic-submit-cmd slurm drmaa \
    set-threads set-resources default-resources group-components retries restart-times \
    latency-wait use-conda use-singularity software-deployment-method printshellcmds keep-going \
    rerun-incomplete";
/// Other ways to ask for each resource. Which one counts is up to the executor.
const RIVALS: [(&str, &[&str]); 2] = [
    ("mem_mb", &["mem_mb_per_cpu", "mem", "mem_mib", "mem_gb"]),
    ("runtime", &["time", "time_min", "walltime"]),
];

/// `is_in_place` says that it is where profiles are kept.
pub fn check(source: &Source, is_in_place: bool) -> Result<()> {
    let root = Node::of(source)?;
    let has_a_key = KEYS_OF_A_PROFILE.split(' ').any(|key| root.get(key).is_some());
    ensure!(
        has_a_key || is_in_place || root.entries().is_empty(),
        "it does not look like a Snakemake profile, as it has no key such as executor, jobs or \
         set-threads. Give the profile's config.yaml, and not the workflow's"
    );
    Ok(())
}

pub fn names(source: &Source, rule: &str) -> bool {
    let Ok(root) = Node::of(source) else { return false };
    let keys = [THREADS, RESOURCES, GROUPS].into_iter().filter_map(|key| root.get(key));
    let is_between_words = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    keys.flat_map(|entry| source.text[entry.value.span.clone()].split(is_between_words))
        .any(|word| word == rule)
}

pub fn update(original: &Source, steps: &[Step]) -> Result<Updated> {
    let (root, mut source) = (Node::of(original)?, original.clone());
    let mut updated = Updated::default();
    for step in steps {
        let name = step.identifier().unwrap_or_default();
        let rule = Rule { source: original, root: &root, name, step };
        let before = source.text.clone();
        match rule.hindrance()? {
            Some(hindrance) => updated.leave(name, hindrance),
            None => rule.update(&mut source, &mut updated)?,
        }
        if source.text != before {
            updated.changed.push(name.to_owned());
        }
    }
    let now = Node::of(&source)?;
    for key in [THREADS, RESOURCES, GROUPS, COMPONENTS] {
        if root.get(key).is_none() && now.get(key).is_some() {
            updated.cautions.push(Caution::NewKey(key));
        }
    }
    Ok(Updated { bytes: source.bytes(), ..updated })
}

/// What a profile says of one rule, and what we advise.
struct Rule<'p> {
    source: &'p Source,
    root: &'p Node,
    name: &'p str,
    step: &'p Step<'p>,
}

impl Rule<'_> {
    fn path(&self, setting: &'static str) -> Vec<&str> {
        match setting {
            THREADS | GROUPS => vec![setting, self.name],
            resource => vec![RESOURCES, self.name, resource],
        }
    }

    fn own(&self, setting: &'static str) -> Result<Option<String>> {
        get(self.source, self.root, &self.path(setting))
    }

    /// Only the text is searched, since `default-resources` may be written in any way at all.
    fn has_a_default(&self, resource: &str) -> bool {
        let Some(defaults) = self.root.get("default-resources") else { return false };
        let mut lines = self.source.text[defaults.value.span.clone()].lines();
        lines.any(|line| line.split('#').next().is_some_and(|code| code.contains(resource)))
    }

    fn settings(&self) -> Result<Vec<(&'static str, String)>> {
        let mut all = Vec::new();
        if let Some(cores) = self.step.edit.cores {
            all.push((THREADS, cores.to_string()));
            // It outranks the threads, unless it follows them.
            let own = self.own("cpus_per_task")?;
            if own.map_or(self.has_a_default("cpus_per_task"), |own| own != "threads") {
                all.push(("cpus_per_task", cores.to_string()));
            }
        }
        all.extend(snakemake::resources(self.step));
        Ok(all)
    }

    fn figure(&self, setting: &str, ours: &str) -> Option<Figure> {
        let request = self.step.request;
        let (held, is_a_limit) = match setting {
            "mem_mb" => (request.memory.map(mib), true),
            "mem_mb_per_cpu" => (request.written_memory().map(mib), true),
            "runtime" => (request.time_limit.map(|limit| limit.0.div_ceil(60).into()), true),
            _ => (Some(request.cores.into()), false),
        };
        Some(Figure { wanted: first_attempt(ours)?, held, is_a_limit })
    }

    fn reason_to_keep(&self, setting: &'static str, ours: &str) -> Result<Option<Why>> {
        let Some(written) = self.own(setting)?.filter(|it| !it.is_empty()) else { return Ok(None) };
        Ok(match first_attempt(&written).zip(self.figure(setting, ours)) {
            Some((written, figure)) => figure.reason_to_keep(written),
            None => Some(Why::Unreadable),
        })
    }

    /// Its figures are safe only together, so one that cannot be set holds back the others.
    fn hindrance(&self) -> Result<Option<Hindrance>> {
        let settings = self.settings()?;
        let sets = |name: &str| settings.iter().any(|(setting, _)| *setting == name);
        for (setting, ours) in &settings {
            let why = self.reason_to_keep(setting, ours)?;
            let is_of_cores = [THREADS, "cpus_per_task"].contains(setting);
            if let Some(why) = why
                && (why == Why::Unreadable || (is_of_cores && sets("mem_mb_per_cpu")))
            {
                return Ok(Some((setting, why)));
            }
        }
        for (resource, rivals) in RIVALS {
            for &name in rivals.iter().chain([&resource]).filter(|name| !sets(name)) {
                let own = self.own(name)?;
                let by_default = name == "mem_mb_per_cpu" && self.has_a_default(name);
                if sets(resource) && (own.is_some() || by_default) {
                    return Ok(Some((name, Why::Outranked)));
                }
                if sets(THREADS) && own.is_some_and(|own| own.contains("threads")) {
                    return Ok(Some((name, Why::Unreadable)));
                }
            }
        }
        let (key, retries) = self.retries()?;
        let is_in_the_way = self.step.edit.memory_on_retry.is_some() && retries.is_none();
        Ok(is_in_the_way.then_some((key, Why::Unreadable)))
    }

    /// The key that it has, and the figure if that can be read.
    fn retries(&self) -> Result<(&'static str, Option<u64>)> {
        let mut keys = self.root.entries().iter().rev().map(|entry| entry.key.as_str());
        let last = keys.find(|key| ["retries", "restart-times"].contains(key));
        let key = if last == Some("restart-times") { "restart-times" } else { "retries" };
        let written = get(self.source, self.root, &[key])?.filter(|it| !it.is_empty());
        Ok((key, written.map_or(Some(0), |it| amount(&it))))
    }

    fn update(&self, source: &mut Source, updated: &mut Updated) -> Result<()> {
        for (setting, ours) in self.settings()? {
            if let Some(why) = self.reason_to_keep(setting, &ours)? {
                updated.leave(self.name, (setting, why));
                continue;
            }
            set(source, &self.path(setting), &ours)?;
            let (key, retries) = self.retries()?;
            let is_tight = setting.starts_with("mem") && self.step.edit.memory_on_retry.is_some();
            if is_tight && retries < Some(RETRIES.into()) {
                set(source, &[key], &RETRIES.to_string())?;
            }
        }

        let Some(members) = snakemake::group_size(self.step) else { return Ok(()) };
        let group = format!("{}_group", self.name);
        if self.own(GROUPS)?.is_some_and(|own| own != group) {
            updated.leave(self.name, (GROUPS, Why::Outranked));
            return Ok(());
        }
        set(source, &self.path(GROUPS), &group)?;
        set(source, &[COMPONENTS, &group], &members.to_string())
    }
}

/// Reads plain figures, and the expressions that we write.
fn first_attempt(value: &str) -> Option<u64> {
    let value = without_blanks(value);
    if let Some((first, _)) = value.split_once("ifattempt==1else") {
        return amount(first);
    }
    match between(&value, "min(", ")").and_then(|pair| pair.split_once(',')) {
        Some((grown, most)) => Some(times_attempt(grown, "attempt")?.min(amount(most)?)),
        None => times_attempt(&value, "attempt"),
    }
}
