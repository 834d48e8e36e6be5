//! Remembers which runs have been read, so that each counts once.
//!
//! Copies of a run can differ, as when one listing cut its steps off. The fullest should count,
//! wherever it stands, so a read that meets such copies notes the best for a second read to wait for.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashMap;
use prefetch_index::prefetch_index;

use crate::model::{Job, Timestamp};

/// The runs are shared among this many parts, which different threads can test at the same time.
pub const PARTS: usize = 4;
const TABLES: usize = 1024;
const SLOTS_A_PAGE: usize = 128;
const FEWEST_NEW_PAGES: usize = 4;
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
    pub cpu_seconds: i64,
    pub end: Timestamp,
    pub has_gpu_use: bool,
    /// A hash of its figures.
    pub figures: u64,
}

impl Identity {
    /// `more` tells this run from others with its id and start, such as one cluster's from
    /// another's.
    #[inline(always)]
    pub fn of(job: &Job, more: impl Hash) -> Self {
        let state = foldhash::quality::FixedState::default();
        let mut run = state.build_hasher();
        run.write(job.id.as_bytes());
        run.write(job.task.as_bytes());
        run.write(job.user.as_bytes());
        run.write_i64(job.start);
        more.hash(&mut run);

        let cpu_seconds = job.cpu_seconds.unwrap_or(0.0) as i64;
        let peak = job.memory_peak.unwrap_or_default();
        let mut figures = state.build_hasher();
        figures.write(job.hosts.as_bytes());
        figures.write(job.name.as_bytes());
        figures.write(job.account.as_bytes());
        figures.write(job.partition.as_bytes());
        figures.write_i64(job.submit.unwrap_or(0));
        figures.write_u64(job.gpu_use.map_or(u64::MAX, f64::to_bits));
        figures.write_i64(job.end ^ cpu_seconds.rotate_left(32));
        figures.write_u64(peak.0);
        figures.write_u64(job.request.fingerprint());
        figures.write_u32(job.elapsed.0);
        figures.write_u32(job.state as u32);

        let copy = Fullness {
            cpu_seconds,
            end: job.end,
            has_gpu_use: job.gpu_use.is_some(),
            figures: figures.finish(),
        };
        Self { run: run.finish(), copy }
    }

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
    /// 0 is an empty slot. Pages of one size can be used again by any table, where whole tables
    /// would leave ever larger holes in the heap.
    #[expect(clippy::vec_box)]
    pages: Vec<Box<[u64; SLOTS_A_PAGE]>>,
    used: usize,
}

impl Table {
    #[inline(always)]
    fn slots(&self) -> usize {
        self.pages.len() * SLOTS_A_PAGE
    }

    #[inline(always)]
    fn home(&self, word: u64) -> usize {
        (((word >> 32) * self.slots() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn word_at(&self, at: usize) -> u64 {
        self.pages.get(at / SLOTS_A_PAGE).map_or(0, |page| page[at % SLOTS_A_PAGE])
    }

    /// The slot that holds the word's run, or the empty one where it belongs.
    #[inline]
    fn slot(&mut self, word: u64) -> &mut u64 {
        let is_another = |held: u64| held != 0 && (held ^ word) > COPY_BITS;
        let mut at = self.home(word);
        while is_another(self.word_at(at)) {
            at = if at + 1 == self.slots() { 0 } else { at + 1 };
        }
        &mut self.pages[at / SLOTS_A_PAGE][at % SLOTS_A_PAGE]
    }

    #[cold]
    fn grow(&mut self) {
        let count = (self.pages.len() * 4 / 3).max(self.pages.len() + FEWEST_NEW_PAGES);
        let larger = vec![Box::new([0; SLOTS_A_PAGE]); count];
        for page in std::mem::replace(&mut self.pages, larger) {
            page.iter().filter(|word| **word != 0).for_each(|word| *self.slot(*word) = *word);
        }
    }

    /// Adds the word, unless its run is there. Returns the word that was.
    #[inline]
    fn add(&mut self, word: u64) -> Option<u64> {
        if self.used * 5 >= self.slots() * 4 {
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

/// What is kept of a run, and where.
#[derive(Clone, Copy)]
pub struct Mark {
    table: usize,
    word: u64,
}

impl Mark {
    #[inline]
    pub fn of(identity: &Identity, start: Timestamp) -> Self {
        let spread = (identity.run >> 2) as usize % 4;
        let table = (((start >> 10) as usize).wrapping_mul(4) | spread) % TABLES;
        let word = identity.run & !COPY_BITS | identity.copy.figures & COPY_BITS;
        Self { table, word: word.max(COPY_BITS + 1) }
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

    /// Starts to bring a mark's place into the cache. Another core most likely has it, and the
    /// processor can wait for many at once.
    #[inline(always)]
    pub fn warm(&self, mark: Mark) {
        let table = &self.tables[mark.table];
        let at = table.home(mark.word);
        if let Some(page) = table.pages.get(at / SLOTS_A_PAGE) {
            // The search for a free slot often runs on into the next line of the cache.
            prefetch_index(page.as_slice(), at % SLOTS_A_PAGE);
            prefetch_index(page.as_slice(), at % SLOTS_A_PAGE + 4);
        }
    }

    /// Whether this is the first time.
    #[inline]
    pub fn insert(&mut self, Mark { table, word }: Mark, identity: &Identity) -> bool {
        let earlier = self.tables[table].add(word);
        if earlier.is_some_and(|earlier| earlier != word) {
            let best = self.rivals.0.entry(identity.run).or_default();
            *best = identity.copy.max(*best);
        }
        earlier.is_none()
    }
}
