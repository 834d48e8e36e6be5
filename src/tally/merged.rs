//! All tables, read as one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;

use super::group::Group;
use super::groups::{Groups, MOST_STEMS, Packed, check_clusters, check_users};
use super::key::Key;
use super::stem::counts_as_a_name;
use super::tables::Tables;
use crate::model::{ANY_NAME, Inventory, Morning, Observed, SiteFacts, Week};

/// Someone who ran jobs on a cluster.
pub struct User {
    pub cluster: String,
    pub name: String,
    /// Each table that has groups of theirs, with their number in it.
    places: Vec<(usize, usize)>,
}

pub struct Tally {
    tables: Vec<Groups>,
    /// In order of cluster and name.
    pub users: Vec<User>,
    /// By cluster, for each week in which a job ended.
    pub facts: BTreeMap<String, BTreeMap<Week, SiteFacts>>,
}

impl Tally {
    pub fn merge(tables: Tables, listed: Arc<Inventory>) -> Result<Self> {
        let tables: Vec<_> = tables.into_each().map(|table| table.groups).collect();
        let mut facts = BTreeMap::<String, BTreeMap<Week, SiteFacts>>::new();
        let only_listed = || SiteFacts { listed: listed.clone(), seen: Observed::default() };
        let mut places = BTreeMap::<(&str, &str), Vec<_>>::new();

        for (table_number, table) in tables.iter().enumerate() {
            for cluster in &table.clusters {
                let weeks = facts.entry(cluster.name.to_string()).or_default();
                for (week, theirs) in &cluster.facts {
                    weeks.entry(*week).or_insert_with(only_listed).seen.merge(theirs);
                }
            }
            for (number, user) in table.users.iter().enumerate() {
                let name = (table.clusters[user.cluster].name.as_str(), user.name.as_str());
                places.entry(name).or_default().push((table_number, number));
            }
        }
        check_clusters(facts.len())?;
        check_users(places.len())?;

        let user = |((cluster, name), places): ((&str, &str), _)| User {
            cluster: cluster.to_owned(),
            name: name.to_owned(),
            places,
        };
        let users = places.into_iter().map(user).collect();
        Ok(Self { tables, users, facts })
    }

    /// Some job's hosts, if any ran on a node of unknown size.
    pub fn unknown_hosts(&self) -> Option<&str> {
        self.tables.iter().filter_map(|table| table.unknown_hosts.as_deref()).min()
    }

    /// A user's groups by week, in an order that depends only on their keys.
    pub fn groups_of(&self, user: &User) -> Result<BTreeMap<Week, Vec<Group>>> {
        let (mut in_memory, mut spilled) = (Vec::new(), Vec::<Packed>::new());
        for &(table, number) in &user.places {
            let (table, own) = (&self.tables[table], &self.tables[table].users[number]);
            in_memory.extend(table.in_memory(own));
            spilled.extend(table.spill.read::<Vec<Packed>>(own.spilled)?.into_iter().flatten());
        }
        in_memory.extend(&spilled);

        let mut weeks = by_week(join(in_memory)?);
        for groups in weeks.values_mut().filter(|groups| has_too_many_stems(groups)) {
            *groups = without_stems(std::mem::take(groups))?;
        }
        Ok(weeks)
    }

    /// Frees the tables in the background, as for a long log that takes a while.
    pub fn discard(self) {
        // If no thread can be had, they are freed here.
        let _ = std::thread::Builder::new().spawn(move || drop(self.tables));
    }
}

/// Makes one group of all parts with the same key.
fn join(mut parts: Vec<&Packed>) -> Result<Vec<Group>> {
    let mut groups = Vec::with_capacity(parts.len());
    parts.sort_unstable_by(|a, b| a.key.cmp(&b.key));
    for alike in parts.chunk_by(|a, b| a.key == b.key) {
        let [first, others @ ..] = alike else { continue };
        let mut sums = first.sums.clone();
        others.iter().for_each(|other| sums.merge(&other.sums));
        groups.push(Group { key: postcard::from_bytes(&first.key)?, sums });
    }
    Ok(groups)
}

/// Each week's groups stand together, as a packed key starts with its week.
fn by_week(mut groups: Vec<Group>) -> BTreeMap<Week, Vec<Group>> {
    let mut weeks = BTreeMap::new();
    while let Some(week) = groups.last().map(|group| group.key.week) {
        let own = match groups.iter().rposition(|group| group.key.week != week) {
            Some(before) => groups.split_off(before + 1),
            None => std::mem::take(&mut groups),
        };
        weeks.insert(week, own);
    }
    weeks
}

fn has_too_many_stems(groups: &[Group]) -> bool {
    let stems = || groups.iter().map(|group| group.key.stem.as_str());
    let names = || BTreeSet::from_iter(stems().filter(|stem| counts_as_a_name(stem)));
    stems().any(|stem| stem == ANY_NAME)
        || (groups.len() > MOST_STEMS && names().len() > MOST_STEMS)
}

fn without_stems(groups: Vec<Group>) -> Result<Vec<Group>> {
    regroup(groups, |key| {
        if counts_as_a_name(&key.stem) {
            key.stem = ANY_NAME.into();
        }
    })
}

/// The groups that a plain tally would have had on that morning.
pub fn up_to_morning(groups: &[Group], morning: Option<Morning>) -> Result<Vec<Group>> {
    let ended = groups.iter().filter(|group| group.key.morning <= morning);
    regroup(ended.cloned().collect(), |key| key.morning = None)
}

/// Joins the groups whose keys are the same after `change`.
fn regroup(groups: Vec<Group>, change: impl Fn(&mut Key)) -> Result<Vec<Group>> {
    let pack = |Group { mut key, sums }| {
        change(&mut key);
        let key = postcard::to_stdvec(&key)?;
        anyhow::Ok(Packed { key: key.into(), sums })
    };
    let parts = groups.into_iter().map(pack).collect::<Result<Vec<_>>>()?;
    join(parts.iter().collect())
}
