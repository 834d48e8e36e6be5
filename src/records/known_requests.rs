//! The requests that one thread has parsed. A log repeats the same few words for thousands of runs.

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;

use crate::model::{Job, Resource, SharedRequest, Spread};

/// About 2 MiB.
const MOST_KNOWN: usize = 8192;

#[derive(Default)]
pub struct KnownRequests {
    hasher: foldhash::fast::RandomState,
    known: HashTable<(Words, SharedRequest, Spread)>,
    nothing: SharedRequest,
}

/// What the words of a request come to.
pub struct Parsed {
    pub request: SharedRequest,
    pub spread: Spread,
    /// `None` if it is a known one, which names none.
    pub resources: Option<Vec<Resource>>,
}

impl From<Job<'_>> for Parsed {
    fn from(Job { request, spread, resources, .. }: Job) -> Self {
        Self { request, spread, resources: Some(resources) }
    }
}

/// Stands for all that a request is worked out from.
#[derive(Clone, Copy, PartialEq)]
pub struct Words(u64);

/// Hashes without the end mark of a `str`, which our hasher does not need.
pub struct Text<'t>(pub &'t str);

impl Hash for Text<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.0.as_bytes());
    }
}

impl KnownRequests {
    /// An empty request, for a job whose own has yet to be read.
    pub fn nothing(&self) -> SharedRequest {
        self.nothing.clone()
    }

    #[inline(always)]
    #[expect(clippy::manual_hash_one, reason = "that is not inlined")]
    pub fn words(&self, all_it_depends_on: impl Hash) -> Words {
        let mut hasher = self.hasher.build_hasher();
        all_it_depends_on.hash(&mut hasher);
        Words(hasher.finish())
    }

    #[inline(always)]
    pub fn get(&self, words: Words) -> Option<Parsed> {
        let (_, request, spread) = self.known.find(words.0, |(known, ..)| *known == words)?.clone();
        Some(Parsed { request, spread, resources: None })
    }

    /// Site resources belong to the job, so a request that named any is parsed again.
    pub fn remember(&mut self, words: Words, job: &Job) {
        if self.known.len() == MOST_KNOWN {
            self.known.clear();
        }
        if job.resources.is_empty() {
            let place =
                self.known.entry(words.0, |(known, ..)| *known == words, |(known, ..)| known.0);
            place.insert((words, job.request.clone(), job.spread));
        }
    }
}
