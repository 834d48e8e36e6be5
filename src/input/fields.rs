//! Lines, and the fields of a line.

use std::ops::Range;

use super::starts::{Starts, mark_fields, mark_words};
use crate::model::text::{decimal, decimal_at_end, whole, whole_at_end, word};

/// Lines without their `\n` or `\r\n`.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || (!rest.is_empty()).then(|| take_line(&mut rest)))
}

/// Removes the first line from `rest` and returns it.
#[inline(always)]
pub fn take_line<'a>(rest: &mut &'a str) -> &'a str {
    let (line, after) = match memchr::memchr(b'\n', rest.as_bytes()) {
        Some(end) => (&rest[..end], &rest[end + 1..]),
        None => (*rest, &rest[rest.len()..]),
    };
    *rest = after;
    // Joined files may have a byte-order mark in the middle.
    let line = line.strip_suffix('\r').unwrap_or(line);
    line.strip_prefix('\u{feff}').unwrap_or(line)
}

/// Also true of a spreadsheet's empty row, which is all separators.
#[inline]
pub fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"' | 0x1a))
}

/// Looks at eight bytes at a time, with none of the set-up that pays off on long text.
#[inline(always)]
fn find(bytes: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut at = 0;
    while at < bytes.len() {
        let differences = word(&bytes[at..]) ^ (ONES * u64::from(wanted));
        let equal = differences.wrapping_sub(ONES) & !differences & (ONES << 7);
        if equal != 0 {
            return Some(at + equal.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    None
}

/// Like `str::split_once` for an ASCII separator, and quicker on short text.
#[inline(always)]
pub fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let (before, rest) = text.split_at_checked(find(text.as_bytes(), separator)?)?;
    Some((before, rest.split_at_checked(1)?.1))
}

/// Like `str::split` for an ASCII separator, and quicker on short text.
#[inline]
pub fn pieces(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let (piece, after) = cut(text, separator).map_or((text, None), |(a, b)| (a, Some(b)));
        rest = after;
        Some(piece)
    })
}

/// The `name=value` items of a list such as `cpu=4,mem=8G`.
#[inline]
pub fn pairs(text: &str, separator: u8) -> impl Iterator<Item = (&str, &str)> {
    pieces(text, separator).filter_map(|item| cut(item, b'='))
}

/// Seconds from `[D-][[HH:]MM:]SS[.fraction]`.
#[inline(always)]
pub fn clock_seconds(text: &str) -> Option<f64> {
    if let Some((hours, &[b':', m1, m2, b':', s1, s2])) = text.as_bytes().split_last_chunk()
        && let [m1 @ 0..=9, m2 @ 0..=9, s1 @ 0..=9, s2 @ 0..=9] =
            [m1, m2, s1, s2].map(|byte| u32::from(byte ^ b'0'))
        && let Some(hours) = text.get(..hours.len()).and_then(whole)
    {
        return Some(hours as i64 as f64 * 3600.0 + f64::from(m1 * 600 + m2 * 60 + s1 * 10 + s2));
    }
    any_clock_seconds(text)
}

fn any_clock_seconds(text: &str) -> Option<f64> {
    let (days, clock) = match cut(text, b'-') {
        Some((days, clock)) => (whole(days)? as f64, clock),
        None => (0.0, text),
    };
    let mut seconds = 0.0;
    for (place, part) in pieces(clock, b':').enumerate() {
        seconds = seconds * 60.0 + decimal(part).filter(|_| place < 3)?;
    }
    Some(days * 86_400.0 + seconds)
}

/// The fields of one record. Its storage is reused from record to record.
#[derive(Clone, Copy)]
pub struct Fields<'a, Offsets = Starts> {
    text: &'a str,
    /// Where each field begins, then where one more would.
    starts: Offsets,
    /// The length of the separator.
    gap: u32,
}

/// Fields that can only be read. Each read is quicker, as nothing has to be checked again.
pub type Split<'a, 'f> = Fields<'a, &'f [u32]>;

impl Default for Fields<'_> {
    fn default() -> Self {
        Self { text: "", starts: Starts::default(), gap: 0 }
    }
}

impl<'a> Fields<'a> {
    #[inline(always)]
    pub fn as_split(&self) -> Split<'a, '_> {
        Fields { text: self.text, starts: self.starts.as_ref(), gap: self.gap }
    }

    #[inline]
    fn reset(&mut self, text: &'a str, gap: usize) {
        (self.text, self.gap) = (text, gap as u32);
        self.starts.reset(text.len());
    }

    /// Splits at every `separator`.
    #[inline(always)]
    pub fn split(&mut self, text: &'a str, separator: &str) {
        self.reset(text, separator.len());
        let (starts, gap) = (&mut self.starts, self.gap);
        starts.push(0);
        match *separator.as_bytes() {
            [byte @ 1..=255] => mark_fields(starts, text.as_bytes(), byte),
            _ => starts.mark_after_each(text, separator),
        }
        starts.push(text.len() as u32 + gap);
    }

    /// Splits at the separators outside double quotes, as a spreadsheet writes them.
    pub fn split_quoted(&mut self, text: &'a str, separator: &str) {
        self.split(text, separator);
        let (mut inside, mut from) = (false, 0);
        let outside_quotes = |&start: &u32| {
            let Some(passed) = text.get(from..start as usize) else { return true };
            inside = (inside || passed.starts_with('"'))
                && (passed.matches('"').count() % 2 == 1) != inside;
            from = start as usize;
            !inside
        };
        self.starts.replace(self.starts.as_ref().iter().copied().filter(outside_quotes).collect());
    }

