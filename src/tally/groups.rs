//! The groups of one table, and whose they are.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use anyhow::{Result, bail};
use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use super::facts;
use super::index::Index;
use super::key::{HASHER, JobKey, Key};
use super::lookup::Lookup;
use super::pages::Pages;
use super::run::Run;
use super::spill::{Spill, Spilled};
use super::stem::counts_as_a_name;
use super::sums::Sums;
use super::warm::{warm, warm_all};
use crate::model::{ANY_NAME, ByName, Observed, State, Week};

/// Past this many name stems in a week, a user's names say nothing.
pub const MOST_STEMS: usize = 100;
/// More than these means that a column is misread.
pub const MOST_USERS: usize = 200_000;
pub const MOST_CLUSTERS: usize = 100;
/// What a group takes in the index and in its user's list, and the allocator's rounding.
const BYTES_BESIDE_A_GROUP: usize = 72;

/// A group with its key still packed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    pub key: Box<[u8]>,
    pub sums: Sums,
}

/// Starts to bring them into the cache, and then what they point to.
pub fn warm_groups(groups: &[&Packed]) {
    groups.iter().for_each(|group| warm(*group));
    for group in groups {
        group.sums.samples.warm();
        warm_all(&group.key);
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
    pub facts: BTreeMap<Week, Observed>,
    users: ByName<u32>,
}

#[derive(Default)]
pub struct Groups {
    pub clusters: Vec<ClusterTable>,
    pub users: Vec<UserGroups>,
    pub spill: Spill,
    pub pages: Pages<Packed>,
    /// The first, in order of name, of the host lists that the inventory lacks a node of.
    pub unknown_hosts: Option<CompactString>,
    pub index: Index,
    /// Roughly the bytes that the groups in memory take.
    pub weight: usize,
    /// Where a key is packed.
    scratch: Vec<u8>,
}

impl Groups {
    pub fn note_unknown(&mut self, hosts: &str) {
        if !hosts.is_empty() && self.unknown_hosts.as_deref().is_none_or(|first| hosts < first) {
            self.unknown_hosts = Some(hosts.into());
        }
    }

    #[inline(always)]
    pub fn add_at(&mut self, number: u32, run: &Run, resource_peaks: &[f64]) {
        let sums = &mut self.pages[number].sums;
        let before = sums.weight();
        sums.add(run, resource_peaks);
        let after = sums.weight();
        self.weight += after - before;
    }

    /// `hash` is that of `key`.
    #[inline(never)]
    pub fn find_or_add(
        &mut self,
        job: &Lookup,
        hash: u64,
        key: JobKey,
        resource_peaks: Vec<f64>,
    ) -> Result<()> {
        match self.index.find(hash) {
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
            let key = Key { stem: ANY_NAME, ..key };
            let hash = key.clone().into_hash(job.cluster, run.job.user);
            return self.find_or_add(job, hash, key, resource_peaks);
        }
        if key.class.state != State::Running {
            let seen = self.clusters[own.cluster].facts.entry(key.week).or_default();
            facts::note(seen, &own.name, &key);
        }

        self.scratch.clear();
        self.scratch = postcard::to_extend(&key, std::mem::take(&mut self.scratch))?;
        let packed = Packed { key: self.scratch[..].into(), sums: Sums::of(run, resource_peaks) };
        self.weight +=
            size_of::<Packed>() + packed.key.len() + packed.sums.weight() + BYTES_BESIDE_A_GROUP;

        own.groups.push(self.index.add(hash));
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
        check_clusters(self.clusters.len())?;
        Ok(number)
    }

    #[cold]
    pub fn spill(&mut self) -> Result<()> {
        for user in self.users.iter_mut().filter(|user| !user.groups.is_empty()) {
            let numbers = std::mem::take(&mut user.groups);
            let groups: Vec<_> = numbers.iter().map(|number| &self.pages[*number]).collect();
            warm_groups(&groups);
            user.spilled = Some(self.spill.append(user.spilled, &groups)?);
        }
        self.pages = Pages::default();
        self.index = Index::default();
        self.weight = 0;
        self.spill.flush()
    }
}

pub fn check_clusters(clusters: usize) -> Result<()> {
    if clusters > MOST_CLUSTERS {
        bail!("the records name more than {MOST_CLUSTERS} clusters; check their columns");
    }
    Ok(())
}

pub fn check_users(users: usize) -> Result<()> {
    if users > MOST_USERS {
        bail!(
            "the records name more than {MOST_USERS} users; check that their columns are in the right order"
        );
    }
    Ok(())
}
