//! The rules. A new one takes a file here, a template in `templates/rules/`, and a line in the
//! list below.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::family::{Family, Mark};
use super::week::{PartitionWeek, WeekFacts};
use super::{History, Run, advice};
use crate::model::{Action, Advised, Bytes, Change, PartitionFacts, Totals, Unit, Week, text};

macro_rules! rules {
    ($($module:ident),+ $(,)?) => {
        $(mod $module;)+
        pub const ALL: &[&Definition] = &[$(&$module::DEFINITION),+];
    };
}

rules![
    low_cpu,
    low_memory,
    gpu_hoarding,
    short_jobs,
    low_gpu,
    long_time_limit,
    scattered_job,
    oversized_gpu,
    unused_resource,
];

/// A mistake in a rule's table, with the path to its key.
pub type KeyError = serde_path_to_error::Error<toml::de::Error>;

pub struct Definition {
    pub name: &'static str,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Markdown for `rules NAME` and the manual.
    pub explanation: &'static str,
    /// Its wording in messages.
    pub template: &'static str,
    pub unit: Unit,
    /// Whether a unit of waste is a unit held idle, which has a price.
    pub waste_is_idle: bool,
    pub action: Action,
    pub min_waste: f64,
    /// Makes the rule from the keys of its table that are its own.
    pub build: fn(toml::Table) -> Result<Arc<dyn Rule>, KeyError>,
}

pub fn named(name: &str) -> Result<&'static Definition, String> {
    ALL.iter().copied().find(|definition| definition.name == name).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|definition| definition.name).collect();
        format!("there is no rule `{}`; the rules are {}", text::printable(name), names.join(", "))
    })
}

fn build<R: Rule + DeserializeOwned + 'static>(
    table: toml::Table,
) -> Result<Arc<dyn Rule>, KeyError> {
    Ok(Arc::new(serde_path_to_error::deserialize::<_, R>(table)?))
}

/// A threshold from 0 to 1.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
struct Fraction(f64);

impl TryFrom<f64> for Fraction {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let valid = (0.0..=1.0).contains(&value).then_some(Self(value));
        valid.ok_or_else(|| format!("{value} is not from 0 to 1; write 0.5 for 50%"))
    }
}

/// A rule's first view of one job.
#[derive(Clone, Copy, Default)]
pub struct Suspicion {
    /// If nothing else is learned of the job.
    pub waste: f64,
    /// Jobs of different classes are kept apart, for the rule to weigh differently.
    pub class: u32,
    /// Any reading of which the rule wants the largest.
    pub level: f64,
}

impl Suspicion {
    fn of(waste: f64, class: u32) -> Self {
        Self { waste, class, level: 0.0 }
    }
}

/// What a user's wasteful jobs held.
#[derive(Default)]
pub struct Flagged {
    pub jobs: u64,
    pub waste: f64,
    pub core_hours: f64,
    pub gib_hours: f64,
    pub gpu_hours: f64,
}

/// A rule is its own settings.
pub trait Rule: Send + Sync {
    /// Looks at one job as it streams by.
    fn suspect(&self, run: &Run) -> Option<Suspicion>;

    /// The waste of suspected jobs, now that their family and the week are known. 0 clears them.
    fn waste(&self, _: &Evidence, mark: &Mark) -> f64 {
        mark.waste
    }

    /// Which of its template's explanations fits, and what to change.
    fn advise(&self, evidence: &Evidence, marks: &[&Mark]) -> (&'static str, Change);

    /// What it lacks to judge the jobs behind `totals`, and how to supply that.
    fn lacks(&self, totals: &Totals, facts: &WeekFacts) -> Option<&'static str>;

    /// The wasteful jobs' part of what the user held, for `min_share`.
    fn share(&self, flagged: &Flagged, totals: &Totals) -> Option<f64> {
        text::ratio(flagged.core_hours, totals.judged_core_hours)
    }

    /// A guess behind the verdict, which keeps it from users.
    fn caveat(&self, _: &Evidence) -> Option<&'static str> {
        None
    }

    /// Whether the jobs really needed what they held.
    fn is_justified(&self, _: &Evidence) -> bool {
        false
    }

    /// What a change frees per hour of running, where that differs from the waste.
    fn frees_each_hour(&self, _: &Evidence, _: &Change) -> Option<f64> {
        None
    }

    /// The part of its nodes that so much waste an hour stands for, where nodes are priced whole.
    fn part_of_node(&self, _: &Evidence, _waste_each_hour: f64) -> Option<f64> {
        None
    }

    fn needs_resources(&self) -> bool {
        false
    }
}

const NEEDS_NODES: &str = "node sizes are unknown. Give the scheduler's node listing with --nodes, \
    or set `nodes` or `node` under [[cluster]]";

/// A family, and all that bears on it.
pub struct Evidence<'e> {
    pub family: &'e Family,
    pub week: Week,
    pub facts: &'e WeekFacts,
    /// Its partition, as the week's jobs show it and as the site lists it.
    pub seen: &'e PartitionWeek,
    pub listed: Option<&'e PartitionFacts>,
    /// Up to and including this week.
    pub history: &'e History,
}

impl Evidence<'_> {
    /// Whether the site, and not the user, chose whole nodes. `--exclusive` looks the same, so it
    /// counts as the user's choice only where other jobs share nodes.
    fn given_whole_nodes(&self) -> bool {
        self.listed.is_some_and(|listed| listed.whole_nodes)
            || (self.family.traits.widened && !self.seen.shares_nodes)
    }

    /// Whether it may have held GPUs that the site does not record. Another job's GPU on the same
    /// kind of node, through any partition, shows that it does.
    fn may_hold_gpus(&self) -> bool {
        let recorded = self.seen.records_gpus
            || self.family.placement.is_some_and(|on| self.facts.records_gpus_on(&on));
        self.family.traits.on_gpu_node && !recorded
    }

    /// Whether its request is at or below a figure that we gave.
    fn followed(&self, is_within: impl Fn(&Advised) -> bool) -> bool {
        self.history.advice_for(&self.family.stem, self.week).any(is_within)
    }

    fn related(&self) -> impl Iterator<Item = &crate::model::Peak> {
        let Family { stem, request, .. } = self.family;
        self.history.related(stem, (request.cores, request.memory), self.week).map(|(_, peak)| peak)
    }

    /// The most memory that any recent run under its name needed.
    pub fn largest_need(&self) -> Option<Bytes> {
        advice::largest_need(self.related())
    }

    /// Resident figures cannot show how much address space a program needs.
    fn memory_is_address_space(&self) -> bool {
        self.family.request.memory_request.limits_address_space
            && !self.family.traits.address_space_known
    }

    /// A safe cut of its memory when it runs on `cores` physical cores. Asking for less than
    /// their share would free nothing.
    fn memory_cut(&self, cores: f64) -> Change {
        let Family { stem, request, traits, .. } = self.family;
        let cut = advice::memory_for(stem, request, self.history, self.week)
            .filter(|_| !self.memory_is_address_space());
        let share = advice::round_memory_down(traits.share.times(cores), request);
        let cut = cut.map(|(memory, firmness)| {
            (if traits.share_assumed { memory } else { memory.max(share) }, firmness)
        });
        let (memory, firmness) = cut.filter(|(memory, _)| Some(*memory) < request.memory).unzip();
        Change { memory, firmness, ..Change::default() }
    }

    fn share_caveat(&self) -> Option<&'static str> {
        self.family
            .traits
            .share_assumed
            .then_some("node sizes are unknown, so 4 GiB a core was assumed")
    }
}
