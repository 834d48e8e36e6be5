//! Numbers from text and to text, and making users' text safe to show.

use std::borrow::Cow;

pub use super::digits::{decimal, decimal_at_end, whole, whole_at_end, word};

/// `12,345`, or `3.2` below ten.
pub fn amount(value: f64) -> String {
    if value > 0.0 && value < 0.095 {
        return if value < 0.005 { "<0.01".into() } else { format!("{value:.2}") };
    }
    if value.abs() < 9.95 {
        return format!("{:.1}", value + 0.0).trim_end_matches(".0").into();
    }
    let digits = format!("{:.0}", value.abs());
    let mut out = String::from(if value < 0.0 { "-" } else { "" });
    for (at, digit) in digits.chars().enumerate() {
        if at > 0 && (digits.len() - at) % 3 == 0 {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// A share as a percentage that never rounds to "none" or "all".
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        p if p > 0.0 && p < 0.5 => "<1%".into(),
        p if (99.5..99.9999).contains(&p) => "99%".into(),
        p => format!("{:.0}%", p + 0.0),
    }
}

/// A percentage, or a dash where it is unknown.
pub fn share(share: Option<f64>) -> String {
    share.map_or("-".into(), percent)
}

/// `1 job`, `2,000 jobs`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(0);
    format!("{} {noun}{}", amount(number as f64), if number == 1 { "" } else { "s" })
}

/// `part / whole`, unknown when there is no whole.
pub fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// Replaces what could break a line, move a cursor or reverse the reading order.
pub fn printable(text: &str) -> Cow<'_, str> {
    let unsafe_char =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.contains(unsafe_char) {
        return Cow::Borrowed(text);
    }
    let replace = |c: char| match c {
        '\n' | '\r' | '\t' => ' ',
        c if unsafe_char(c) => '\u{fffd}',
        c => c,
    };
    Cow::Owned(text.chars().map(replace).collect())
}

/// The first `most` bytes, cut between characters.
pub fn prefix(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}

/// Printable and at most `most` characters, with `…` where it was cut.
pub fn brief(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", printable(&text[..end])),
        None => printable(text).into_owned(),
    }
}

/// The same for a name, which loses its middle: names that are alike mostly differ at the end.
pub fn shortened(name: &str, most: usize) -> String {
    let letters: Vec<_> = printable(name).chars().collect();
    if letters.len() <= most {
        return String::from_iter(letters);
    }
    let (start, end) = (&letters[..most / 2], &letters[letters.len() - most / 2..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// Whether a name can stand in a command or an address with no quoting and cannot be taken for an
/// option or a list.
pub fn is_plain_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
        && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"._-@".contains(&b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_naturally() {
        assert_eq!([amount(1_234_567.4), amount(3.24), amount(0.0)], ["1,234,567", "3.2", "0"]);
        assert_eq!([percent(0.001), percent(0.999), percent(1.0)], ["<1%", "99%", "100%"]);
    }

    #[test]
    fn control_characters_never_survive() {
        assert_eq!(printable("a\x1b[2J\nb\u{202e}"), "a\u{fffd}[2J b\u{fffd}");
    }
}
