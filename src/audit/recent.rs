//! What the last eight weeks show of the work done under one name.

use std::cmp::Reverse;

use super::family::{Family, REAL_WORK};
use super::runs::highest;
use crate::launcher::{Launched, Role};
use crate::model::{ANY_NAME, Bytes, FamilyWeek, Load, Peaks, Request, Seconds, Size, Span, Week};

/// Busier runs set no figure for cores if they had at most this part of the hours, and were short.
const FEW_HOURS: f64 = 0.05;
/// Some people work out a new request for every job. A name's earlier ones are remembered as one.
const MOST_REQUESTS_KEPT: usize = 64;
/// Someone who has gone back to a request before has given it up only after so many other runs.
const RUNS_TO_GIVE_UP_AGAIN: u32 = 3;
/// What a raised figure leaves above the most that any run took.
pub const ROOM: f64 = 1.25;

pub struct Recent<'h> {
    /// In order of week.
    pub families: Vec<(Week, &'h FamilyWeek)>,
    /// The busiest first. The first `slight` of them set no figure for cores.
    loads: Vec<Load>,
    slight: usize,
}

impl<'h> Recent<'h> {
    /// Where a name says nothing, as when either side was grouped
    /// by request alone, the request must match too.
    pub fn of(stem: &str, request: &Request, weeks: &'h [(Week, Vec<FamilyWeek>)]) -> Self {
        let is_vague = Launched::from_stem(stem).is_some_and(|launched| launched.unit.is_none());
        let mut families = Vec::new();
        for (week, all) in weeks {
            let (same_name, unnamed) = match stem {
                ANY_NAME => (&[][..], &all[..]),
                _ if is_vague => (&[][..], named(all, stem)),
                _ => (named(all, stem), named(all, ANY_NAME)),
            };
            let alike = unnamed.iter().filter(|family| has_request(family, request));
            families.extend(same_name.iter().chain(alike).map(|family| (*week, family)));
        }
        let mut loads: Vec<_> =
            families.iter().flat_map(|(_, runs)| &runs.loads).copied().collect();
        loads.sort_by(|a, b| b.busy_cores.total_cmp(&a.busy_cores));
        Self { families, slight: slight_among(&loads), loads }
    }

    pub fn all(&self) -> impl Iterator<Item = &'h FamilyWeek> {
        self.families.iter().map(|(_, family)| *family)
    }

    /// When its runs with these amounts were.
    pub fn span_of(&self, size: Size) -> Option<Span> {
        let own = self.all().filter(|runs| runs.size.amounts() == size.amounts());
        own.map(|runs| runs.span).reduce(Span::and)
    }

    /// The latest amounts that are new since the family's last run, and have done real work.
    pub fn successor_of(&self, family: &Family) -> Option<Size> {
        let (own, span) = (family.id.size, self.span_of(family.id.size)?);
        let older = self.all().filter(|runs| runs.span.first_submit <= span.last_submit);
        let older: foldhash::HashSet<_> = older.map(|runs| runs.size.amounts()).collect();

        // A tool that asks for more is trying again, or has a larger input.
        let is_a_change = |size: Size| {
            family.role() != Role::Task || (size.cores <= own.cores && size.memory <= own.memory)
        };
        let seconds: f64 = family.groups.iter().map(|it| it.sums.usage.seconds as f64).sum();
        let real_work = seconds / family.jobs_that(|_| true).max(1) as f64 * REAL_WORK;
        let others = || {
            self.all().filter(|runs| {
                runs.size.amounts() != own.amounts()
                    && runs.did_the_work()
                    && runs.longest.as_f64() >= real_work
                    && is_a_change(runs.size)
            })
        };
        let later: Vec<_> = others()
            .filter(|runs| runs.span.follows(span) && !older.contains(&runs.size.amounts()))
            .collect();

        let came_back = others().any(|runs| {
            span.first_submit < runs.span.first_submit && runs.span.last_submit < span.last_submit
        });
        let runs_since =
            later.iter().fold(0, |sum, runs| runs.vouching_jobs.max(1).saturating_add(sum));
        if came_back && runs_since < RUNS_TO_GIVE_UP_AGAIN {
            return None;
        }
        later.iter().max_by_key(|runs| runs.span.last_submit).map(|runs| runs.size.amounts())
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
            Some(peak) if peaks.may_be_cache(request, peak, runs.size.memory) => {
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

    /// The highest average of the runs that had nearly all of the hours.
    pub fn busy_cores(&self) -> Option<f64> {
        self.loads.get(self.slight).map(|load| load.busy_cores)
    }

    /// The short runs that were busier than that.
    pub fn busier_runs(&self) -> &[Load] {
        &self.loads[..self.slight]
    }

    /// The highest average of any run.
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
        let too_short =
            self.all().filter(|runs| runs.timed_out).filter_map(|it| it.size.time_limit);
        let limit = too_short.fold(limit?, Seconds::max);
        Some(limit.times(2.0).max(self.longest_at_work().times(ROOM)))
    }

    pub fn longest_at_work(&self) -> Seconds {
        self.all().map(|family| family.longest_at_work).max().unwrap_or_default()
    }

    pub fn longest(&self) -> Seconds {
        self.all().map(|family| family.longest).max().unwrap_or_default()
    }
}

/// What later weeks remember of a week's families, which are in order of stem.
pub fn to_remember(families: &[Family]) -> Vec<FamilyWeek> {
    let mut all = Vec::new();
    for of_a_name in families.chunk_by(|a, b| a.id.stem == b.id.stem) {
        let mut own: Vec<_> = of_a_name.iter().flat_map(Family::to_remember).collect();
        if own.len() > MOST_REQUESTS_KEPT && own[0].stem != ANY_NAME {
            own.sort_by_key(|runs| Reverse(runs.span.last_submit));
            let earlier = own.drain(MOST_REQUESTS_KEPT..).reduce(FamilyWeek::and);
            own.extend(earlier);
        }
        all.append(&mut own);
    }
    all
}

/// How many of the busiest loads count for too little to set a figure.
fn slight_among(loads: &[Load]) -> usize {
    let seconds: f64 = loads.iter().map(|load| load.seconds as f64).sum();
    let longest = loads.iter().map(|load| load.longest).max().unwrap_or_default();
    let mut left = seconds * FEW_HOURS;
    let is_slight = |load: &&Load| {
        left -= load.seconds as f64;
        left >= 0.0 && load.longest.times(2.0) < longest
    };
    loads.iter().take_while(is_slight).count()
}

fn has_request(family: &FamilyWeek, request: &Request) -> bool {
    family.size.cores == request.cores && family.size.memory == request.memory
}

/// `families` are in order of stem.
fn named<'h>(families: &'h [FamilyWeek], stem: &str) -> &'h [FamilyWeek] {
    // Most differ in their first byte, so this is quicker than comparing them as strings.
    let order = |family: &FamilyWeek| family.stem.bytes().cmp(stem.bytes());
    let from_it = &families[families.partition_point(|family| order(family).is_lt())..];
    &from_it[..from_it.iter().take_while(|family| order(family).is_eq()).count()]
}
