//! Finding where a record's fields start, 64 bytes at a time.

use multiversion::multiversion;
use wide::u8x16;

/// How many offsets [`Starts::mark`] may write at once.
const ROOM: usize = 72;

/// Each 64 bytes with their offset, the last padded with zeros in `spare`.
#[inline(always)]
fn blocks<'b>(
    bytes: &'b [u8],
    spare: &'b mut [u8; 64],
) -> impl Iterator<Item = (u32, &'b [u8; 64])> {
    let (whole, tail) = bytes.as_chunks::<64>();
    spare[..tail.len()].copy_from_slice(tail);
    (0..).step_by(64).zip(whole.iter().chain((!tail.is_empty()).then_some(&*spare)))
}

/// One bit for each byte of `block` that equals `byte`.
#[inline(always)]
fn matches(block: &[u8; 64], byte: u8) -> u64 {
    let mut mask = 0;
    for (index, lane) in block.as_chunks::<16>().0.iter().enumerate() {
        let found = u8x16::from_array(*lane).simd_eq(u8x16::splat(byte)).to_bitmask();
        mask |= u64::from(found) << (16 * index);
    }
    mask
}

/// One bit for each byte that is `separator`, and then at least eight bytes of zeros. This and the
/// next two take half the time with instructions that the oldest x86-64 lacks, so they are compiled twice.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn mark_bits(bytes: &[u8], separator: u8) -> Vec<u8> {
    let (whole, tail) = bytes.as_chunks::<64>();
    let mut words = Vec::with_capacity(whole.len() + 2);
    words.extend(whole.iter().map(|block| matches(block, separator).to_le_bytes()));
    let in_the_tail: u64 =
        blocks(tail, &mut [0; 64]).map(|(_, block)| matches(block, separator)).sum();
    words.extend([in_the_tail.to_le_bytes(), [0; 8]]);
    words.into_flattened()
}

/// Marks the byte after each `separator`.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn mark_fields(starts: &mut Starts, bytes: &[u8], separator: u8) {
    let (whole, tail) = bytes.as_chunks::<64>();
    for (base, block) in (1..).step_by(64).zip(whole) {
        starts.mark(base, matches(block, separator));
    }

    // Looking at some bytes twice is quicker than copying the rest to a block of their own.
    let in_the_tail = match bytes.last_chunk() {
        Some(last) => matches(last, separator).unbounded_shr(64 - tail.len() as u32),
        None => blocks(tail, &mut [0; 64]).map(|(_, block)| matches(block, separator)).sum(),
    };
    starts.mark((bytes.len() - tail.len()) as u32 + 1, in_the_tail);
}

/// Marks each word outside double quotes. Returns whether the last quote was closed.
#[multiversion(targets("x86_64+avx2+bmi1+popcnt"))]
pub fn mark_words(starts: &mut Starts, bytes: &[u8]) -> bool {
    let (mut inside, mut after_blank) = (0u64, 1u64);
    for (base, block) in blocks(bytes, &mut [0; 64]) {
        // A running parity of the quotes marks the bytes inside strings.
        let mut quoted = matches(block, b'"');
        for by in [1, 2, 4, 8, 16, 32] {
            quoted ^= quoted << by;
        }
        quoted ^= inside;

        let blanks = matches(block, b' ') & !quoted;
        starts.mark(base, !blanks & (blanks << 1 | after_blank));
        inside = 0u64.wrapping_sub(quoted >> 63);
        after_blank = blanks >> 63;
    }
    inside == 0
}

/// For each value of a byte, the places of its set bits.
static SET_BITS: [[u32; 8]; 256] = {
    let (mut table, mut byte) = ([[0; 8]; 256], 0usize);
    while byte < 256 {
        let (mut bits, mut count) = (byte, 0);
        while bits != 0 {
            table[byte][count] = bits.trailing_zeros();
            (bits, count) = (bits & (bits - 1), count + 1);
        }
        byte += 1;
    }
    table
};

/// Offsets, in storage that never shrinks.
#[derive(Default)]
pub struct Starts {
    storage: Vec<u32>,
    length: usize,
}

impl Starts {
    /// Makes room for a field at every byte, and for what [`Self::mark`] writes ahead.
    #[inline]
    pub fn reset(&mut self, bytes: usize) {
        if self.storage.len() < bytes + 2 + ROOM {
            self.storage.resize(bytes + 2 + ROOM, 0);
        }
        self.length = 0;
    }

    #[inline]
    pub fn push(&mut self, start: u32) {
        self.storage[self.length] = start;
        self.length += 1;
    }

    /// Adds the offset of each bit. Writing eight offsets for each eight bits, wanted or not, needs
    /// no branch.
    #[inline(always)]
    fn mark(&mut self, base: u32, mask: u64) {
        let Some(room) = self.storage[self.length..].first_chunk_mut::<ROOM>() else { return };
        let mut count = 0;
        // As a loop this takes three times as long, unless the compiler is told to spare no effort.
        macro_rules! for_bytes {
            ($($byte:literal)+) => {$(
                let bits = mask >> (8 * $byte) & 0xff;
                let places = &SET_BITS[bits as usize];
                let offsets: [u32; 8] = std::array::from_fn(|at| base + (places[at] | (8 * $byte)));
                // The count is under 64 here, which this shows the compiler.
                room[count % 64..][..8].copy_from_slice(&offsets);
                count += bits.count_ones() as usize;
            )+};
        }
        for_bytes!(0 1 2 3 4 5 6 7);
        self.length += count;
    }

    #[inline(never)]
    pub fn mark_after_each(&mut self, text: &str, separator: &str) {
        text.match_indices(separator).for_each(|(at, _)| self.push((at + separator.len()) as u32));
    }

    /// Drops the last offset, if it is at or past `end`.
    #[inline]
    pub fn drop_one_past(&mut self, end: usize) {
        self.length -= usize::from(self.as_ref().last().is_some_and(|last| *last as usize >= end));
    }

    pub fn replace(&mut self, storage: Vec<u32>) {
        (self.length, self.storage) = (storage.len(), storage);
    }
}

impl AsRef<[u32]> for Starts {
    #[inline(always)]
    fn as_ref(&self) -> &[u32] {
        &self.storage[..self.length]
    }
}
