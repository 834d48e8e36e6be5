//! When something last happened to a person or a script, kept for a short while and under no name.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash};
use std::path::Path;

use super::slip::Slip;
use crate::model::{History, Timestamp};

pub struct Marks {
    slip: Slip<BTreeMap<u64, Timestamp>>,
    times: BTreeMap<u64, Timestamp>,
    now: Timestamp,
}

fn hash(key: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}

impl Marks {
    /// Removes those that are over `kept_for` seconds old.
    pub fn open(folder: &Path, name: &str, kept_for: i64, now: Timestamp) -> Self {
        let slip = Slip::new(folder, name);
        let mut times: BTreeMap<u64, Timestamp> = slip.read().unwrap_or_default();
        if times.extract_if(.., |_, at| now.saturating_sub(*at) > kept_for).count() > 0 {
            slip.write(&times);
        }
        Self { slip, times, now }
    }

    /// Who was forgotten, for as long as `publish` could still find their earlier jobs in the records.
    pub fn forgotten(folder: &Path, now: Timestamp) -> Self {
        Self::open(folder, "forgotten", i64::from(History::WEEKS + 1) * 7 * 86_400, now)
    }

    pub fn set(&mut self, key: impl Hash) {
        self.times.insert(hash(key), self.now);
        self.slip.write(&self.times);
    }

    pub fn when(&self, key: impl Hash) -> Option<Timestamp> {
        self.times.get(&hash(key)).copied()
    }
}
