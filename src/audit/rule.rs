//! What a rule is.

use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use super::family::Family;
use super::verdict::Verdict;
use crate::model::{Action, Missing, Observed, Totals, Unit, text};
use crate::tally::{Group, Scheme};

/// A rule is its own settings, and one pure function.
pub trait Rule: Send + Sync {
    /// `None` if the family is fine, or cannot be judged.
    fn judge(&self, family: &Family, context: &Context) -> Option<Verdict>;

    /// The input that it lacks for the jobs behind `totals`.
    fn lacks(&self, _: &Totals, _: &Observed) -> Option<Missing> {
        None
    }

    /// Has the tally keep apart, or keep at all, whatever its settings name.
    fn prepare(&self, _: &mut Scheme) {}
}

/// A part of a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    Cores,
    Nodes,
    Gpus,
    Memory,
    Time,
}

/// A mistake in a rule's table, with the path to its key.
pub type KeyError = serde_path_to_error::Error<toml::de::Error>;

pub struct Definition {
    pub name: &'static str,
    /// What it finds, in one line.
    pub summary: &'static str,
    /// Markdown for `rules NAME` and the manual.
    pub explanation: &'static str,
    pub unit: Unit,
    /// Whether a unit of waste is a unit held idle, which has a price and can be freed.
    pub waste_is_idle: bool,
    pub action: Action,
    pub min_waste: f64,
    /// What it finds too large. It says nothing of amounts that we advised.
    pub(super) concerns: &'static [Amount],
    /// What a group left unused, whatever the settings. Improvement is measured by this.
    pub(super) unused: fn(&Group) -> f64,
    /// The wasteful jobs' part of what the user held, from their totals, their waste and the user's.
    pub(super) share: fn(&Totals, f64, &Totals) -> Option<f64>,
    /// Makes the rule from the keys of its table that are its own.
    pub(super) build: fn(toml::Table) -> Result<Arc<dyn Rule>, KeyError>,
}

impl Definition {
    pub(super) fn is_about_memory(&self) -> bool {
        self.concerns.contains(&Amount::Memory)
    }
}

pub fn build<R: Rule + DeserializeOwned + 'static>(
    table: toml::Table,
) -> Result<Arc<dyn Rule>, KeyError> {
    Ok(Arc::new(serde_path_to_error::deserialize::<_, R>(table)?))
}

pub fn share_of_cores(wasteful: &Totals, _: f64, all: &Totals) -> Option<f64> {
    text::ratio(wasteful.core_hours, all.judged_core_hours)
}

pub fn share_of_gpus(wasteful: &Totals, _: f64, all: &Totals) -> Option<f64> {
    text::ratio(wasteful.gpu_hours, all.gpu_held_hours)
}

/// A threshold from 0 to 1.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "f64")]
pub struct Fraction(pub f64);

impl TryFrom<f64> for Fraction {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        let valid = (0.0..=1.0).contains(&value).then_some(Self(value));
        valid.ok_or_else(|| format!("{value} is not from 0 to 1; write 0.5 for 50%"))
    }
}
