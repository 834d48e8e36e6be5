//! The `[rules.NAME]` tables: what all rules have in common, and which settings apply where.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Deserialize;
use serde_path_to_error::Segment;
use toml::Table;

use super::context::Context;
use super::family::Family;
use super::followed;
use super::rule::{Definition, KeyError, Rule};
use super::rules;
use super::verdict::Verdict;
use crate::model::{Action, Job, NotJudged};
use crate::tally::{Group, JobFilter, Scheme};

const DEFAULT_MIN_SHARE: f64 = 0.1;
const COMMON_KEYS: [&str; 8] =
    ["action", "min_waste", "min_share", "exclude", "override", "cluster", "partition", "account"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Common {
    action: Option<Action>,
    min_waste: Option<f64>,
    min_share: Option<f64>,
    exclude: Option<JobFilter>,
    #[serde(rename = "override")]
    overrides: Vec<Table>,
    cluster: Option<String>,
    partition: Option<String>,
    account: Option<String>,
}

/// A rule with the settings that apply in one place.
#[derive(Clone)]
pub struct RuleSettings {
    pub definition: &'static Definition,
    pub rule: Arc<dyn Rule>,
    pub action: Action,
    pub min_waste: f64,
    pub min_share: f64,
    /// The place of its `exclude` among the rulebook's filters.
    exclude: Option<u32>,
}

/// What is wrong in one table, and the keys that lead to it from there.
struct Mistake {
    path: Vec<String>,
    cause: String,
}

impl Mistake {
    fn at(key: &str, cause: impl Into<String>) -> Self {
        Self { path: vec![key.to_owned()], cause: cause.into() }
    }
}

impl From<KeyError> for Mistake {
    fn from(error: KeyError) -> Self {
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            key => key.to_string(),
        };
        let path = error.path().iter().map(step).collect();
        Self { path, cause: error.inner().to_string().trim().replace('\n', " ") }
    }
}

impl Common {
    fn of(table: &Table) -> Result<Self, Mistake> {
        Ok(serde_path_to_error::deserialize(table.clone())?)
    }
}

/// The place of a filter among `known`, to which it is added if it is new.
fn place_of(mut filter: JobFilter, known: &mut Vec<JobFilter>) -> Result<u32, Mistake> {
    filter.expand_nodes().map_err(|cause| Mistake::at("exclude", cause))?;

    let place = known.iter().position(|other| *other == filter).unwrap_or(known.len());
    if place == known.len() {
        known.push(filter);
    }
    Ok(place as u32)
}

/// Makes a rule from the keys of its table that are its own.
fn build_rule(definition: &Definition, mut table: Table) -> Result<Arc<dyn Rule>, Mistake> {
    table.retain(|key, _| !COMMON_KEYS.contains(&key));
    (definition.build)(table).map_err(|error| {
        let mut mistake = Mistake::from(error);
        if mistake.cause.starts_with("unknown field") {
            mistake.cause +=
                "; every rule also takes action, min_waste, min_share, exclude and override";
        }
        mistake
    })
}

impl RuleSettings {
    fn build(number: usize, table: Table, filters: &mut Vec<JobFilter>) -> Result<Self, Mistake> {
        let definition = rules::ALL[number];
        let common = Common::of(&table)?;
        let rule = build_rule(definition, table)?;

        let min_waste = common.min_waste.unwrap_or(definition.min_waste);
        if !(min_waste >= 0.0 && min_waste.is_finite()) {
            let cause = format!("`min_waste` is {min_waste}; it must be 0 or more");
            return Err(Mistake::at("min_waste", cause));
        }

        let min_share = common.min_share.unwrap_or(DEFAULT_MIN_SHARE);
        if !(0.0..=1.0).contains(&min_share) {
            let cause =
                format!("`min_share` is {min_share}; it must be from 0 to 1, such as 0.1 for 10%");
            return Err(Mistake::at("min_share", cause));
        }

        let exclude = common.exclude.map(|filter| place_of(filter, filters)).transpose()?;
        Ok(Self {
            definition,
            rule,
            action: common.action.unwrap_or(definition.action),
            min_waste,
            min_share,
            exclude,
        })
    }

