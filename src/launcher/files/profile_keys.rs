//! Reads and sets one value of a Snakemake profile, in the style that the file has.
//!
//! A path such as `set-resources`, `trim`, `mem_mb` may be written as nested maps, or as an item
//! `trim:mem_mb=4000` of a list.

use std::ops::Range;

use anyhow::{Result, bail, ensure};

use super::source::{Source, unquoted, without_blanks};
use super::yaml::{Entry, Kind, Node};
use crate::launcher::snakemake::as_a_key;

/// Where a path leads.
enum Spot<'n, 'p> {
    Value {
        node: &'n Node,
        is_flow: bool,
    },
    Item {
        node: &'n Node,
        name: String,
    },
    /// The rest of the path is not under this, which is the value of `owner`.
    Missing {
        under: &'n Node,
        owner: Option<&'n Entry>,
        rest: &'p [&'p str],
        is_flow: bool,
    },
}

fn find<'n, 'p>(text: &str, root: &'n Node, path: &'p [&'p str]) -> Result<Spot<'n, 'p>> {
    let (mut under, mut owner, mut rest, mut is_flow) = (root, None::<&Entry>, path, false);
    while let [key, deeper @ ..] = rest {
        let name = rest.join(":");
        let is_plain = match &under.kind {
            Kind::Empty => true,
            Kind::Map { entries, is_flow: own } => {
                is_flow = *own;
                entries.iter().all(|entry| !entry.key.contains(['<', '?', '&', '*', '!', ':']))
            }
            Kind::List { items, .. } => {
                let has =
                    |item: &Node, it: &str| unquoted(&text[item.span.clone()]).starts_with(it);
                if let Some(node) = items.iter().rfind(|item| has(item, &format!("{name}="))) {
                    return Ok(Spot::Item { node, name });
                }
                let is_a_pair = |item: &Node| text[item.span.clone()].contains('=');
                rest.len() + 1 == path.len()
                    && items.iter().all(|it| matches!(it.kind, Kind::Scalar) && is_a_pair(it))
            }
            Kind::Scalar | Kind::Other => false,
        };
        if !is_plain {
            let place = owner.map_or("it", |owner| &owner.key);
            bail!("{place} is not a plain map or list: it may have an anchor or a template");
        }
        match under.get(key) {
            Some(entry) if deeper.is_empty() => {
                return Ok(Spot::Value { node: &entry.value, is_flow });
            }
            Some(entry) => (under, owner, rest) = (&entry.value, Some(entry), deeper),
            None => break,
        }
    }
    Ok(Spot::Missing { under, owner, rest, is_flow })
}

/// Without quotes. One that is not a scalar comes as it is written.
pub fn get(source: &Source, root: &Node, path: &[&str]) -> Result<Option<String>> {
    let text = |node: &Node| unquoted(&source.text[node.span.clone()]);
    Ok(match find(&source.text, root, path)? {
        Spot::Value { node, .. } => Some(text(node)),
        Spot::Item { node, .. } => text(node).split_once('=').map(|(_, value)| unquoted(value)),
        Spot::Missing { .. } => None,
    }
    .map(str::to_owned))
}

pub fn set(source: &mut Source, path: &[&str], value: &str) -> Result<()> {
    let is_set = |source: &Source, root: &Node| {
        let now = get(source, root, path)?;
        anyhow::Ok(now.is_some_and(|now| without_blanks(&now) == without_blanks(value)))
    };
    let root = Node::of(source)?;
    if is_set(source, &root)? {
        return Ok(());
    }
    match find(&source.text, &root, path)? {
        Spot::Value { node, is_flow } => replace(source, node.span.clone(), value, is_flow),
        Spot::Item { node, name } => {
            replace(source, node.span.clone(), &format!("{name}={value}"), true);
        }
        Spot::Missing { under, owner, rest, is_flow } => match &under.kind {
            Kind::List { items, is_flow } => {
                let item = scalar(&format!("{}={value}", rest.join(":")), true);
                let last = items.last().map(|last| last.span.end);
                if *is_flow {
                    add_to_flow(source, under, last, &item);
                } else {
                    add_to_block(source, under, under.span.start, &[format!("- {item}")]);
                }
            }
            Kind::Map { entries, is_flow: true } => {
                let last = entries.last().map(|last| last.value.span.end);
                add_to_flow(source, under, last, &flow_entry(rest, value));
            }
            Kind::Map { .. } => {
                let lines = block_entry(rest, value, &indent_step(source, &root));
                add_to_block(source, under, under.span.start, &lines);
            }
            _ if is_flow => {
                source.insert(under.span.start, &format!(" {{{}}}", flow_entry(rest, value)));
            }
            _ => {
                let step = indent_step(source, &root);
                let lines = block_entry(rest, value, &step);
                match owner {
                    Some(owner) => {
                        let indent = source.indent_at(owner.start).unwrap_or_default();
                        source.add_lines(owner.start, &format!("{indent}{step}"), &lines);
                    }
                    None => source.add_at_the_end(&lines),
                }
            }
        },
    }
    ensure!(is_set(source, &Node::of(source)?)?, "{} cannot be set in it", path.join(" "));
    Ok(())
}

/// It keeps the quotes that it had.
fn replace(source: &mut Source, old: Range<usize>, new: &str, is_flow: bool) {
    let new = match source.text[old.clone()].chars().next() {
        Some(quote @ ('\'' | '"')) => format!("{quote}{new}{quote}"),
        Some(_) => scalar(new, is_flow),
        None => format!(" {}", scalar(new, is_flow)),
    };
    source.replace(old, &new);
}

fn scalar(value: &str, is_flow: bool) -> String {
    if is_flow && value.contains([' ', ',']) { format!("\"{value}\"") } else { value.to_owned() }
}

fn add_to_flow(source: &mut Source, under: &Node, last_end: Option<usize>, new: &str) {
    match last_end {
        Some(end) => source.insert(end, &format!(", {new}")),
        None => source.insert(under.span.start + 1, new),
    }
}

fn add_to_block(source: &mut Source, under: &Node, first: usize, lines: &[String]) {
    let indent = source.indent_at(first).unwrap_or_default().to_owned();
    source.add_lines(under.span.end, &indent, lines);
}

fn flow_entry(path: &[&str], value: &str) -> String {
    let keys: Vec<_> = path.iter().map(|key| as_a_key(key)).collect();
    format!("{}: {}{}", keys.join(": {"), scalar(value, true), "}".repeat(path.len().max(1) - 1))
}

fn block_entry(path: &[&str], value: &str, step: &str) -> Vec<String> {
    let line = |(depth, key): (usize, &&str)| {
        let line = format!("{}{}:", step.repeat(depth), as_a_key(key));
        if depth + 1 == path.len() { format!("{line} {value}") } else { line }
    };
    path.iter().enumerate().map(line).collect()
}

/// That of the file's first nested map.
fn indent_step(source: &Source, root: &Node) -> String {
    let own = |entry: &Entry| {
        let inner = source.indent_at(entry.value.entries().first()?.start)?;
        inner.strip_prefix(source.indent_at(entry.start)?).filter(|step| !step.is_empty())
    };
    root.entries().iter().find_map(own).unwrap_or("  ").to_owned()
}
