//! Brings a Nextflow config up to date.
//!
//! Nextflow tries the selectors on a process's own name and then on its full one, each time in the
//! order in which they first appear, and the last match wins. So a step's figures go into a block for
//! its full name that nothing follows: the one that it has, or else a new one at the end.

use anyhow::{Result, ensure};

use super::figure::{Figure, amount, between, times_attempt};
use super::groovy::{Block, Outline};
use super::outcome::{Caution, Hindrance, Updated, Why};
use super::selector::{Reach, reach};
use super::source::{Source, unquoted, without_blanks};
use crate::launcher::nextflow;
use crate::launcher::step::{RETRIES, Step, mib};

type Settings = Vec<(&'static str, String)>;

struct Change {
    /// Its place among the blocks. `None` is a new one.
    block: Option<usize>,
    settings: Settings,
}

pub fn names(source: &Source, unit: &str) -> bool {
    let names_it = |block: &Block| {
        // `.*` is in many a config, and says nothing about its pipeline.
        !matches!(reach(&block.selector, unit), Reach::No | Reach::Perhaps)
            && reach(&block.selector, "0") == Reach::No
    };
    Outline::of(source).is_ok_and(|outline| outline.blocks.iter().any(names_it))
}

pub fn update(original: &Source, steps: &[Step]) -> Result<Updated> {
    let (outline, mut source) = (Outline::of(original)?, original.clone());
    let (mut updated, mut made) = (Updated::default(), Vec::new());
    for step in steps {
        let unit = step.identifier().unwrap_or_default();
        match Process::new(original, &outline, unit).change(step, &mut updated) {
            Err(hindrance) => updated.leave(unit, hindrance),
            Ok(change) => {
                if make(&mut source, unit, &change)? {
                    updated.changed.push(unit.to_owned());
                }
                made.push((step, change));
            }
        }
    }
    for (step, change) in &made {
        spare_namesakes(&mut source, step, change)?;
    }
    if outline.last_include.is_some() && source != *original {
        updated.cautions.push(Caution::Includes);
    }
    Ok(Updated { bytes: source.bytes(), ..updated })
}

/// A process that the step's selector catches too is given back what it had, unless a block for its
/// full name sees to that.
fn spare_namesakes(source: &mut Source, step: &Step, change: &Change) -> Result<()> {
    for other in &step.bounds.namesakes {
        let outline = Outline::of(source)?;
        let process = Process::new(source, &outline, &other.unit);
        let mut settings = nextflow::directives(&nextflow::restated(other, step));
        settings.retain(|(name, _)| {
            change.settings.iter().any(|(set, _)| set == name) && !process.is_sure_to_set(name)
        });
        let block = process.last_own_block();
        make(source, &other.unit, &Change { block, settings })?;
    }
    Ok(())
}

/// What a config says of one process.
struct Process<'c> {
    text: &'c str,
    outline: &'c Outline,
    /// The blocks that may select it, each with its place, in the order in which they apply.
    blocks: Vec<(usize, &'c Block, Reach)>,
}

impl<'c> Process<'c> {
    fn new(source: &'c Source, outline: &'c Outline, unit: &str) -> Self {
        let all = outline.blocks.iter().enumerate();
        let mut blocks: Vec<_> = all.map(|(at, it)| (at, it, reach(&it.selector, unit))).collect();
        blocks.retain(|(.., reach)| *reach != Reach::No);
        blocks.sort_by_cached_key(|(_, block, reach)| {
            let first = outline.blocks.iter().position(|it| it.selector == block.selector);
            (*reach != Reach::OwnName, first)
        });
        Self { text: &source.text, outline, blocks }
    }

    fn value(&self, block: &Block, name: &str) -> Option<&'c str> {
        block.value(name).map(|value| &self.text[value])
    }

    fn last_own_block(&self) -> Option<usize> {
        let own = self.blocks.iter().rfind(|(_, it, by)| *by == Reach::Only && !it.is_conditional);
        own.map(|(at, ..)| *at)
    }

    /// A pattern with a `_` of its own may only seem to match.
    fn is_sure_to_set(&self, name: &str) -> bool {
        self.blocks.iter().any(|(_, block, reach)| {
            let is_sure = *reach == Reach::Only
                || (*reach == Reach::FullName && !block.selector.contains('_'));
            is_sure && !block.is_conditional && block.value(name).is_some()
        })
    }

    fn change(mut self, step: &Step, updated: &mut Updated) -> Result<Change, Hindrance> {
        let mut settings = nextflow::directives(step);
        let may_retry = step.edit.memory_on_retry.is_some();
        settings.retain(|(name, _)| !["errorStrategy", "maxRetries"].contains(name));

        let is_in_a_profile = |name: &&'static str| {
            let mut blocks = self.blocks.iter();
            blocks.any(|(_, it, by)| {
                it.is_conditional && *by > Reach::OwnName && it.value(name).is_some()
            })
        };
        let in_a_profile = settings.iter().map(|(name, _)| *name).find(is_in_a_profile);
        let blocks = std::mem::take(&mut self.blocks).into_iter();
        self.blocks =
            blocks.filter(|(_, it, _)| self.may_be_in_force(it, step, &settings)).collect();
        let block = self.block_to_edit(&settings)?;
        if let (None, Some(name)) = (block, in_a_profile) {
            return Err((name, Why::Conditional));
        }

        let mut kept = Vec::new();
        for name in ["cpus", "memory", "time"] {
            let Some(written) = self.in_force(name) else { continue };
            match settings.iter().find(|(set, _)| *set == name) {
                Some((_, ours)) => {
                    let both = first_attempt(written).zip(figure(step, name, ours));
                    let (written, figure) = both.ok_or((name, Why::Unreadable))?;
                    kept.extend(figure.reason_to_keep(written).map(|why| (name, why)));
                }
                None if step.edit.cores.is_some() && written.contains("cpus") => {
                    return Err((name, Why::Unreadable));
                }
                None => {}
            }
        }
        settings.retain(|(name, _)| kept.iter().all(|(kept, _)| kept != name));
        if may_retry && settings.iter().any(|(name, _)| *name == "memory") {
            settings.extend(self.retries()?);
        }
        kept.into_iter().for_each(|it| updated.leave(step.identifier().unwrap_or_default(), it));
        Ok(Change { block, settings })
    }

    /// A profile whose figures are neither those of the jobs nor ours is not the one that is used.
    fn may_be_in_force(&self, block: &Block, step: &Step, settings: &Settings) -> bool {
        let differs = |(name, ours): &(&str, String)| {
            let written = self.value(block, name).and_then(first_attempt);
            let both = written.zip(figure(step, name, ours));
            both.is_some_and(|(it, figure)| it != figure.wanted && Some(it) != figure.held)
        };
        !(block.is_conditional && settings.iter().any(differs))
    }

    fn block_to_edit(&self, settings: &Settings) -> Result<Option<usize>, Hindrance> {
        let set_by = |block: &Block| {
            let names = settings.iter().map(|(name, _)| *name);
            names.chain(["errorStrategy", "maxRetries"]).find(|name| block.value(name).is_some())
        };
        let rivals = self.blocks.iter().filter(|(_, block, reach)| {
            (*reach == Reach::Only && !block.is_conditional)
                || (*reach > Reach::OwnName && set_by(block).is_some())
        });
        let rivals: Vec<_> = rivals.collect();
        let conditional: Vec<_> = rivals.iter().filter(|(_, it, _)| it.is_conditional).collect();
        match (&conditional[..], rivals.last()) {
            ([], Some((at, block, Reach::Only))) => {
                Ok((self.outline.last_include < Some(block.start)).then_some(*at))
            }
            ([], _) => Ok(None),
            ([(only, ..)], Some((at, _, Reach::Only))) if only == at => Ok(Some(*at)),
            ([(_, block, _), ..], _) => Err((set_by(block).unwrap_or_default(), Why::Conditional)),
        }
    }

    fn in_force(&self, name: &str) -> Option<&'c str> {
        let mut sure = self.blocks.iter().rev().filter(|(.., reach)| *reach != Reach::Perhaps);
        sure.find_map(|(_, block, _)| self.value(block, name))
    }

    /// What is set for every process is restated, since a label or the process itself outranks it.
    fn retries(&self) -> Result<Settings, Hindrance> {
        let now = |name| self.in_force(name).or_else(|| self.value(&self.outline.defaults, name));
        let strategy = match now("errorStrategy").map(|it| (it, unquoted(it))) {
            Some((own, _)) if retries_a_kill(own) => own.to_owned(),
            None | Some((_, "terminate")) => "'retry'".to_owned(),
            Some((_, last @ ("ignore" | "finish"))) => {
                format!("{{ task.attempt <= {RETRIES} ? 'retry' : '{last}' }}")
            }
            Some(_) => return Err(("errorStrategy", Why::Unreadable)),
        };
        let retries = match now("maxRetries").map(|it| (it, amount(it))) {
            Some((own, Some(count))) if count >= RETRIES.into() => own.to_owned(),
            Some((_, None)) => return Err(("maxRetries", Why::Unreadable)),
            _ => RETRIES.to_string(),
        };
        Ok(vec![("errorStrategy", strategy), ("maxRetries", retries)])
    }
}