    /// What the rule says, less what the site excludes and what we advised.
    pub(super) fn verdict_on_all(&self, family: &Family, context: &Context) -> Option<Verdict> {
        if self.action == Action::Off {
            return None;
        }
        let mut verdict = self.rule.judge(family, context)?;
        verdict.waste.0.retain(|(group, _)| {
            let group = &family.groups[*group];
            !self.excludes(group) && group.key.class.not_judged != Some(NotJudged::MayBeForged)
        });

        let is_ours = !verdict.cause.is_a_fault()
            && followed::is_our_doing(family, context, self.definition.concerns, &verdict);
        (!verdict.waste.0.is_empty() && !is_ours).then_some(verdict)
    }

    pub(super) fn less_the_excused(
        &self,
        mut verdict: Verdict,
        family: &Family,
        context: &Context,
    ) -> Option<Verdict> {
        let rule = self.definition.name;
        verdict.waste.0.retain(|(group, _)| !context.exempt.covers(&family.groups[*group], rule));
        (!verdict.waste.0.is_empty()).then_some(verdict)
    }

    fn excludes(&self, group: &Group) -> bool {
        self.exclude.is_some_and(|filter| group.key.filters.contains(&filter))
    }
}

/// Where an override applies. Those that name more sort later, and so win.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    account: Option<String>,
    partition: Option<String>,
    cluster: Option<String>,
}

impl Place {
    fn covers(
        &self,
        cluster: Option<&str>,
        partition: Option<&str>,
        account: Option<&str>,
    ) -> bool {
        let allows = |own: &Option<String>, name| own.is_none() || own.as_deref() == name;
        allows(&self.cluster, cluster)
            && allows(&self.partition, partition)
            && allows(&self.account, account)
    }
}

/// Every rule, built for every place that an override names.
#[derive(Clone)]
pub struct Rulebook {
    by_place: BTreeMap<Place, Vec<RuleSettings>>,
    filters: Vec<JobFilter>,
}

/// A mistake in the table of the named rule.
#[derive(Debug)]
pub struct RuleError {
    pub rule: String,
    /// The keys and list positions that lead to it from that table.
    pub path: Vec<String>,
    pub cause: String,
}

/// A rule's own table, or one of its overrides.
struct Layer<'a> {
    rule: &'a str,
    /// Its position in `override`.
    position: Option<usize>,
    place: Place,
    table: Table,
}

impl<'a> Layer<'a> {
    fn error(&self, mistake: Mistake) -> RuleError {
        let mut path = match self.position {
            Some(position) => vec!["override".to_owned(), position.to_string()],
            None => Vec::new(),
        };
        path.extend(mistake.path);
        RuleError { rule: self.rule.to_owned(), path, cause: mistake.cause }
    }

    /// A rule's table, and then its overrides.
    fn all_in(rule: &'a str, table: &Table) -> Result<Vec<Self>, RuleError> {
        let base = Self { rule, position: None, place: Place::default(), table: table.clone() };
        rules::named(rule).map_err(|cause| base.error(Mistake { path: Vec::new(), cause }))?;

        let common = Common::of(table).map_err(|mistake| base.error(mistake))?;
        if let Some(key) =
            ["cluster", "partition", "account"].iter().find(|key| table.contains_key(**key))
        {
            let cause = "`cluster`, `partition` and `account` belong inside `override = [{ ... }]`";
            return Err(base.error(Mistake::at(key, cause)));
        }

        let mut layers = vec![base];
        for (position, table) in common.overrides.into_iter().enumerate() {
            let mut layer = Self { rule, position: Some(position), place: Place::default(), table };
            layer.place =
                place_of_override(&layer.table).map_err(|mistake| layer.error(mistake))?;
            layers.push(layer);
        }
        Ok(layers)
    }
}

fn place_of_override(table: &Table) -> Result<Place, Mistake> {
    let Common { cluster, partition, account, min_waste, min_share, .. } = Common::of(table)?;
    let narrower = partition.as_ref().map(|_| "partition").or(account.as_ref().map(|_| "account"));
    if cluster.is_none() && narrower.is_none() {
        let cause = "an `override` must name a cluster, a partition or an account";
        return Err(Mistake::at("cluster", cause));
    }
    if let Some(key) = narrower.filter(|_| min_waste.or(min_share).is_some()) {
        let cause = "an `override` for a partition or an account cannot set min_waste or min_share: \
                     floors apply to a user's whole week on a cluster";
        return Err(Mistake::at(key, cause));
    }
    Ok(Place { account, partition, cluster })
}

