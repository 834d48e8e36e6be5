//! The directives of a script, each with the place where it stands.

use std::ops::Range;

use crate::input::fields::place;

/// How a scheduler finds and splits directives.
#[derive(Clone, Copy)]
pub struct Grammar {
    /// What a line starts with, such as `#SBATCH`.
    pub prefix: &'static str,
    /// Whether directives after the first command count too.
    pub reads_past_commands: bool,
    pub items: for<'s> fn(&Typed<'s>) -> Vec<Item<'s>>,
}

/// One option as it was typed: a word that starts with a dash, and the words up to the next.
pub struct Typed<'s> {
    pub name: &'s str,
    /// Without their quotes.
    pub values: Vec<&'s str>,
    pub whole: &'s str,
}

impl<'s> Typed<'s> {
    /// For an option of one letter: that letter with its dash, and its value, attached or not.
    pub fn short(&self) -> (&'s str, &'s str) {
        match self.name.split_at_checked(2) {
            Some((name, attached)) if !attached.is_empty() => (name, unquote(attached)),
            _ => (self.name, self.value()),
        }
    }

    /// The word after its name. If there is none, this is empty and stands at its end.
    pub fn value(&self) -> &'s str {
        self.values.first().copied().unwrap_or(&self.whole[self.whole.len()..])
    }

    pub fn item(&self, key: impl Into<String>, value: &'s str) -> Item<'s> {
        Item { key: key.into(), value, whole: self.whole }
    }

    /// An item for each part of a list such as `mem=4G,walltime=1:00`, with a key such as `-l mem`.
    pub fn list(&self, name: &str, list: &'s str) -> Vec<Item<'s>> {
        let item = |part: &'s str| {
            let (key, value) = part.split_once('=').unwrap_or((part, &part[part.len()..]));
            let Range { start, end } = place(list, part);
            let whole = match (start, end == list.len()) {
                (0, true) => self.whole,
                (0, false) => &list[..=end],
                _ => &list[start - 1..end],
            };
            Item { key: format!("{name} {key}"), value: unquote(value), whole }
        };
        list.split(',').map(item).collect()
    }
}

/// One thing that a directive sets.
pub struct Item<'s> {
    /// The same however it was spelt.
    pub key: String,
    pub value: &'s str,
    /// What goes if it is removed.
    pub whole: &'s str,
}

pub struct Header<'s> {
    pub items: Vec<Item<'s>>,
    /// Where a new directive goes: after the last that stands before any command, or after `#!`.
    pub end: usize,
}

impl<'s> Header<'s> {
    pub fn read(script: &'s str, grammar: Grammar) -> Self {
        let mut header = Self { items: Vec::new(), end: 0 };
        let mut is_past_a_command = false;
        for line in script.split_inclusive('\n') {
            let directive = line.strip_prefix(grammar.prefix);
            is_past_a_command |= !(line.trim_ascii().is_empty() || is_a_comment(line));
            if is_past_a_command && !grammar.reads_past_commands {
                break;
            }

            let options = directive.into_iter().flat_map(options);
            header.items.extend(options.flat_map(|option| (grammar.items)(&option)));
            let Range { start, end } = place(script, line);
            if !is_past_a_command && (directive.is_some() || (start == 0 && line.contains("#!"))) {
                header.end = end;
            }
        }
        header
    }

    /// The last one wins.
    pub fn get(&self, key: &str) -> Option<&'s str> {
        self.items.iter().rfind(|item| item.key == key).map(|item| item.value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// `None` also for a range, or anything else that is no plain number.
    pub fn count(&self, key: &str) -> Option<u32> {
        self.get(key)?.parse().ok()
    }
}

pub fn is_a_comment(line: &str) -> bool {
    line.trim_ascii_start().starts_with('#')
}

pub fn unquote(word: &str) -> &str {
    let inside = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(word)
}

/// The quote that is open, as a line is read.
#[derive(Default)]
struct Quotes(Option<char>);

impl Quotes {
    fn are_closed_after(&mut self, c: char) -> bool {
        match self.0 {
            None if c == '"' || c == '\'' => self.0 = Some(c),
            Some(open) if c == open => self.0 = None,
            _ => {}
        }
        self.0.is_none()
    }
}

/// The words of a line, with their quotes, up to any remark.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    let mut quotes = Quotes::default();
    let is_a_gap = move |c: char| quotes.are_closed_after(c) && c.is_ascii_whitespace();
    line.split(is_a_gap).filter(|word| !word.is_empty()).take_while(|word| !word.starts_with('#'))
}

/// In a directive, a remark needs no blank before it.
fn before_any_remark(directive: &str) -> &str {
    let mut quotes = Quotes::default();
    let remark = directive.find(|c| quotes.are_closed_after(c) && c == '#');
    &directive[..remark.unwrap_or(directive.len())]
}

/// The options of a directive, from after its prefix.
pub fn options(directive: &str) -> Vec<Typed<'_>> {
    let mut options = Vec::<Typed>::new();
    for word in words(before_any_remark(directive)) {
        match options.last_mut().filter(|_| !word.starts_with('-')) {
            Some(option) => {
                option.values.push(unquote(word));
                let (first, last) = (place(directive, option.name), place(directive, word));
                option.whole = &directive[first.start..last.end];
            }
            None => options.push(Typed { name: word, values: Vec::new(), whole: word }),
        }
    }
    options
}
