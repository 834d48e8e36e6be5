//! Remembers which runs have been read, so that each counts once.
//!
//! Copies of a run can differ, as when one listing cut its steps off. The fullest should count,
//! wherever it stands, so a read that meets such copies notes the best for a second read to wait for.

use foldhash::HashMap;

use crate::model::Timestamp;

/// The runs are shared among this many parts, which different threads can test at the same time.
pub const PARTS: usize = 4;
const TABLES: usize = 1024;
/// The bits of a stored word that stand for the copy. The others stand for the run.
const COPY_BITS: u64 = 0xffff;

/// What tells one run from another, and one of its copies from another.
#[derive(Clone, Copy, Default)]
pub struct Identity {
    pub run: u64,
    pub copy: Fullness,
}

/// Greater for the copy that should count.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fullness {
    pub cpu_seconds: u64,
    pub end: Timestamp,
    /// A hash of its figures.
    pub figures: u64,
}

impl Identity {
    pub fn part(&self) -> usize {
        self.run as usize % PARTS
    }
}

/// For each run with copies that differ, the fullest but for the first.
#[derive(Clone, Default)]
pub struct Rivals(HashMap<u64, Fullness>);

impl Rivals {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Whether a fuller copy of this run is known to come.
    #[inline]
    pub fn outdo(&self, identity: &Identity) -> bool {
        !self.0.is_empty() && self.0.get(&identity.run).is_some_and(|best| *best > identity.copy)
    }
}

/// An open-addressed set of words. It grows by a third, as doubling would waste too much of the
/// memory that ten million runs may take.
#[derive(Clone, Default)]
struct Table {
    /// 0 is an empty slot.
    slots: Vec<u64>,
    used: usize,
}

impl Table {
    /// The slot that holds the word's run, or the empty one where it belongs.
    #[inline]
    fn slot(&mut self, word: u64) -> &mut u64 {
        let mut at = (((word >> 32) * self.slots.len() as u64) >> 32) as usize;
        while self.slots[at] != 0 && (self.slots[at] ^ word) > COPY_BITS {
            at = if at + 1 == self.slots.len() { 0 } else { at + 1 };
        }
        &mut self.slots[at]
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![0; 16 + self.slots.len() * 4 / 3];
        for word in std::mem::replace(&mut self.slots, larger) {
            if word != 0 {
                *self.slot(word) = word;
            }
        }
    }

    /// Adds the word, unless its run is there. Returns the word that was.
    #[inline]
    fn add(&mut self, word: u64) -> Option<u64> {
        if self.used * 5 >= self.slots.len() * 4 {
            self.grow();
        }
        let slot = self.slot(word);
        if *slot != 0 {
            return Some(*slot);
        }
        *slot = word;
        self.used += 1;
        None
    }
}

/// One part of the runs, at about 12 bytes each. A run's time picks its table, which keeps the
/// work in cache.
///
/// Two runs are confused only if they share a table and 48 bits: about one chance in 20,000 for
/// ten million runs.
pub struct Seen {
    tables: Vec<Table>,
    pub rivals: Rivals,
}

impl Seen {
    pub fn new() -> Self {
        Self { tables: vec![Table::default(); TABLES], rivals: Rivals::default() }
    }

    /// Whether this is the first time.
    #[inline]
    pub fn insert(&mut self, identity: &Identity, start: Timestamp) -> bool {
        let spread = (identity.run >> 2) as usize % 4;
        let table = ((start >> 10) as usize).wrapping_mul(4) | spread;
        let word =
            (identity.run & !COPY_BITS | identity.copy.figures & COPY_BITS).max(COPY_BITS + 1);

        let earlier = self.tables[table % TABLES].add(word);
        if earlier.is_some_and(|earlier| earlier != word) {
            let best = self.rivals.0.entry(identity.run).or_default();
            *best = identity.copy.max(*best);
        }
        earlier.is_none()
    }
}
