//! One thread's groups.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::{Result, bail};
use compact_str::CompactString;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::facts::WeekFacts;
use super::key::{JobKey, Key};
use super::lookup::Lookup;
use super::pages::Pages;
use super::run::Run;
use super::scheme::Scheme;
use super::spill::{Spill, Spilled};
use super::stem::{counts_as_a_name, stem_of};
use super::sums::Sums;
use crate::model::{ANY_NAME, ByName, Calendar, Inventory, Job, State, Week, WeekFinder};

/// What all threads' tables may take, with the record of which runs have been read.
pub const MEMORY_BUDGET: usize = 144 << 20;
/// What that record takes for each run.
const BYTES_A_RUN: usize = 14;
/// Past this many name stems in a week, a user's names say nothing.
pub const MOST_STEMS: usize = 100;
/// More than these means that a column is misread.
pub const MOST_USERS: usize = 200_000;
pub const MOST_CLUSTERS: usize = 100;
/// How many jobs are looked up together. A group is seldom in the cache, and the processor can wait
/// for many at once.
const JOBS_AT_ONCE: usize = 32;
/// What a group takes in the index and in its user's list, and the allocator's rounding.
const BYTES_BESIDE_A_GROUP: usize = 64;

/// A group is known by 64 bits of its key's hash. The seed is secret, so that nobody can name a job
/// to make it count as another's.
static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

/// A group with its key still packed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    pub key: Box<[u8]>,
    pub sums: Sums,
}

impl Packed {
    /// Starts to bring all of it into the cache.
    pub fn warm(&self) {
        self.sums.warm();
        self.sums.samples.warm();
        std::hint::black_box((self.key.first().copied(), self.key.last().copied()));
    }
}

pub struct UserGroups {
    pub cluster: usize,
    pub name: CompactString,
    /// The numbers of their groups in memory.
    pub groups: Vec<u32>,
    /// A series of `Vec<Packed>`.
    pub spilled: Option<Spilled>,
    /// The hashes of the stems of their latest week, until there are too many.
    stems: Option<(Week, Vec<u32>)>,
}

impl UserGroups {
    /// Whether this table alone has seen too many of their stems. If it has not, the merge may still
    /// find that, so the answer changes only how soon groups are joined.
    fn has_too_many_stems(&mut self, week: Week, stem: &str) -> bool {
        let stems = match &mut self.stems {
            Some((latest, stems)) if *latest == week => stems,
            Some((latest, _)) if *latest > week => return false,
            other => &mut other.insert((week, Vec::new())).1,
        };
        if stems.len() <= MOST_STEMS {
            let hash = HASHER.hash_one(stem) as u32;
            if !stems.contains(&hash) {
                stems.push(hash);
            }
        }
        stems.len() > MOST_STEMS
    }
}

pub struct ClusterTable {
    pub name: CompactString,
    pub facts: BTreeMap<Week, WeekFacts>,
    users: ByName<u32>,
}

/// A group's hash, and its number.
type Slot = (u64, u32);

#[derive(Default)]
pub struct Groups {
    pub clusters: Vec<ClusterTable>,
    pub users: Vec<UserGroups>,
    pub spill: Spill,
    pub pages: Pages<Packed>,
    /// The first, in order of name, of the host lists that the inventory lacks a node of.
    pub unknown_hosts: Option<CompactString>,
    index: HashTable<Slot>,
    /// Roughly the bytes that the groups in memory take.
    weight: usize,
    /// Where a key is packed.
    scratch: Vec<u8>,
}

pub struct Table<'a> {
    scheme: &'a Scheme,
    inventory: &'a Inventory,
    weeks: WeekFinder<'a>,
    budget: usize,
    runs: usize,
    stems: [String; JOBS_AT_ONCE],
    pub(super) groups: Groups,
}

impl<'a> Table<'a> {
    /// Past `budget` bytes, its groups move to a temporary file.
    pub fn new(
        scheme: &'a Scheme,
        inventory: &'a Inventory,
        calendar: &'a Calendar,
        budget: usize,
    ) -> Self {
        let weeks = WeekFinder::new(calendar);
        Self {
            scheme,
            inventory,
            weeks,
            budget,
            runs: 0,
            stems: Default::default(),
            groups: Groups::default(),
        }
    }

    /// Adds jobs that have ended or are running.
    pub fn add<'j, 't>(
        &mut self,
        jobs: &[&'j Job<'t>],
        cluster_of: impl Fn(&'j Job<'t>) -> &'j str,
    ) -> Result<()> {
        let mut some = Vec::with_capacity(JOBS_AT_ONCE);
        for jobs in jobs.chunks(JOBS_AT_ONCE) {
            let Self { inventory, scheme, weeks, .. } = self;
            some.clear();
            some.extend(
                jobs.iter().map(|job| {
                    Lookup::new(cluster_of(job), Run::of(job, inventory, scheme), weeks)
                }),
            );
            self.add_together(&some)?;

            self.runs += some.len();
            let room = self.budget.saturating_sub(self.runs * BYTES_A_RUN).max(self.budget / 6);
            if self.groups.weight > room {
                self.groups.spill()?;
            }
        }
        Ok(())
    }

