//! Walks a line's fields from left to right, for long records of which only some fields are read.
//!
//! The separators of a whole block are found at once, as one bit for each byte. A field that is
//! passed over then costs next to nothing, where [`super::fields::Fields`] notes every one.

use super::fields::{part, place};
use super::starts::mark_bits;
use crate::model::text::{decimal_at_end, whole_at_end};

/// How many bytes one look at the bits is sure to cover.
const REACH: usize = 56;

/// Where one byte stands in a text.
pub struct Separators<'a> {
    text: &'a str,
    /// Each byte is for eight of the text, the first in its lowest bit.
    bits: Vec<u8>,
}

impl<'a> Separators<'a> {
    /// `separator` is ASCII.
    pub fn of(text: &'a str, separator: u8) -> Self {
        Self { text, bits: mark_bits(text.as_bytes(), separator) }
    }

    /// Stands before the first field of `line`, which is a piece of the text.
    #[inline(always)]
    pub fn cursor(&self, line: &'a str) -> Cursor<'a, '_> {
        Cursor { line, bits: &self.bits, offset: place(self.text, line).start, start: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a, 's> {
    line: &'a str,
    bits: &'s [u8],
    /// Of the line in its text.
    offset: usize,
    /// Of the next field in the line. Past its end once the last field is taken.
    start: usize,
}

impl<'a> Cursor<'a, '_> {
    /// The next fields. It is quickest if together they are within [`REACH`].
    #[inline(always)]
    pub fn take<const N: usize>(&mut self) -> [Field<'a>; N] {
        let (mut ahead, start) = (bits_from(self.bits, self.offset + self.start), self.start);
        let (mut ends, mut are_in_reach) = ([0; N], false);
        for end in &mut ends {
            (*end, are_in_reach) = (start + ahead.trailing_zeros() as usize, ahead != 0);
            ahead &= ahead.wrapping_sub(1);
        }
        if !are_in_reach || ends[N - 1] > self.line.len() {
            std::hint::cold_path();
            ends = distant_ends(self.bits, self.offset, self.line.len(), start);
        }

        let mut fields = [Field { line: self.line, start, end: start }; N];
        for (field, end) in fields.iter_mut().zip(ends) {
            (field.start, field.end) = (self.start, end);
            self.start = end + 1;
        }
        fields
    }

    /// The next fields, without moving past them.
    #[inline(always)]
    pub fn peek<const N: usize>(mut self) -> [Field<'a>; N] {
        self.take()
    }

    /// Whether enough bytes are left for so many fields, if all were empty.
    #[inline(always)]
    pub fn may_have(&self, fields: usize) -> bool {
        self.start + fields <= self.line.len() + 1
    }
}

/// The separators at and after a place in the text.
#[inline(always)]
fn bits_from(bits: &[u8], place: usize) -> u64 {
    let eight = bits.get(place / 8..place / 8 + 8).and_then(<[u8]>::first_chunk);
    eight.map_or(0, |bytes| u64::from_le_bytes(*bytes) >> (place % 8))
}

/// Where the fields from `start` end, in a line of this `length` at this `offset`.
#[inline(never)]
fn distant_ends<const N: usize>(
    bits: &[u8],
    offset: usize,
    length: usize,
    mut start: usize,
) -> [usize; N] {
    let mut ends = [0; N];
    for end in &mut ends {
        let mut at = start;
        while at < length && bits_from(bits, offset + at) == 0 {
            at += REACH;
        }
        let separator = at + bits_from(bits, offset + at).trailing_zeros() as usize;
        *end = separator.min(length).max(start);
        start = *end + 1;
    }
    ends
}

/// One that the line lacks reads as empty.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    line: &'a str,
    start: usize,
    end: usize,
}

impl<'a> Field<'a> {
    #[inline(always)]
    pub fn is_missing(self) -> bool {
        self.start > self.line.len()
    }

    /// This and the fields up to `last`, with the separators between them.
    #[inline(always)]
    pub fn through(self, last: Self) -> Self {
        Self { end: last.end, ..self }
    }

    #[inline(always)]
    pub fn text(self) -> &'a str {
        part(self.line, self.start..self.end)
    }

    /// Quicker than [`Self::text`], where no text is kept.
    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        let Some(bytes) = self.line.as_bytes().get(self.start..self.end) else {
            std::hint::cold_path();
            return &[];
        };
        bytes
    }

    #[inline(always)]
    pub fn whole(self) -> Option<u64> {
        whole_at_end(self.line.as_bytes().get(..self.end)?, self.end - self.start)
    }

    /// [`Self::whole`], for a field that is nearly always one digit.
    #[inline(always)]
    pub fn small_whole(self) -> Option<u64> {
        match self.bytes() {
            [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
            _ => self.whole(),
        }
    }

    #[inline(always)]
    pub fn decimal(self) -> Option<f64> {
        decimal_at_end(self.line.as_bytes().get(..self.end)?, self.end - self.start)
    }
}

#[test]
fn fields_agree_with_the_standard_library_however_many_are_taken_at_once() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut piece = |_| match random.u8(..40) {
            0 => "\n".to_owned(),
            1 => "x".repeat(random.usize(..150)),
            2..20 => ":".to_owned(),
            _ => "é7".to_owned(),
        };
        let text: String = (0..120).map(&mut piece).collect();
        let separators = Separators::of(&text, b':');
        for line in text.split('\n') {
            let (mut cursor, mut taken) = (separators.cursor(line), Vec::new());
            while cursor.may_have(1) {
                match random.u8(..3) {
                    0 => taken.extend(cursor.take::<1>()),
                    1 => taken.extend(cursor.take::<3>()),
                    _ => taken.extend(cursor.take::<14>()),
                }
            }
            let (missing, present): (Vec<_>, _) = taken.into_iter().partition(|f| f.is_missing());
            assert!(present.into_iter().map(Field::text).eq(line.split(':')), "{line}");
            assert!(missing.into_iter().all(|f| f.text().is_empty() && f.whole().is_none()));
        }
    }
}
