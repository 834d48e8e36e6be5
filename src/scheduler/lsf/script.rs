//! `#BSUB` lines in a user's own script.

use super::{requirement, write};
use crate::input::fields::place;
use crate::model::{Bytes, Edit, Per, Request, Seconds};
use crate::scheduler::lines::{Hint, Lines};
use crate::scheduler::script::header::{Grammar, Header, Item, Typed};
use crate::scheduler::script::syntax::{Stated, Syntax};

pub const SYNTAX: Syntax = Syntax {
    grammar: Grammar { prefix: "#BSUB", reads_past_commands: false, items },
    name: "-J",
    script_name,
    stated,
    lines,
};

fn items<'s>(option: &Typed<'s>) -> Vec<Item<'s>> {
    // Most options have several letters, so only a figure or a quote can be an attached value.
    let is_all_letters = option.name.bytes().skip(1).all(|byte| byte.is_ascii_alphabetic());
    let (name, value) = if is_all_letters { (option.name, option.value()) } else { option.short() };
    match name {
        "-R" => keyed_sections(value)
            .map(|(key, inside)| option.item(format!("-R {key}"), inside))
            .collect(),
        _ => vec![option.item(name, value)],
    }
}

/// There may be several `rusage` sections, so that with the memory has a key of its own.
fn keyed_sections(text: &str) -> impl Iterator<Item = (&str, &str)> {
    requirement::sections(text).map(|(name, inside)| match name.trim_ascii() {
        "rusage" if amount_of("mem", inside).is_none() => ("rusage-other", inside),
        name => (name, inside),
    })
}

/// The `4G` of `mem=4G:tmp=1G`.
fn amount_of<'s>(name: &str, items: &'s str) -> Option<&'s str> {
    let mut pairs = items.split([':', ',']).filter_map(|item| item.split_once('='));
    pairs.find(|(known, _)| known.trim_ascii() == name).map(|(_, amount)| amount.trim_ascii())
}

fn reserved<'s>(header: &Header<'s>) -> Option<&'s str> {
    amount_of("mem", header.get("-R rusage")?)?.split('/').next()
}

fn stated(header: &Header, request: &Request) -> Option<Stated> {
    let asked = &request.memory_request;
    let unit = asked.unit.unwrap_or(Bytes::MIB);
    let memory = reserved(header).and_then(|amount| Bytes::parse(amount, unit));
    let tasks = if header.has("-n") { header.count("-n") } else { Some(1) };
    let affinity = header.get("-R affinity").map(|inside| format!("affinity[{inside}]"));
    let threads = affinity.as_deref().and_then(requirement::cores_of_a_task);
    Some(Stated {
        cores: tasks.map(|tasks| tasks.saturating_mul(threads.unwrap_or(1))),
        ranks: threads.and(tasks),
        memory: memory.map(|written| (written, asked.per.unwrap_or(Per::Node))),
        time_limit: header.get("-W").and_then(time_limit),
        ..Stated::default()
    })
}

/// `[H:]M`.
fn time_limit(text: &str) -> Option<Seconds> {
    let (hours, minutes) = text.split_once(':').unwrap_or(("0", text));
    let [hours, minutes] = [hours, minutes].map(|part| part.parse::<u32>().ok().map(f64::from));
    Seconds::checked(hours? * 3600.0 + minutes? * 60.0)
}

fn lines(header: &Header, request: &Request, edit: &Edit) -> Lines {
    let mut lines = write::with_a_line_for_each_section(request, edit, "");
    let mut limit = None;
    for option in &mut lines.options {
        let between = |start: &str, end| option.strip_prefix(start)?.strip_suffix(end);
        if let Some(ours) = between("-R \"rusage[", "]\"") {
            limit =
                amount_of("mem", ours).and_then(|ours| ours.split('/').next()).map(str::to_owned);
            let key = if limit.is_some() { "-R rusage" } else { "-R rusage-other" };
            *option = format!("-R \"rusage[{}]\"", merged(header.get(key), ours));
        } else if let Some(ours) = between("-gpu \"", "\"") {
            *option = format!("-gpu \"{}\"", merged(header.get("-gpu"), ours));
        }
    }

    // A limit that equals the reservation goes on doing so.
    if let Some(limit) = limit.filter(|_| header.has("-M") && header.get("-M") == reserved(header))
    {
        lines.set(format!("-M {limit}"));
        lines.hints.clear();
    }
    lines.hints.retain(|hint| *hint != Hint::RaiseMemoryLimit || header.has("-M"));
    if requirement::allows_only_one(request) {
        keep_to_one_requirement(header, &mut lines);
    }
    lines
}

/// A section that the script's own `-R` lacks would need a second one. The job did without it.
fn keep_to_one_requirement(header: &Header, lines: &mut Lines) {
    if header.items.iter().any(|item| item.key.starts_with("-R ")) {
        let is_there = |sections: &str| {
            keyed_sections(sections).all(|(key, _)| header.has(&format!("-R {key}")))
        };
        lines.options.retain(|option| option.strip_prefix("-R \"").is_none_or(is_there));
    }
    write::join_requirements(lines);
}

/// The user's `name=value` items, with ours in place of those of the same name.
fn merged(theirs: Option<&str>, ours: &str) -> String {
    let mut merged = theirs.filter(|items| items.contains('=')).unwrap_or_default().to_owned();
    for (name, amount) in ours.split(':').filter_map(|item| item.split_once('=')) {
        match amount_of(name, &merged).map(|old| place(&merged, old)) {
            Some(old) => merged.replace_range(old, amount),
            None => {
                merged += &format!("{}{name}={amount}", if merged.is_empty() { "" } else { ":" })
            }
        }
    }
    merged
}

/// An array has its indices in its name, and a job with no name is called after its whole command.
fn script_name(name: &str, _: Option<u32>) -> &str {
    let program = name.split(['[', ' ']).next().unwrap_or(name);
    program.rsplit('/').next().unwrap_or(program)
}
