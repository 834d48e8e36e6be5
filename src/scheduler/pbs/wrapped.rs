//! Logs whose records were wrapped at blanks, as by a mail program.

use crate::input::fields::lines;

/// Whether a line is the first of a record.
type Opens = fn(&str) -> bool;

const WIDEST: usize = 132;
const LINES_LOOKED_AT: usize = 100;

/// Whether no line is long unless it is one word, and lines go on with the items of the one before.
pub fn is_wrapped(opening: &str, opens: Opens) -> bool {
    let some = || lines(opening).take(LINES_LOOKED_AT);
    some().all(|line| line.len() <= WIDEST || !line.trim().contains(' '))
        && some().filter(|line| !opens(line) && line.contains('=')).count() >= 2
}

/// Where the last record starts. More lines of it may follow.
pub fn last_record(bytes: &[u8], opens: Opens) -> Option<usize> {
    let opening = |start: usize| crate::input::text(&bytes[start..bytes.len().min(start + WIDEST)]);
    memchr::memrchr_iter(b'\n', bytes)
        .map(|newline| newline + 1)
        .find(|start| opens(&opening(*start)))
}

/// Each record on one line, with empty lines after it so that the next keeps its number.
pub fn unwrap(text: &str, opens: Opens) -> String {
    let (mut joined, mut line_ends) = (String::with_capacity(text.len()), 0);
    for line in lines(text) {
        match opens(line) || joined.is_empty() {
            true => joined += &"\n".repeat(std::mem::take(&mut line_ends)),
            false => joined.push(' '),
        }
        joined += line.trim();
        line_ends += 1;
    }
    joined + &"\n".repeat(line_ends.saturating_sub(usize::from(!text.ends_with('\n'))))
}
