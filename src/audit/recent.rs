//! What the last eight weeks show of the work done under one name.

use super::family::highest;
use crate::launcher::Launched;
use crate::model::{ANY_NAME, Bytes, FamilyWeek, History, Peaks, Request, Seconds, Week};

/// What a raised figure leaves above the most that any run took.
pub const ROOM: f64 = 1.25;

pub struct Recent<'h> {
    /// In order of week.
    pub families: Vec<(Week, &'h FamilyWeek)>,
}

impl<'h> Recent<'h> {
    /// Up to and including the week `last`. Where a name says nothing, as when either side was grouped
    /// by request alone, the request must match too.
    pub fn of(stem: &str, request: &Request, history: &'h History, last: Week) -> Self {
        let is_vague = Launched::from_stem(stem).is_some_and(|launched| launched.unit.is_none());
        let mut families = Vec::new();
        for (week, all) in history.recent(last) {
            let (same_name, unnamed) = match stem {
                ANY_NAME => (&[][..], &all[..]),
                _ if is_vague => (&[][..], named(all, stem)),
                _ => (named(all, stem), named(all, ANY_NAME)),
            };
            let alike = unnamed.iter().filter(|family| has_request(family, request));
            families.extend(same_name.iter().chain(alike).map(|family| (*week, family)));
        }
        Self { families }
    }

    /// Adds the weeks before `last` that know the same work by another stem. With a request, that
    /// must match.
    pub fn add_alias(
        &mut self,
        stem: &str,
        request: Option<&Request>,
        history: &'h History,
        last: Week,
    ) {
        let is_alike = |family: &&FamilyWeek| request.is_none_or(|own| has_request(family, own));
        for (week, all) in history.recent(last).iter().filter(|(week, _)| *week < last) {
            let alike = named(all, stem).iter().filter(is_alike);
            self.families.extend(alike.map(|family| (*week, family)));
        }
        self.families.sort_by_key(|(week, _)| *week);
    }

    pub fn all(&self) -> impl Iterator<Item = &'h FamilyWeek> {
        self.families.iter().map(|(_, family)| *family)
    }

    /// Those with the cores and memory of this request.
    pub fn with(&self, request: &Request) -> impl Iterator<Item = (Week, &'h FamilyWeek)> {
        self.families.iter().copied().filter(|(_, family)| has_request(family, request))
    }

    /// The largest peak of any run, or what one held when it was killed for memory.
    pub fn need(&self) -> Option<Bytes> {
        self.all().filter_map(FamilyWeek::need).max()
    }

    /// The most that any run may have needed, with files that it kept in memory.
    pub fn possible_need(&self) -> Option<Bytes> {
        self.need().max(self.all().filter_map(|runs| runs.peak_with_files).max())
    }

    /// The most that any run is known to have needed. File cache shows no need.
    pub fn proven_need(&self, peaks: Peaks, request: &Request) -> Option<Bytes> {
        let proven = |runs: &FamilyWeek| match runs.peak {
            Some(peak) if peaks.may_be_cache(request, peak, runs.memory) => {
                runs.resident_peak.max(runs.killed_at())
            }
            _ => runs.need(),
        };
        self.all().filter_map(proven).max()
    }

    /// What the runs may have needed, for a request that is spread evenly over its nodes.
    pub fn even_need(&self) -> Option<Bytes> {
        self.all().filter_map(FamilyWeek::even_need).max()
    }

    /// The highest average of any run, as is the next.
    pub fn busy_cores(&self) -> Option<f64> {
        highest(self.all().filter_map(|family| family.busy_cores))
    }

    pub fn busy_gpus(&self) -> Option<f64> {
        highest(self.all().filter_map(|family| family.busy_gpus))
    }

    /// What to ask for after running out of `held`: twice that, or more if other runs needed more.
    pub fn more_memory_than(&self, held: Option<Bytes>) -> Option<Bytes> {
        let known = self.even_need().unwrap_or_default();
        held.map(|held| held.times(2.0).max(known.times(ROOM)))
    }

    /// The same for time.
    pub fn more_time_than(&self, limit: Option<Seconds>) -> Option<Seconds> {
        limit.map(|limit| limit.times(2.0).max(self.longest().times(ROOM)))
    }

    pub fn longest(&self) -> Seconds {
        self.all().map(|family| family.longest).max().unwrap_or_default()
    }
}

fn has_request(family: &FamilyWeek, request: &Request) -> bool {
    family.cores == request.cores && family.memory == request.memory
}

/// `families` are in order of stem.
fn named<'h>(families: &'h [FamilyWeek], stem: &str) -> &'h [FamilyWeek] {
    // Most differ in their first byte, so this is quicker than comparing them as strings.
    let order = |family: &FamilyWeek| family.stem.bytes().cmp(stem.bytes());
    let from_it = &families[families.partition_point(|family| order(family).is_lt())..];
    &from_it[..from_it.iter().take_while(|family| order(family).is_eq()).count()]
}