/// Every combination of an account, a partition and a cluster that the layers name, or leave open.
fn places(layers: &[Layer]) -> BTreeSet<Place> {
    let named = |part: fn(&Place) -> &Option<String>| -> BTreeSet<_> {
        layers.iter().map(|layer| part(&layer.place).clone()).chain([None]).collect()
    };

    let mut places = BTreeSet::new();
    for account in named(|place| &place.account) {
        for partition in named(|place| &place.partition) {
            for cluster in named(|place| &place.cluster) {
                places.insert(Place {
                    account: account.clone(),
                    partition: partition.clone(),
                    cluster,
                });
            }
        }
    }
    places
}

/// One rule as it is set in a place. Later layers win.
fn settings_in(
    place: &Place,
    number: usize,
    layers: &[Layer],
    filters: &mut Vec<JobFilter>,
) -> Result<RuleSettings, RuleError> {
    let rule = rules::ALL[number].name;
    let [cluster, partition, account] =
        [&place.cluster, &place.partition, &place.account].map(Option::as_deref);
    let applies =
        |layer: &&Layer| layer.rule == rule && layer.place.covers(cluster, partition, account);
    let table = layers.iter().filter(applies).flat_map(|layer| layer.table.clone()).collect();

    RuleSettings::build(number, table, filters).map_err(|mistake| {
        let key = mistake.path.first();
        let sets_key = |layer: &&Layer| key.is_some_and(|key| layer.table.contains_key(key));
        match layers.iter().filter(applies).rfind(sets_key) {
            Some(layer) => layer.error(mistake),
            None => RuleError { rule: rule.to_owned(), path: mistake.path, cause: mistake.cause },
        }
    })
}

impl Rulebook {
    pub fn new(tables: &BTreeMap<String, Table>) -> Result<Self, RuleError> {
        let mut layers = Vec::new();
        for (rule, table) in tables {
            layers.extend(Layer::all_in(rule, table)?);
        }
        layers.sort_by_key(|Layer { place, .. }| {
            [&place.account, &place.partition, &place.cluster].map(Option::is_some)
        });

        let (mut by_place, mut filters) = (BTreeMap::new(), Vec::new());
        for place in places(&layers) {
            let settings = (0..rules::ALL.len())
                .map(|number| settings_in(&place, number, &layers, &mut filters));
            let settings = settings.collect::<Result<_, _>>()?;
            by_place.insert(place, settings);
        }
        Ok(Self { by_place, filters })
    }

    /// All rules, on or off, as they apply on a whole cluster.
    pub fn on(&self, cluster: &str) -> &[RuleSettings] {
        self.in_place(cluster, None, None)
    }

    pub(super) fn in_place(
        &self,
        cluster: &str,
        partition: Option<&str>,
        account: Option<&str>,
    ) -> &[RuleSettings] {
        let mut places = self.by_place.iter().rev();
        let found = places.find(|(place, _)| place.covers(Some(cluster), partition, account));
        found.map_or(&[], |(_, settings)| settings)
    }

    /// What a rule's finding on this job would lead to. It is off for a job that it excludes.
    pub fn action_for(&self, job: &Job, cluster: &str, rule: &str) -> Action {
        let all = self.in_place(cluster, Some(job.partition), Some(job.account));
        let Some(settings) = all.iter().find(|settings| settings.definition.name == rule) else {
            return Action::Off;
        };
        let filter = settings.exclude.and_then(|place| self.filters.get(place as usize));
        if filter.is_some_and(|filter| filter.matches(job)) { Action::Off } else { settings.action }
    }

    /// The accounts that overrides name.
    pub(super) fn accounts(&self) -> BTreeSet<&str> {
        self.by_place.keys().filter_map(|place| place.account.as_deref()).collect()
    }

    /// The clusters that overrides name.
    pub fn clusters(&self) -> impl Iterator<Item = &str> {
        self.by_place.keys().filter_map(|place| place.cluster.as_deref())
    }

    /// Has a tally tell apart whatever a rule, as it is set anywhere, will ask about.
    pub(super) fn prepare(&self, scheme: &mut Scheme) {
        scheme.filters.clone_from(&self.filters);
        let in_force =
            self.by_place.values().flatten().filter(|settings| settings.action != Action::Off);
        in_force.for_each(|settings| settings.rule.prepare(scheme));
    }

    pub fn all_off(mut self) -> Self {
        self.by_place.values_mut().flatten().for_each(|settings| settings.action = Action::Off);
        self
    }
}