/// A job that is killed for memory ends with 137. A strategy that goes by the status must name that,
/// alone or in a range, as nf-core's `(130..145)` does.
fn retries_a_kill(strategy: &str) -> bool {
    const KILLED: u32 = 137;
    let has_it = |word: &str| {
        let (first, last) = word.split_once("..").unwrap_or((word, word));
        first.parse().is_ok_and(|it: u32| it <= KILLED)
            && last.parse().is_ok_and(|it: u32| it >= KILLED)
    };
    let (condition, rest) = strategy.split_once('?').unwrap_or(("", strategy));
    let mut words = condition.split(|sign: char| !sign.is_ascii_digit() && sign != '.');
    let is_met =
        !condition.contains("exitStatus") || (words.any(has_it) && !condition.contains('!'));
    is_met
        && rest.split(':').next().is_some_and(|it| it.contains("retry"))
        && !strategy.starts_with("errorStrategy")
}

fn figure(step: &Step, name: &str, ours: &str) -> Option<Figure> {
    let request = step.request;
    let held = match name {
        "cpus" => Some(request.cores.into()),
        "memory" if nextflow::is_by_the_core(step) => request.written_memory().map(mib),
        "memory" => request.memory.map(mib),
        _ => request.time_limit.map(|limit| limit.0.div_ceil(60).into()),
    };
    Some(Figure { wanted: first_attempt(ours)?, held, is_a_limit: name != "cpus" })
}