    /// Splits at runs of blanks outside double quotes. A field keeps all but one of the blanks
    /// after it. Returns whether the last quote was closed.
    #[inline]
    pub fn split_words(&mut self, text: &'a str) -> bool {
        self.reset(text, 1);
        let starts = &mut self.starts;
        let is_closed = mark_words(starts, text.as_bytes());
        // The padding of the last block looks like a word.
        starts.drop_one_past(text.len());
        starts.push(text.len() as u32 + 1);
        is_closed
    }

    /// Splits at fixed columns with one blank between them.
    pub fn split_fixed(&mut self, text: &'a str, columns: &[usize]) {
        self.reset(text, 0);
        // sacct pads by bytes; an editor that re-aligned the text would have gone by characters.
        let by_bytes = columns
            .iter()
            .all(|&at| at == 0 || text.as_bytes().get(at - 1).is_none_or(|byte| *byte == b' '));
        let offset = |at: usize| match by_bytes {
            true => at.min(text.len()),
            false => text.char_indices().nth(at).map_or(text.len(), |(offset, _)| offset),
        };
        self.starts.replace(
            columns.iter().map(|&at| offset(at) as u32).chain([text.len() as u32]).collect(),
        );
    }

    /// Joins fields so that field `n` is made of the next `widths[n]` of them.
    pub fn regroup(&mut self, widths: &[usize]) {
        let mut next = 0;
        let start = |width: &usize| {
            let start = self.starts.as_ref().get(next).copied();
            next += width;
            start
        };
        let starts = widths.iter().chain([&0]).filter_map(start).collect();
        self.starts.replace(starts);
    }
}

impl<'a, Offsets: AsRef<[u32]>> Fields<'a, Offsets> {
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.starts.as_ref().len().saturating_sub(1)
    }

    /// Where fields `first` to `last` are, or an empty range if there are fewer.
    #[inline(always)]
    pub fn range(&self, first: usize, last: usize) -> Range<usize> {
        match (self.starts.as_ref().get(first), self.starts.as_ref().get(last.wrapping_add(1))) {
            (Some(&from), Some(&to)) => from as usize..to.wrapping_sub(self.gap) as usize,
            _ => 0..0,
        }
    }

    #[inline(always)]
    pub fn ranges_from(&self, first: usize) -> impl Iterator<Item = Range<usize>> {
        let (starts, gap) = (self.starts.as_ref().get(first..).unwrap_or_default(), self.gap);
        starts.windows(2).map(move |pair| pair[0] as usize..pair[1].wrapping_sub(gap) as usize)
    }

    /// Those fields with the separators between them.
    #[inline(always)]
    pub fn span(&self, first: usize, last: usize) -> &'a str {
        part(self.text, self.range(first, last))
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &'a str {
        self.span(index, index)
    }

    /// Quicker than [`Self::get`], where no text is kept.
    #[inline(always)]
    pub fn bytes(&self, index: usize) -> &'a [u8] {
        self.text.as_bytes().get(self.range(index, index)).unwrap_or_default()
    }

    #[inline(always)]
    pub fn whole(&self, index: usize) -> Option<u64> {
        let Range { start, end } = self.range(index, index);
        whole_at_end(self.text.as_bytes().get(..end)?, end.wrapping_sub(start))
    }

    #[inline(always)]
    pub fn decimal(&self, index: usize) -> Option<f64> {
        let Range { start, end } = self.range(index, index);
        decimal_at_end(self.text.as_bytes().get(..end)?, end.wrapping_sub(start))
    }
}

/// Empty unless `range` is a part of `text`. Unlike `str::get`, this is inlined.
#[inline(always)]
pub fn part(text: &str, range: Range<usize>) -> &str {
    if let Some((before_its_end, _)) = text.split_at_checked(range.end)
        && let Some((_, part)) = before_its_end.split_at_checked(range.start)
    {
        return part;
    }
    std::hint::cold_path();
    ""
}

/// Where `part` stands in `text`, which it is a piece of.
#[inline]
pub fn place(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr().saturating_sub(text.as_ptr().addr()).min(text.len());
    start..(start + part.len()).min(text.len())
}

/// The text inside a pair of double quotes. Quotes within are still doubled.
#[inline]
pub fn unquote(field: &str) -> &str {
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
}

/// Makes doubled quotes single.
#[inline]
pub fn undouble(text: &str) -> std::borrow::Cow<'_, str> {
    if find(text.as_bytes(), b'"').is_some() {
        text.replace("\"\"", "\"").into()
    } else {
        text.into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn all<'a>(fields: &Fields<'a>) -> Vec<&'a str> {
        (0..fields.count()).map(|index| fields.get(index)).collect()
    }

    #[test]
    fn splitting_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..200))
                .filter_map(|_| random.choice(['a', ':', 'é', '#']))
                .collect();
            for separator in [":", ":#", "é"] {
                let mut fields = Fields::default();
                fields.split(&text, separator);
                assert_eq!(all(&fields), text.split(separator).collect::<Vec<_>>());
            }
        }
    }

    #[test]
    fn quotes_hold_across_blocks() {
        let long = format!("\"{} \"\"x\"\" y\"", "a ".repeat(70));
        let text = format!("1  {long} \"\" 2 ");
        let mut fields = Fields::default();
        assert!(fields.split_words(&text));
        assert_eq!(all(&fields), ["1 ", &long, "\"\"", "2 "]);
        assert!(!fields.split_words("1 \"open"));
    }

    #[test]
    fn spreadsheet_quotes_protect_separators() {
        let mut fields = Fields::default();
        fields.split_quoted(r#"a,"b,c,""d""",5" disk,"""#, ",");
        assert_eq!(all(&fields), ["a", r#""b,c,""d""""#, "5\" disk", "\"\""]);
    }
}