    fn add_together(&mut self, jobs: &[Lookup]) -> Result<()> {
        let Self { scheme, stems, groups, .. } = self;
        let mut hashes = [0; JOBS_AT_ONCE];
        for ((job, stem), hash) in jobs.iter().zip(&mut *stems).zip(&mut hashes) {
            stem_of(job.run.job, stem);
            if job.run.placement.is_none() {
                groups.note_unknown(&job.run.job.hosts);
            }
            *hash = hash_of(job, &job.key(stem, scheme));
        }

        let mut found = [None; JOBS_AT_ONCE];
        for (number, hash) in found.iter_mut().zip(&hashes[..jobs.len()]) {
            *number = groups.find(*hash);
        }
        found.iter().flatten().for_each(|number| groups.pages[*number].sums.warm());
        for (job, number) in jobs.iter().zip(found) {
            if let Some(number) = number {
                groups.pages[number].sums.samples.warm_for(&job.run);
            }
        }
        for ((job, stem), number) in jobs.iter().zip(stems).zip(found) {
            let resource_peaks = job.resource_peaks(scheme);
            match number {
                Some(number) => groups.add_at(number, &job.run, &resource_peaks),
                None => groups.add(job, job.key(stem, scheme), resource_peaks)?,
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn hash_of(job: &Lookup, key: &JobKey) -> u64 {
    let mut hasher = HASHER.build_hasher();
    hasher.write(job.cluster.as_bytes());
    hasher.write(job.run.job.user.as_bytes());
    key.hash(&mut hasher);
    hasher.finish()
}

impl Groups {
    fn note_unknown(&mut self, hosts: &str) {
        if !hosts.is_empty() && self.unknown_hosts.as_deref().is_none_or(|first| hosts < first) {
            self.unknown_hosts = Some(hosts.into());
        }
    }

    #[inline(always)]
    fn find(&self, hash: u64) -> Option<u32> {
        self.index.find(hash, |(known, _)| *known == hash).map(|(_, number)| *number)
    }

    #[inline(always)]
    fn add_at(&mut self, number: u32, run: &Run, resource_peaks: &[f64]) {
        let sums = &mut self.pages[number].sums;
        let before = sums.weight();
        sums.add(run, resource_peaks);
        let after = sums.weight();
        self.weight += after - before;
    }

    #[inline(never)]
    fn add(&mut self, job: &Lookup, key: JobKey, resource_peaks: Vec<f64>) -> Result<()> {
        let hash = hash_of(job, &key);
        match self.find(hash) {
            Some(number) => self.add_at(number, &job.run, &resource_peaks),
            None => self.add_group(job, hash, key, resource_peaks)?,
        }
        Ok(())
    }

    fn add_group(
        &mut self,
        job: &Lookup,
        hash: u64,
        key: JobKey,
        resource_peaks: Vec<f64>,
    ) -> Result<()> {
        let run = &job.run;
        let user = self.user_number(job.cluster, run.job.user)?;
        let own = &mut self.users[user as usize];
        if counts_as_a_name(key.stem) && own.has_too_many_stems(key.week, key.stem) {
            return self.add(job, Key { stem: ANY_NAME, ..key }, resource_peaks);
        }
        if key.class.state != State::Running {
            self.clusters[own.cluster].facts.entry(key.week).or_default().note(&own.name, &key);
        }

        self.scratch.clear();
        self.scratch = postcard::to_extend(&key, std::mem::take(&mut self.scratch))?;
        let packed = Packed { key: self.scratch[..].into(), sums: Sums::of(run, resource_peaks) };
        self.weight +=
            size_of::<Packed>() + packed.key.len() + packed.sums.weight() + BYTES_BESIDE_A_GROUP;

        let number = self.index.len().try_into()?;
        self.index.insert_unique(hash, (hash, number), |(hash, _)| *hash);
        own.groups.push(number);
        self.pages.push(packed);
        Ok(())
    }

    fn user_number(&mut self, cluster: &str, user: &str) -> Result<u32> {
        let place = self.clusters.iter().position(|known| known.name == cluster);
        let place = place.unwrap_or(self.clusters.len());
        if place == self.clusters.len() {
            self.clusters.push(ClusterTable {
                name: cluster.into(),
                facts: BTreeMap::new(),
                users: ByName::default(),
            });
        }
        if let Some(number) = self.clusters[place].users.get(user) {
            return Ok(*number);
        }

        let number = self.users.len() as u32;
        self.clusters[place].users.insert(user, number);
        let (groups, spilled) = Default::default();
        self.users.push(UserGroups {
            cluster: place,
            name: user.into(),
            groups,
            spilled,
            stems: None,
        });
        check_counts(self.clusters.len(), self.users.len())?;
        Ok(number)
    }

    #[cold]
    fn spill(&mut self) -> Result<()> {
        for user in self.users.iter_mut().filter(|user| !user.groups.is_empty()) {
            let numbers = std::mem::take(&mut user.groups);
            let groups: Vec<_> = numbers.iter().map(|number| &self.pages[*number]).collect();
            user.spilled = Some(self.spill.append(user.spilled, &groups)?);
        }
        self.pages = Pages::default();
        self.index = HashTable::new();
        self.weight = 0;
        self.spill.flush()
    }
}

pub fn check_counts(clusters: usize, users: usize) -> Result<()> {
    if clusters > MOST_CLUSTERS {
        bail!("the records name more than {MOST_CLUSTERS} clusters; check their columns");
    }
    if users > MOST_USERS {
        bail!(
            "the records name more than {MOST_USERS} users; check that their columns are in the right order"
        );
    }
    Ok(())
}
