//! Finds the `process` scopes and `withName` blocks of a Nextflow config, which is Groovy.

use std::ops::Range;

use anyhow::{Result, anyhow};

use super::source::{Source, trimmed, unquoted};

const DEEPEST: usize = 40;

/// A place in the text that makes no sense to us.
type Fault = usize;

#[derive(Default)]
pub struct Block {
    /// The pattern after `withName:`, without its quotes.
    pub selector: String,
    /// It is inside a profile, an `if` or the like.
    pub is_conditional: bool,
    pub start: usize,
    /// Between its braces.
    pub body: Range<usize>,
    pub statements: Vec<Range<usize>>,
    /// Each name, and where its value is.
    pub settings: Vec<(String, Range<usize>)>,
}

impl Block {
    pub fn value(&self, name: &str) -> Option<Range<usize>> {
        self.settings.iter().rfind(|(known, _)| known == name).map(|(_, value)| value.clone())
    }
}

#[derive(Default)]
pub struct Outline {
    pub blocks: Vec<Block>,
    /// What is set for every process, whatever the profile.
    pub defaults: Block,
    /// The last `process` scope at the top, unless something after it may add selectors.
    pub last_scope: Option<Block>,
    pub last_include: Option<usize>,
}

impl Outline {
    pub fn of(source: &Source) -> Result<Self> {
        let (text, mut outline) = (source.text.as_str(), Self::default());
        let read = code_of(text.as_bytes()).and_then(|code| {
            Reader { text, code: &code }.walk(0..text.len(), Place::default(), &mut outline)
        });
        read.map_err(|at| {
            anyhow!("line {} cannot be read as a Nextflow config", source.line_number(at))
        })?;
        Ok(outline)
    }
}

/// The text with its comments blanked out, and each string turned into a run of quotes.
fn code_of(text: &[u8]) -> Result<Vec<u8>, Fault> {
    let (mut code, mut at, mut previous) = (text.to_vec(), 0, b'\n');
    while let Some(&byte) = text.get(at) {
        let rest = &text[at..];
        let (end, filler) = if rest.starts_with(b"//") || (at == 0 && rest.starts_with(b"#!")) {
            (at + memchr::memchr(b'\n', rest).unwrap_or(rest.len()), b' ')
        } else if rest.starts_with(b"/*") {
            (at + 4 + memchr::memmem::find(&rest[2..], b"*/").ok_or(at)?, b' ')
        } else if b"'\"".contains(&byte) || (byte == b'/' && b"=(,~:[".contains(&previous)) {
            previous = b'"';
            (end_of_string(text, at, 0).ok_or(at)?, b'"')
        } else if byte == 0 || byte == b'#' {
            return Err(at);
        } else {
            previous = if byte.is_ascii_whitespace() { previous } else { byte };
            at += 1;
            continue;
        };
        code[at..end].fill(filler);
        at = end;
    }
    Ok(code)
}

fn end_of_string(text: &[u8], start: usize, depth: usize) -> Option<usize> {
    let quote = *text.get(start)?;
    let is_triple = quote != b'/' && text[start..].starts_with(&[quote; 3]);
    let closer = &[quote; 3][..if is_triple { 3 } else { 1 }];
    // The braces that are open in a `${…}`, which may hold strings of its own.
    let (mut at, mut open) = (start + closer.len(), 0);
    while depth < DEEPEST && at < text.len() {
        match text.get(at..)? {
            [b'\\', ..] => at += 1,
            [b'\'' | b'"', ..] if open > 0 => at = end_of_string(text, at, depth + 1)? - 1,
            [b'{', ..] if open > 0 => open += 1,
            [b'}', ..] if open > 0 => open -= 1,
            [b'$', b'{', ..] if quote != b'\'' => (at, open) = (at + 1, open + 1),
            [b'\n', ..] if open == 0 && !is_triple => break,
            rest if open == 0 && rest.starts_with(closer) => return Some(at + closer.len()),
            _ => {}
        }
        at += 1;
    }
    None
}

#[derive(Clone, Copy, Default)]
struct Place {
    in_process: bool,
    is_conditional: bool,
    depth: usize,
}

struct Statement {
    all: Range<usize>,
    /// Between the braces, if it is a block.
    body: Option<Range<usize>>,
}

struct Reader<'t> {
    text: &'t str,
    code: &'t [u8],
}

