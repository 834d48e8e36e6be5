//! Remembers which runs have been read, so that overlapping files count each once.

use foldhash::HashSet;

use crate::model::Timestamp;

const TABLES: usize = 4096;

/// Six bytes a run, in many small tables. A run's start picks a group of 16 tables, which keeps
/// the work in cache, and no table is large enough for its growth to double our memory.
///
/// Two different runs are confused only if they share a table and 48 bits: about one chance in
/// 20,000 for ten million runs.
pub struct Seen(Vec<HashSet<[u8; 6]>>);

impl Seen {
    pub fn new() -> Self {
        Self(vec![HashSet::default(); TABLES])
    }

    /// Whether this is the first time.
    #[inline]
    pub fn insert(&mut self, key: u64, start: Timestamp) -> bool {
        let [spread, _, rest @ ..] = key.to_le_bytes();
        let table = ((start >> 10) as usize).wrapping_mul(16) | usize::from(spread % 16);
        self.0[table % TABLES].insert(rest)
    }
}
