//! One thread's groups.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use anyhow::{Result, bail};
use compact_str::CompactString;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};

use super::facts::WeekFacts;
use super::key::{Asked, JobKey, Key};
use super::run::Run;
use super::scheme::{ResourceUse, Scheme};
use super::spill::{Spill, Spilled};
use super::stem::stem_of;
use super::sums::Sums;
use crate::model::{
    ANY_NAME, ByName, Calendar, Inventory, Job, Period, State, Value, Week, WeekFinder,
};

/// What all threads' tables may take, with the record of which runs have been read.
pub const MEMORY_BUDGET: usize = 190 << 20;
/// What that record takes for each run.
const BYTES_A_RUN: usize = 12;
/// Past this many name stems in a week, a user's names say nothing.
pub const MOST_STEMS: usize = 100;
/// More than these means that a column is misread.
pub const MOST_USERS: usize = 200_000;
pub const MOST_CLUSTERS: usize = 100;
const OLDEST: i64 = 60;

/// A group is known by 64 bits of its key's hash. The seed is secret, so that nobody can name a job
/// to make it count as another's.
static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);

/// A group with its key still packed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    pub key: Box<[u8]>,
    pub sums: Sums,
}

pub struct UserGroups {
    pub cluster: usize,
    pub name: CompactString,
    pub groups: Vec<Packed>,
    /// Each is a `Vec<Packed>`.
    pub spilled: Vec<Spilled>,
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

/// Where a group is.
#[derive(Clone, Copy)]
struct Slot {
    hash: u64,
    user: u32,
    group: u32,
}

#[derive(Default)]
pub struct Groups {
    pub clusters: Vec<ClusterTable>,
    pub users: Vec<UserGroups>,
    pub spill: Spill,
    index: HashTable<Slot>,
    /// Roughly the bytes that the groups in memory take.
    weight: usize,
}

pub struct Table<'a> {
    scheme: &'a Scheme,
    inventory: &'a Inventory,
    weeks: WeekFinder<'a>,
    budget: usize,
    runs: usize,
    stem: String,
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
            stem: String::new(),
            groups: Groups::default(),
        }
    }

    /// Adds a job that has ended or is running.
    #[inline]
    pub fn add(&mut self, cluster: &str, job: &Job) -> Result<()> {
        let run = Run::of(job, self.inventory, self.scheme);
        let last_seen =
            if job.is_finished() { job.end } else { job.start + i64::from(job.elapsed.0) };
        let (week, period) = self.weeks.week_and_period_of(last_seen);
        let (resources, resource_peaks) = match self.scheme.resources.as_slice() {
            [] => Default::default(),
            all => all.iter().map(|names| use_of(job, names)).unzip(),
        };
        stem_of(job, &mut self.stem);

        let key = Key {
            week,
            stem: self.stem.as_str(),
            partition: job.partition,
            request: &job.request,
            account: job.account,
            age: age(job, period),
            placement: run.placement,
            gpu_type: if job.request.gpu_count() > 0 { self.inventory.gpu_type(job) } else { "" },
            node_price: run.node_price.map(f64::to_bits),
            filters: self.scheme.filters_matching(job),
            resources,
            class: run.class,
        };
        self.groups.add(cluster, key, &run, resource_peaks)?;

        self.runs += 1;
        let room = self.budget.saturating_sub(self.runs * BYTES_A_RUN).max(self.budget / 5);
        if self.groups.weight > room { self.groups.spill() } else { Ok(()) }
    }
}

impl Groups {
    #[inline]
    fn add(
        &mut self,
        cluster: &str,
        key: JobKey,
        run: &Run,
        resource_peaks: Vec<f64>,
    ) -> Result<()> {
        let hash = HASHER.hash_one((cluster, run.job.user, &key));
        let Some(slot) = self.index.find(hash, |slot| slot.hash == hash) else {
            return self.add_group(cluster, hash, key, run, resource_peaks);
        };

        let sums = &mut self.users[slot.user as usize].groups[slot.group as usize].sums;
        let before = sums.weight();
        sums.add(run, &resource_peaks);
        self.weight += sums.weight() - before;
        Ok(())
    }

    #[inline(never)]
    fn add_group(
        &mut self,
        cluster: &str,
        hash: u64,
        key: JobKey,
        run: &Run,
        resource_peaks: Vec<f64>,
    ) -> Result<()> {
        let user = self.user_number(cluster, run.job.user)?;
        let own = &mut self.users[user as usize];
        if key.stem != ANY_NAME && own.has_too_many_stems(key.week, key.stem) {
            return self.add(cluster, Key { stem: ANY_NAME, ..key }, run, resource_peaks);
        }
        if key.class.state != State::Running {
            self.clusters[own.cluster].facts.entry(key.week).or_default().note(&own.name, &key);
        }

        let packed_key = postcard::to_extend(&key, Vec::with_capacity(120))?.into_boxed_slice();
        let packed = Packed { key: packed_key, sums: Sums::of(run, resource_peaks) };
        // Vectors and the index have room to spare, and the allocator takes some of its own.
        self.weight += 2 * size_of::<Packed>() + packed.key.len() + packed.sums.weight();
        let slot = Slot { hash, user, group: own.groups.len().try_into()? };
        self.index.insert_unique(hash, slot, |slot| slot.hash);
        own.groups.push(packed);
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
            user.spilled.push(self.spill.write(&std::mem::take(&mut user.groups))?);
        }
        self.index.clear();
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

/// How many weeks before the one that `period` covers it was submitted.
#[inline]
fn age(job: &Job, period: Period) -> u8 {
    match period.from - job.submit.unwrap_or(job.start) {
        ..=0 => 0,
        early => (1 + (early - 1) / (7 * 86_400)).min(OLDEST) as u8,
    }
}

/// A job's request for a resource and its use of it, if both are recorded.
fn use_of(job: &Job, names: &ResourceUse) -> (Option<Asked>, f64) {
    let both = || {
        let asked = job.resource(&names.requested)?.requested.as_ref()?;
        let used = job.resource(&names.used)?.used.as_ref()?;
        let is_size = matches!(asked, Value::Size(_));
        // A size with no unit is in bytes.
        let scale = if is_size && !matches!(used, Value::Size(_)) { 1024f64.powi(-3) } else { 1.0 };
        let thousandths = (asked.quantity()? * 1000.0).round() as u64;
        Some((Some(Asked { thousandths, is_size }), used.quantity()? * scale))
    };
    both().unwrap_or_default()
}
