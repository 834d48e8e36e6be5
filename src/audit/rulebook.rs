//! The `[rules.NAME]` tables: what all rules have in common, and which settings apply where.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use serde::Deserialize;
use toml::Table;

use super::rules::{self, Definition, Rule};
use crate::model::{Action, Job, hostlist};

const DEFAULT_MIN_SHARE: f64 = 0.1;
const COMMON_KEYS: [&str; 7] =
    ["action", "min_waste", "min_share", "exclude", "override", "cluster", "partition"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Exclusions {
    partitions: HashSet<String>,
    qos: HashSet<String>,
    accounts: HashSet<String>,
    users: HashSet<String>,
    /// Host lists as written; single hosts once the rule is built.
    nodes: HashSet<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Common {
    action: Option<Action>,
    min_waste: Option<f64>,
    min_share: Option<f64>,
    exclude: Option<Exclusions>,
    #[serde(rename = "override")]
    overrides: Vec<Table>,
    cluster: Option<String>,
    partition: Option<String>,
}

/// A rule with the settings that apply in one place.
#[derive(Clone)]
pub struct Tuned {
    /// Its place in [`rules::ALL`].
    pub number: u8,
    pub definition: &'static Definition,
    pub rule: Arc<dyn Rule>,
    pub action: Action,
    pub min_waste: f64,
    pub min_share: f64,
    exclude: Option<Arc<Exclusions>>,
}

impl Tuned {
    fn build(number: usize, mut table: Table) -> Result<Self, String> {
        let definition = rules::ALL[number];
        let common: Common =
            table.clone().try_into().map_err(|error: toml::de::Error| error.to_string())?;
        table.retain(|key, _| !COMMON_KEYS.contains(&key));
        let rule = (definition.build)(table).map_err(|error| {
            match error.starts_with("unknown field") {
                true => format!(
                    "{}; every rule also takes action, min_waste, min_share, exclude and override",
                    error.trim()
                ),
                false => error,
            }
        })?;
        let (min_waste, min_share) = (
            common.min_waste.unwrap_or(definition.min_waste),
            common.min_share.unwrap_or(DEFAULT_MIN_SHARE),
        );
        if !(min_waste >= 0.0 && min_waste.is_finite()) {
            return Err(format!("`min_waste` is {min_waste}; it must be 0 or more"));
        }
        if !(0.0..=1.0).contains(&min_share) {
            return Err(format!(
                "`min_share` is {min_share}; it must be from 0 to 1, such as 0.1 for 10%"
            ));
        }
        let mut exclude = common.exclude;
        if let Some(exclude) = &mut exclude {
            for list in std::mem::take(&mut exclude.nodes) {
                hostlist::each(&list, |host| exclude.nodes.extend([host.to_owned()]))
                    .map_err(|error| format!("`exclude` has the nodes `{list}`: {error}"))?;
            }
        }
        let action = common.action.unwrap_or(definition.action);
        Ok(Self {
            number: number as u8,
            definition,
            rule,
            action,
            min_waste,
            min_share,
            exclude: exclude.map(Arc::new),
        })
    }

    #[inline]
    pub fn excludes(&self, job: &Job) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| {
            let mut on_node = false;
            if !exclude.nodes.is_empty() {
                let _ = hostlist::each(&job.hosts, |host| {
                    on_node |= exclude.nodes.contains(host)
                        || host
                            .split_once('.')
                            .is_some_and(|(short, _)| exclude.nodes.contains(short));
                });
            }
            on_node
                || exclude.partitions.contains(job.partition)
                || exclude.qos.contains(job.qos)
                || exclude.accounts.contains(job.account)
                || exclude.users.contains(job.user)
        })
    }
}

/// Where an override applies. Those that name more sort later, and so win.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    partition: Option<String>,
    cluster: Option<String>,
}

impl Place {
    fn covers(&self, other: &Self) -> bool {
        (self.cluster.is_none() || self.cluster == other.cluster)
            && (self.partition.is_none() || self.partition == other.partition)
    }
}

/// Every rule, built for every place that an override names.
#[derive(Clone)]
pub struct Rulebook(BTreeMap<Place, Vec<Tuned>>);