impl Reader<'_> {
    fn walk(&self, range: Range<usize>, place: Place, found: &mut Outline) -> Result<(), Fault> {
        if place.depth > DEEPEST {
            return Err(range.start);
        }
        let inner = Place { depth: place.depth + 1, ..place };
        for Statement { all, body } in self.statements(range)? {
            let Some(body) = body else {
                self.note(all, place, found)?;
                continue;
            };
            let head = &self.text[trimmed(self.code, all.start..body.start - 1)];
            if let Some(selector) = selector_in(head) {
                let block = self.block(all.start, body)?;
                if place.in_process {
                    let is_conditional = place.is_conditional;
                    found.blocks.push(Block { selector, is_conditional, ..block });
                }
            } else if head == "process" {
                self.walk(body.clone(), Place { in_process: true, ..inner }, found)?;
                found.last_scope = None;
                if place.depth == 0 {
                    found.last_scope = Some(self.block(all.start, body)?);
                }
            } else if head.contains("withName") {
                return Err(all.start);
            } else if head != "params" && !unquoted(head).starts_with("withLabel") {
                self.walk(body, Place { is_conditional: true, ..inner }, found)?;
            }
        }
        Ok(())
    }

    /// Takes note of a statement that is no block.
    fn note(&self, all: Range<usize>, place: Place, found: &mut Outline) -> Result<(), Fault> {
        let (name, value) = self.setting(all.clone());
        if name.starts_with("process") && self.text[all.clone()].contains("withName") {
            return Err(all.start);
        }
        let of_a_process = name.strip_prefix("process.");
        if memchr::memmem::find(&self.code[all.clone()], b"includeConfig").is_some() {
            (found.last_include, found.last_scope) = (Some(all.start), None);
        } else if place.is_conditional {
            // Nextflow's older parser lets a profile's `process.x` erase the scope before it.
            found.last_scope = found.last_scope.take().filter(|_| of_a_process.is_none());
        } else if place.in_process || of_a_process.is_some() {
            found.defaults.settings.push((of_a_process.unwrap_or(&name).to_owned(), value));
        }
        Ok(())
    }

    fn block(&self, start: usize, body: Range<usize>) -> Result<Block, Fault> {
        let mut block = Block { start, body: body.clone(), ..Block::default() };
        for Statement { all, body } in self.statements(body)? {
            // An `if` may set anything. Its whole text stands as the value, which cannot be read.
            for name in ["cpus", "memory", "time"] {
                let has_it = |body: &Range<usize>| self.text[body.clone()].contains(name);
                if body.as_ref().is_some_and(has_it) {
                    block.settings.push((name.to_owned(), all.clone()));
                }
            }
            block.settings.push(self.setting(all.clone()));
            block.statements.push(all);
        }
        Ok(block)
    }

    /// With no `=`, the value is the whole statement.
    fn setting(&self, all: Range<usize>) -> (String, Range<usize>) {
        let is_of_a_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        let end = all.start + self.code[all.clone()].iter().take_while(is_of_a_name).count();
        let rest = trimmed(self.code, end..all.end);
        let value = match self.code[rest.clone()] {
            [b'=', ..] => trimmed(self.code, rest.start + 1..rest.end),
            _ => all.clone(),
        };
        (self.text[all.start..end].to_owned(), value)
    }

    fn statements(&self, range: Range<usize>) -> Result<Vec<Statement>, Fault> {
        let (mut all, mut at) = (Vec::new(), range.start);
        while at < range.end {
            if self.code[at].is_ascii_whitespace() || self.code[at] == b';' {
                at += 1;
            } else {
                let statement = self.statement(at..range.end)?;
                at = statement.all.end;
                all.push(statement);
            }
        }
        Ok(all)
    }

    fn statement(&self, Range { start, end }: Range<usize>) -> Result<Statement, Fault> {
        let (mut at, mut assigns) = (start, false);
        while at < end {
            match self.code[at] {
                b'{' if !assigns => {
                    let close = self.closer(at, end)?;
                    return Ok(Statement { all: start..close + 1, body: Some(at + 1..close) });
                }
                b'{' | b'(' | b'[' => at = self.closer(at, end)?,
                b'}' | b')' | b']' => return Err(at),
                b'=' => assigns = true,
                b';' => break,
                b'\n' => {
                    let (before, next) = (&self.code[start..at], trimmed(self.code, at..end));
                    let last = before.trim_ascii_end().last();
                    let goes_on = last.is_some_and(|it| b"=+-*/?:,.&|\\".contains(it))
                        || self.code[next.clone()].first().is_some_and(|it| b"?:.{&|".contains(it));
                    if !goes_on {
                        break;
                    }
                    at = next.start - 1;
                }
                _ => {}
            }
            at += 1;
        }
        Ok(Statement { all: trimmed(self.code, start..at), body: None })
    }

    fn closer(&self, opener: usize, end: usize) -> Result<usize, Fault> {
        let mut awaited = Vec::new();
        for at in opener..end {
            match self.code[at] {
                b'{' => awaited.push(b'}'),
                b'(' => awaited.push(b')'),
                b'[' => awaited.push(b']'),
                byte @ (b'}' | b')' | b']') if awaited.pop() != Some(byte) => return Err(at),
                _ => {}
            }
            if awaited.is_empty() {
                return Ok(at);
            }
        }
        Err(opener)
    }
}

/// From `withName: X`, `withName: 'X'` or `'withName:X'`.
fn selector_in(head: &str) -> Option<String> {
    let rest = unquoted(head).strip_prefix("withName")?.trim_ascii_start().strip_prefix(':')?;
    let rest = rest.trim_ascii();
    let slashy = rest.strip_prefix('/').and_then(|it| it.strip_suffix('/'));
    Some(slashy.map_or_else(|| unquoted(rest).trim_ascii().replace("\\\\", "\\"), str::to_owned))
}
