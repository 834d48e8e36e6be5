//! The groups of one table, and whose they are.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use anyhow::{Result, bail};
use compact_str::CompactString;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::facts;
use super::key::{HASHER, JobKey, Key};
use super::lookup::Lookup;
use super::spill::{Spill, Spilled};
use super::stem::counts_as_a_name;
use super::sums::Sums;
use crate::model::{ANY_NAME, ByName, Observed, State, Week};

/// Past this many name stems in a week, a user's names say nothing.
pub const MOST_STEMS: usize = 100;
/// More than these means that a column is misread.
pub const MOST_USERS: usize = 200_000;
pub const MOST_CLUSTERS: usize = 100;
/// What a group takes in the hash table and in its user's list, and the allocator's rounding.
const BYTES_BESIDE_A_GROUP: usize = 96;

/// A group with its key still packed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Packed {
    pub key: Box<[u8]>,
    pub sums: Sums,
}

pub struct UserGroups {
    pub cluster: usize,
    pub name: CompactString,
    /// The hashes of their groups in memory.
    groups: Vec<u64>,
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
    /// Boxed, so that the table's spare room is small.
    by_hash: HashMap<u64, Box<Packed>>,
    /// The first, in order of name, of the host lists that the inventory lacks a node of.
    pub unknown_hosts: Option<CompactString>,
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
    pub fn add(&mut self, job: &Lookup, key: JobKey, resource_peaks: Vec<f64>) -> Result<()> {
        let hash = key.hash(job.cluster, job.run.job.user);
        let Some(group) = self.by_hash.get_mut(&hash) else {
            return self.add_group(job, hash, key, resource_peaks);
        };
        self.weight -= group.sums.weight();
        group.sums.add(&job.run, &resource_peaks);
        self.weight += group.sums.weight();
        Ok(())
    }

    /// Those that have not been spilled.
    pub fn in_memory<'g>(&'g self, user: &UserGroups) -> impl Iterator<Item = &'g Packed> {
        user.groups.iter().filter_map(|hash| self.by_hash.get(hash)).map(Box::as_ref)
    }

    /// `hash` is that of `key`.
    #[inline(never)]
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
            let seen = self.clusters[own.cluster].facts.entry(key.week).or_default();
            facts::note(seen, &own.name, &key);
        }

        self.scratch.clear();
        self.scratch = postcard::to_extend(&key, std::mem::take(&mut self.scratch))?;
        let packed = Packed { key: self.scratch[..].into(), sums: Sums::of(run, resource_peaks) };
        self.weight +=
            size_of::<Packed>() + packed.key.len() + packed.sums.weight() + BYTES_BESIDE_A_GROUP;

        own.groups.push(hash);
        self.by_hash.insert(hash, Box::new(packed));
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
            let hashes = std::mem::take(&mut user.groups);
            let groups: Vec<_> = hashes.iter().filter_map(|hash| self.by_hash.get(hash)).collect();
            user.spilled = Some(self.spill.append(user.spilled, &groups)?);
        }
        self.by_hash = HashMap::default();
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
