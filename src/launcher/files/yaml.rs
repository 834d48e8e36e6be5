//! Finds the keys and values of a YAML file, as far as profiles use it: maps and lists, in block or
//! flow style. Anchors, tags and text over several lines are passed over, and never edited.

use std::ops::Range;

use anyhow::{Result, anyhow};

use super::source::{Source, trimmed, unquoted};

const DEEPEST: usize = 12;

pub struct Node {
    /// Without comments and blanks at either end.
    pub span: Range<usize>,
    pub kind: Kind,
}

pub enum Kind {
    Empty,
    Scalar,
    Map { entries: Vec<Entry>, is_flow: bool },
    List { items: Vec<Node>, is_flow: bool },
    Other,
}

pub struct Entry {
    pub key: String,
    pub start: usize,
    pub value: Node,
}

impl Node {
    /// The whole file, which must be a map or have nothing in it.
    pub fn of(source: &Source) -> Result<Self> {
        let (text, code) = (source.text.as_str(), code_of(&source.text));
        let root = Reader { text, code: &code }.node(0..text.len(), Context::Lines, 0);
        match root.kind {
            Kind::Empty | Kind::Map { .. } if !text.contains('\0') => Ok(root),
            _ => Err(anyhow!("it cannot be read as a Snakemake profile, which is one YAML map")),
        }
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            Kind::Map { entries, .. } => entries,
            _ => &[],
        }
    }

    /// A key that comes twice replaces the first.
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().rfind(|entry| entry.key == key)
    }
}

/// The text with its comments and its opening `---` blanked out, and each quoted scalar turned into
/// a run of quotes.
fn code_of(text: &str) -> Vec<u8> {
    let (text, mut at, mut previous) = (text.as_bytes(), 0, b'\n');
    let (mut code, mut has_begun) = (text.to_vec(), false);
    while let Some(&byte) = text.get(at) {
        let rest = &text[at..];
        let line = &rest[..if b"#'\"".contains(&byte) { line_length(rest) } else { 0 }];
        let follows_a_blank = at == 0 || text[at - 1].is_ascii_whitespace();
        let (length, filler) = match byte {
            b'#' if follows_a_blank => (line.len(), b' '),
            b'-' if !has_begun && rest.starts_with(b"---") => (3, b' '),
            b'\'' | b'"' if b"\n:-[{,".contains(&previous) => {
                quoted_length(line).map_or((1, byte), |length| (length, b'"'))
            }
            _ => (1, byte),
        };
        code[at..at + length].fill(filler);
        has_begun |= !filler.is_ascii_whitespace();
        previous = if filler == b' ' || filler == b'\t' { previous } else { filler };
        at += length;
    }
    code
}

fn line_length(text: &[u8]) -> usize {
    memchr::memchr(b'\n', text).unwrap_or(text.len())
}