/// A mistake in the table of the named rule.
#[derive(Debug)]
pub struct RuleError {
    pub rule: String,
    pub cause: String,
}

impl Rulebook {
    pub fn new(tables: &BTreeMap<String, Table>) -> Result<Self, RuleError> {
        let fault = |rule: &str, cause: String| RuleError { rule: rule.to_owned(), cause };
        let mut layers = Vec::<(&str, Place, Table)>::new();
        for (name, table) in tables {
            rules::named(name).map_err(|cause| fault(name, cause))?;
            let common = |table: &Table| {
                table.clone().try_into::<Common>().map_err(|e| fault(name, e.to_string()))
            };
            let base = common(table)?;
            if base.cluster.is_some() || base.partition.is_some() {
                return Err(fault(
                    name,
                    "`cluster` and `partition` belong inside `override = [{ ... }]`".into(),
                ));
            }
            layers.push((name, Place::default(), table.clone()));
            for table in base.overrides {
                let Common { cluster, partition, min_waste, min_share, .. } = common(&table)?;
                if cluster.is_none() && partition.is_none() {
                    return Err(fault(
                        name,
                        "an `override` must name a cluster, a partition or both".into(),
                    ));
                }
                if partition.is_some() && min_waste.or(min_share).is_some() {
                    let cause = "an `override` for a partition cannot set min_waste or min_share: floors apply to a user's whole week on a cluster";
                    return Err(fault(name, cause.into()));
                }
                layers.push((name, Place { partition, cluster }, table));
            }
        }
        layers.sort_by_key(|(_, place, _)| (place.partition.is_some(), place.cluster.is_some()));

        let named = || layers.iter().map(|(_, place, _)| place.clone()).chain([Place::default()]);
        let mut places = BTreeMap::new();
        for (partition, cluster) in
            named().flat_map(|a| named().map(move |b| (a.partition.clone(), b.cluster)))
        {
            let place = Place { partition, cluster };
            if places.contains_key(&place) {
                continue;
            }
            let build = |(number, definition): (usize, &&Definition)| {
                let own = layers
                    .iter()
                    .filter(|(name, layer, _)| *name == definition.name && layer.covers(&place));
                let table = own.flat_map(|(.., table)| table.clone()).collect();
                Tuned::build(number, table).map_err(|cause| fault(definition.name, cause))
            };
            let tuned = rules::ALL.iter().enumerate().map(build).collect::<Result<_, _>>()?;
            places.insert(place, tuned);
        }
        Ok(Self(places))
    }

    /// All rules, on or off, as they apply in a partition or, given none, on the whole cluster.
    pub fn all(&self, cluster: &str, partition: Option<&str>) -> &[Tuned] {
        let here =
            Place { partition: partition.map(str::to_owned), cluster: Some(cluster.to_owned()) };
        self.0.iter().rev().find(|(place, _)| place.covers(&here)).map_or(&[], |(_, tuned)| tuned)
    }

    /// The rules that are on in a partition.
    pub fn tuned(&self, cluster: &str, partition: &str) -> Arc<[Tuned]> {
        self.all(cluster, Some(partition))
            .iter()
            .filter(|tuned| tuned.action != Action::Off)
            .cloned()
            .collect()
    }

    /// The clusters that overrides name.
    pub fn clusters(&self) -> impl Iterator<Item = &str> {
        self.0.keys().filter_map(|place| place.cluster.as_deref())
    }

    pub fn needs_resources(&self) -> bool {
        self.0
            .values()
            .flatten()
            .any(|tuned| tuned.action != Action::Off && tuned.rule.needs_resources())
    }

    /// The same rules with every floor at zero, to judge single jobs.
    pub fn without_floors(mut self) -> Self {
        for tuned in self.0.values_mut().flatten() {
            (tuned.min_waste, tuned.min_share) = (0.0, 0.0);
        }
        self
    }

    pub fn all_off(mut self) -> Self {
        self.0.values_mut().flatten().for_each(|tuned| tuned.action = Action::Off);
        self
    }
}