/// Reads plain figures, our own closures and those of nf-core.
fn first_attempt(value: &str) -> Option<u64> {
    let value = without_blanks(value);
    let value = between(&value, "{", "}").unwrap_or(&value);
    if let Some(rest) = value.strip_prefix("task.attempt==1?") {
        return amount(rest.split_once(':')?.0);
    }
    if let Some(pair) = between(value, "[", "].min()") {
        let (grown, most) = pair.split_once(',')?;
        return Some(times_attempt(grown, "task.attempt")?.min(amount(most)?));
    }
    let checked = between(value, "check_max(", ")").and_then(|it| it.split_once(','));
    times_attempt(checked.map_or(value, |(figure, _)| figure), "task.attempt")
}

/// Whether that changed anything.
fn make(source: &mut Source, unit: &str, change: &Change) -> Result<bool> {
    let before = source.text.clone();
    match change.block {
        Some(at) => change.settings.iter().try_for_each(|setting| set(source, at, setting))?,
        None if change.settings.is_empty() => {}
        None => add_block(source, unit, &change.settings)?,
    }
    Ok(source.text != before)
}

fn set(source: &mut Source, at: usize, (name, value): &(&str, String)) -> Result<()> {
    let outline = Outline::of(source)?;
    let Some(block) = outline.blocks.get(at) else { return Ok(()) };
    let line = format!("{name} = {value}");
    match block.value(name) {
        Some(old) if without_blanks(&source.text[old.clone()]) == without_blanks(value) => {}
        Some(old) => source.replace(old, value),
        None => match (inside(source, block), block.statements.last()) {
            (Some((at, indent)), _) => source.add_lines(at, &indent, &[line]),
            (None, Some(last)) => source.insert(last.end, &format!("; {line}")),
            (None, None) => source.insert(block.body.start, &format!(" {line} ")),
        },
    }
    Ok(())
}

/// The end of a block's last line and the indent of its lines, if its closing brace starts a line.
fn inside(source: &Source, block: &Block) -> Option<(usize, String)> {
    let outer = source.indent_at(block.body.end)?;
    let own = block.statements.last().and_then(|last| source.indent_at(last.start));
    let end = (block.body.end - outer.len()).checked_sub(1)?;
    Some((end, own.map_or_else(|| format!("{outer}    "), str::to_owned)))
}

fn add_block(source: &mut Source, unit: &str, settings: &Settings) -> Result<()> {
    let outline = Outline::of(source)?;
    // A selector that was used before would keep its earlier place. Brackets make it a new one.
    let mut selector = nextflow::selector(unit);
    if outline.last_include.is_some() && selector == unit {
        selector = format!("({selector})");
    }
    while outline.blocks.iter().any(|block| block.selector == selector) {
        selector = format!("({selector})");
    }

    let scope = outline.last_scope.as_ref().and_then(|scope| inside(source, scope));
    let indent = scope.as_ref().map_or("    ", |(_, indent)| indent);
    let mut lines = vec![format!("{indent}withName: '{selector}' {{")];
    lines.extend(settings.iter().map(|(name, value)| format!("{indent}{indent}{name} = {value}")));
    lines.push(format!("{indent}}}"));
    match scope {
        Some((at, _)) => source.add_lines(at, "", &lines),
        None => {
            let gap = Vec::from_iter((!source.text.is_empty()).then(String::new));
            source
                .add_at_the_end(&[gap, vec!["process {".into()], lines, vec!["}".into()]].concat());
        }
    }
    let was_added = Outline::of(source)?
        .blocks
        .last()
        .is_some_and(|block| block.selector == selector && !block.is_conditional);
    ensure!(was_added, "it ends in the middle of a statement");
    Ok(())
}