fn quoted_length(line: &[u8]) -> Option<usize> {
    let (quote, mut at) = (*line.first()?, 1);
    loop {
        match line.get(at..)? {
            [b'\\', ..] if quote == b'"' => at += 2,
            [b'\'', b'\'', ..] if quote == b'\'' => at += 2,
            [byte, ..] if *byte == quote => return Some(at + 1),
            _ => at += 1,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Context {
    /// It starts a line, so it may be in block style.
    Lines,
    Inline,
}

struct Reader<'t> {
    text: &'t str,
    code: &'t [u8],
}

impl Reader<'_> {
    fn node(&self, range: Range<usize>, context: Context, depth: usize) -> Node {
        let span = trimmed(self.code, range.clone());
        if span.is_empty() {
            return Node { span: range.start..range.start, kind: Kind::Empty };
        }
        let code = &self.code[span.clone()];
        let in_lines =
            context == Context::Lines || self.code[range.start..span.start].contains(&b'\n');
        let first_line = span.start..span.start + line_length(code);
        let kind = match code {
            _ if depth > DEEPEST => None,
            [b'{', .., b'}'] | [b'[', .., b']'] => self.flow(span.clone(), depth + 1),
            [b'&' | b'*' | b'!' | b'|' | b'>' | b'?' | b'{' | b'[', ..] => None,
            _ if in_lines && (is_an_item(code) || self.colon(first_line).is_some()) => {
                self.block(span.clone(), depth + 1)
            }
            _ => (!code.contains(&b'\n')).then_some(Kind::Scalar),
        };
        Node { span, kind: kind.unwrap_or(Kind::Other) }
    }

    /// The one that ends a key.
    fn colon(&self, range: Range<usize>) -> Option<usize> {
        range.clone().find(|&at| {
            let is_last = at + 1 == range.end || self.code[at + 1].is_ascii_whitespace();
            let follows_quotes = at > range.start && self.code[at - 1] == b'"';
            self.code[at] == b':' && (is_last || follows_quotes)
        })
    }

    fn entry(&self, range: Range<usize>, depth: usize) -> Option<Entry> {
        let line = range.start..range.start + line_length(&self.code[range.clone()]);
        let colon = self.colon(line)?;
        let key = unquoted(&self.text[trimmed(self.code, range.start..colon)]).to_owned();
        let value = self.node(colon + 1..range.end, Context::Inline, depth);
        Some(Entry { key, start: range.start, value })
    }

    fn block(&self, span: Range<usize>, depth: usize) -> Option<Kind> {
        let before = self.code[..span.start].iter().rev();
        let indent = before.take_while(|byte| **byte != b'\n').count();
        let is_a_list = is_an_item(&self.code[span.clone()]);
        let mut starts = vec![span.start];
        for end in memchr::memchr_iter(b'\n', &self.code[span.clone()]) {
            let rest = &self.code[span.start + end + 1..span.end];
            let line = &rest[..line_length(rest)];
            let own = line.iter().take_while(|byte| **byte == b' ').count();
            if line.trim_ascii().is_empty() || own > indent {
                continue;
            }
            if own < indent || line[own] == b'\t' {
                return None;
            }
            // A list may stand level with its key, and so may the bracket that closes one.
            if is_a_list || !(is_an_item(&line[own..]) || b"]}".contains(&line[own])) {
                starts.push(span.start + end + 1 + own);
            }
        }

        let ends = starts.iter().skip(1).chain([&span.end]);
        let parts = starts.iter().zip(ends).map(|(start, end)| *start..*end);
        if is_a_list {
            let item = |part: Range<usize>| {
                is_an_item(&self.code[part.clone()])
                    .then(|| self.node(part.start + 1..part.end, Context::Inline, depth))
            };
            return Some(Kind::List {
                items: parts.map(item).collect::<Option<_>>()?,
                is_flow: false,
            });
        }
        let entries = parts.map(|part| self.entry(part, depth)).collect::<Option<_>>()?;
        Some(Kind::Map { entries, is_flow: false })
    }

    fn flow(&self, span: Range<usize>, depth: usize) -> Option<Kind> {
        let (mut parts, mut start, mut open) = (Vec::new(), span.start + 1, 0_usize);
        for at in span.start + 1..span.end - 1 {
            match self.code[at] {
                b'{' | b'[' => open += 1,
                b'}' | b']' => open = open.checked_sub(1)?,
                b',' if open == 0 => parts.push(std::mem::replace(&mut start, at + 1)..at),
                _ => {}
            }
        }
        parts.push(start..span.end - 1);
        let parts = parts.into_iter().map(|it| trimmed(self.code, it)).filter(|it| !it.is_empty());
        Some(if self.code[span.start] == b'[' {
            let items = parts.map(|part| self.node(part, Context::Inline, depth)).collect();
            Kind::List { items, is_flow: true }
        } else {
            let entries = parts.map(|part| self.entry(part, depth)).collect::<Option<_>>()?;
            Kind::Map { entries, is_flow: true }
        })
    }
}

fn is_an_item(code: &[u8]) -> bool {
    matches!(code, [b'-'] | [b'-', b' ' | b'\t' | b'\r' | b'\n', ..])
}
