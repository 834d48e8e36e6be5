//! A file's text, whatever its encoding and its line ends.

use std::ops::Range;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// Each byte stands as the character of its number, so all come back as they were.
#[derive(Clone, PartialEq)]
pub struct Source {
    pub text: String,
    has_a_mark: bool,
    line_end: &'static str,
}

impl Source {
    pub fn new(bytes: &[u8]) -> Self {
        let rest = bytes.strip_prefix(BYTE_ORDER_MARK);
        let text: String = rest.unwrap_or(bytes).iter().copied().map(char::from).collect();
        let is_crlf = text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        Self { text, has_a_mark: rest.is_some(), line_end: if is_crlf { "\r\n" } else { "\n" } }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mark = if self.has_a_mark { BYTE_ORDER_MARK } else { &[] };
        mark.iter().copied().chain(self.text.chars().map(|c| c as u8)).collect()
    }

    pub fn replace(&mut self, range: Range<usize>, new: &str) {
        self.text.replace_range(range, new);
    }

    pub fn insert(&mut self, at: usize, new: &str) {
        self.text.insert_str(at, new);
    }

    /// After the line that has `at`. A file with no final line end still has none.
    pub fn add_lines(&mut self, at: usize, indent: &str, lines: &[String]) {
        let end = self.line_end;
        let new: Vec<_> = lines.iter().map(|line| format!("{indent}{line}")).collect();
        let new = new.join(end);
        match self.text.bytes().skip(at).position(|byte| byte == b'\n') {
            Some(length) => self.insert(at + length + 1, &format!("{new}{end}")),
            None if self.text.is_empty() => self.text = format!("{new}{end}"),
            None => self.text += &format!("{end}{new}"),
        }
    }

    pub fn add_at_the_end(&mut self, lines: &[String]) {
        self.add_lines(self.text.len().saturating_sub(1), "", lines);
    }

    /// The blanks before `at`, if nothing else is before it on its line.
    pub fn indent_at(&self, at: usize) -> Option<&str> {
        let before = self.text[..at].rsplit('\n').next()?;
        before.bytes().all(|byte| byte == b' ' || byte == b'\t').then_some(before)
    }

    pub fn line_number(&self, at: usize) -> usize {
        1 + self.text.bytes().take(at).filter(|byte| *byte == b'\n').count()
    }
}

/// Without the blanks at either end.
pub fn trimmed(code: &[u8], range: Range<usize>) -> Range<usize> {
    let rest = code[range.clone()].trim_ascii_start();
    let start = range.end - rest.len();
    start..start + rest.trim_ascii_end().len()
}

pub fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('\'').or_else(|| inside('"')).unwrap_or(text)
}

pub fn without_blanks(text: &str) -> String {
    text.split_ascii_whitespace().collect()
}
