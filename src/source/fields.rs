//! Finding lines and fields, 64 bytes at a time.

use wide::u8x16;

/// Lines without their `\n` or `\r\n`.
pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || (!rest.is_empty()).then(|| take_line(&mut rest)))
}

/// Removes the first line from `rest` and returns it.
#[inline]
pub fn take_line<'a>(rest: &mut &'a str) -> &'a str {
    let (line, after) = match memchr::memchr(b'\n', rest.as_bytes()) {
        Some(end) => (&rest[..end], &rest[end + 1..]),
        None => (*rest, &rest[rest.len()..]),
    };
    *rest = after;
    // Joined files may have a byte-order mark in the middle.
    line.trim_end_matches('\r').trim_start_matches('\u{feff}')
}

/// Also true of a spreadsheet's empty row, which is all separators.
#[inline]
pub fn is_blank(line: &str) -> bool {
    line.bytes().all(|byte| matches!(byte, b' ' | b'\t' | b',' | b';' | b'|' | b'"' | 0x1a))
}

/// Like `str::split_once` for an ASCII separator, and quicker on short text.
#[inline]
pub fn cut(text: &str, separator: u8) -> Option<(&str, &str)> {
    let at = text.bytes().position(|byte| byte == separator)?;
    Some((&text[..at], &text[at + 1..]))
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
#[inline]
pub fn clock_seconds(text: &str) -> Option<f64> {
    use crate::model::text::{decimal, whole};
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

/// Calls `visit` with the offset and content of each 64 bytes, the last padded with zeros.
#[inline]
fn each_block(bytes: &[u8], mut visit: impl FnMut(u32, &[u8; 64])) {
    let (blocks, tail) = bytes.as_chunks::<64>();
    for (index, block) in blocks.iter().enumerate() {
        visit(index as u32 * 64, block);
    }
    if !tail.is_empty() {
        let mut padded = [0; 64];
        padded[..tail.len()].copy_from_slice(tail);
        visit(blocks.len() as u32 * 64, &padded);
    }
}

/// One bit for each byte of `block` that equals `byte`.
#[inline]
fn matches(block: &[u8; 64], byte: u8) -> u64 {
    let lanes = block.as_chunks::<16>().0.iter().enumerate();
    lanes.fold(0, |mask, (index, lane)| {
        let found = u8x16::from_array(*lane).simd_eq(u8x16::splat(byte)).to_bitmask();
        mask | u64::from(found) << (16 * index)
    })
}

/// The fields of one record. Its storage is reused from record to record.
#[derive(Default)]
pub struct Fields<'a> {
    text: &'a str,
    /// Where each field begins, then where one more would.
    starts: Vec<u32>,
    /// The length of the separator.
    gap: u32,
}

impl<'a> Fields<'a> {
    #[inline]
    fn mark(starts: &mut Vec<u32>, base: u32, mut mask: u64) {
        starts.extend((0..mask.count_ones()).map(|_| {
            let at = base + mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
            at
        }));
    }

    fn reset(&mut self, text: &'a str, gap: usize) {
        (self.text, self.gap) = (text, gap as u32);
        self.starts.clear();
    }

    /// Splits at every `separator`.
    #[inline]
    pub fn split(&mut self, text: &'a str, separator: &str) {
        self.reset(text, separator.len());
        let (starts, gap) = (&mut self.starts, self.gap);
        starts.push(0);
        match *separator.as_bytes() {
            [byte @ 1..=255] => each_block(text.as_bytes(), |base, block| {
                Self::mark(starts, base + 1, matches(block, byte));
            }),
            _ => starts.extend(text.match_indices(separator).map(|(at, _)| at as u32 + gap)),
        }
        starts.push(text.len() as u32 + gap);
    }

    /// Splits at the separators outside double quotes, as a spreadsheet writes them.
    pub fn split_quoted(&mut self, text: &'a str, separator: &str) {
        self.split(text, separator);
        let (mut inside, mut from) = (false, 0);
        let end = self.starts.pop();
        self.starts.retain(|&start| {
            let passed = &text[from..start as usize];
            inside = (inside || passed.starts_with('"')) && {
                (passed.matches('"').count() % 2 == 1) != inside
            };
            from = start as usize;
            !inside
        });
        self.starts.extend(end);
    }

    /// Splits at runs of blanks outside double quotes. A field keeps all but one of the blanks
    /// after it. Returns whether the last quote was closed.
    #[inline]
    pub fn split_words(&mut self, text: &'a str) -> bool {
        self.reset(text, 1);
        let starts = &mut self.starts;
        let (mut inside, mut after_blank) = (0u64, 1u64);
        each_block(text.as_bytes(), |base, block| {
            // A running parity of the quotes marks the bytes inside strings.
            let quotes = matches(block, b'"');
            let quoted = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |m, by| m ^ (m << by)) ^ inside;
            let blanks = matches(block, b' ') & !quoted;
            Self::mark(starts, base, !blanks & (blanks << 1 | after_blank));
            inside = 0u64.wrapping_sub(quoted >> 63);
            after_blank = blanks >> 63;
        });
        // The padding of the last block looks like a word.
        starts.pop_if(|start| *start as usize >= text.len());
        starts.push(text.len() as u32 + 1);
        inside == 0
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    /// Fields `first` to `last` with the separators between them, or nothing if there are fewer.
    #[inline]
    pub fn span(&self, first: usize, last: usize) -> &'a str {
        match (self.starts.get(first), self.starts.get(last.wrapping_add(1))) {
            (Some(&from), Some(&to)) => {
                self.text.get(from as usize..to.wrapping_sub(self.gap) as usize).unwrap_or("")
            }
            _ => "",
        }
    }

    #[inline]
    pub fn get(&self, index: usize) -> &'a str {
        self.span(index, index)
    }

    /// Joins fields so that field `n` is made of the next `widths[n]` of them.
    pub fn regroup(&mut self, widths: &[usize]) {
        let mut next = 0;
        let mut starts = Vec::with_capacity(widths.len() + 1);
        for width in widths.iter().chain([&0]) {
            starts.extend(self.starts.get(next));
            next += width;
        }
        self.starts = starts;
    }

    /// Splits at fixed columns, counted in characters, with one blank between them.
    pub fn split_fixed(&mut self, text: &'a str, columns: &[usize]) {
        self.reset(text, 0);
        let offsets: Vec<_> = text.char_indices().map(|(at, _)| at).collect();
        // sacct pads by bytes; an editor that re-aligned the text would have gone by characters.
        let by_bytes = columns
            .iter()
            .all(|&at| at == 0 || text.as_bytes().get(at - 1).is_none_or(|b| *b == b' '));
        let offset = |at: usize| {
            if by_bytes {
                at.min(text.len())
            } else {
                offsets.get(at).copied().unwrap_or(text.len())
            }
        };
        self.starts.extend(columns.iter().map(|&at| offset(at) as u32));
        self.starts.push(text.len() as u32);
    }
}

/// The text inside a pair of double quotes. Quotes within are still doubled.
#[inline]
pub fn unquote(field: &str) -> &str {
    field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(field)
}

/// Makes doubled quotes single.
#[inline]
pub fn undouble(text: &str) -> std::borrow::Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'"') {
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
