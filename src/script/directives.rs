//! Sets and removes options in a script, and leaves every other byte as it is.

use std::ops::Range;

use crate::input::fields::place;
use crate::model::Bytes;
use crate::scheduler::Lines;
use crate::scheduler::directives::header::{Grammar, Header, Item, options};

/// How often a script may state one option.
const MOST_REPEATS: usize = 100;

/// A script as text with the same offsets, whatever its encoding. Directives are ASCII.
pub fn ascii(script: &[u8]) -> String {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    let start = if script.starts_with(MARK) { MARK.len() } else { 0 };
    let shown = |byte: &u8| if byte.is_ascii() { char::from(*byte) } else { '?' };
    "#".repeat(start) + &script[start..].iter().map(shown).collect::<String>()
}

/// A range of the script, and what takes its place.
type Change = (Range<usize>, String);

pub fn rewrite(script: &[u8], lines: &Lines, grammar: Grammar) -> Vec<u8> {
    let mut script = script.to_vec();
    // The script is read again after each change, so that no offset goes stale.
    let mut repeat = |next: &dyn Fn(&str, &Header) -> Option<Change>| {
        for _ in 0..MOST_REPEATS {
            let text = ascii(&script);
            let Some((range, new)) = next(&text, &Header::read(&text, grammar)) else { return };
            script.splice(range, new.into_bytes());
        }
    };

    for option in &lines.options {
        for item in items_of(option, grammar) {
            repeat(&|text, header| set(&item, option, text, header, grammar));
        }
    }
    for item in lines.remove.iter().flat_map(|option| items_of(option, grammar)) {
        repeat(&|text, header| remove(&item, text, header, grammar));
    }
    script
}

fn items_of(option: &str, grammar: Grammar) -> Vec<Item<'_>> {
    options(option).iter().flat_map(grammar.items).collect()
}

/// `None` once the script says the same.
fn set(ours: &Item, option: &str, text: &str, header: &Header, grammar: Grammar) -> Option<Change> {
    if header.has(&ours.key) {
        let mut theirs = header.items.iter().filter(|item| item.key == ours.key);
        let other = theirs.find(|item| !means_the_same(item.value, ours.value))?;
        return Some((place(text, other.value), ours.value.to_owned()));
    }

    let ending = if text.split_inclusive('\n').next().is_some_and(|first| first.ends_with("\r\n")) {
        "\r\n"
    } else {
        "\n"
    };
    let line = match text[..header.end].ends_with('\n') || header.end == 0 {
        true => format!("{} {option}{ending}", grammar.prefix),
        false => format!("{ending}{} {option}", grammar.prefix),
    };
    Some((header.end..header.end, line))
}

/// `8G` and `8192M` do. A bare number has a different unit on each scheduler.
fn means_the_same(theirs: &str, ours: &str) -> bool {
    let size = |text| Bytes::parse(text, Bytes(0)).and_then(Bytes::nonzero);
    theirs == ours || (size(theirs).is_some() && size(theirs) == size(ours))
}

/// `ours` has no value, or the one value that must go.
fn remove(ours: &Item, text: &str, header: &Header, grammar: Grammar) -> Option<Change> {
    let is_meant =
        |item: &&Item| item.key == ours.key && (ours.value.is_empty() || item.value == ours.value);
    let gone = place(text, header.items.iter().find(is_meant)?.whole);
    let start = text[..gone.start].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[gone.end..].find('\n').map_or(text.len(), |newline| gone.end + newline + 1);
    let (before, after) = (&text[start..gone.start], &text[gone.end..end]);

    let rest = after.trim_ascii_start();
    let range = match before.trim_ascii_end() == grammar.prefix {
        true if rest.is_empty() => start..end,
        // A remark stays, as a comment.
        true if rest.starts_with('#') => start..end - rest.len(),
        _ if after.starts_with(|c: char| c.is_ascii_whitespace()) || after.is_empty() => {
            start + before.trim_ascii_end().len()..gone.end
        }
        _ => gone,
    };
    Some((range, String::new()))
}
