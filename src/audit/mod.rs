//! Jobs to per-user totals, families, findings and advice. Nothing here touches a clock, a file, a
//! database or a scheduler's syntax.
//!
//! While jobs stream in, a [`Ledger`] adds each to its family and lets every rule mark it. What a
//! rule can only know later, such as the family's largest peak, is applied when a user's week is
//! appraised.

mod advice;
mod family;
mod history;
mod judge;
mod ledger;
mod rulebook;
pub mod rules;
mod run;
mod stem;
mod week;

pub use advice::memory_for;
pub use family::Families;
pub use history::History;
pub use judge::Judge;
pub use ledger::Ledger;
pub use rulebook::{RuleSettings, Rulebook};
pub use run::{Lens, Run};
pub use stem::stem_of;
pub use week::WeekSummary;

use crate::model::{Prices, Seconds};

#[derive(Clone)]
pub struct Settings {
    pub min_runtime: Seconds,
    pub most_active: Option<usize>,
    pub rules: Rulebook,
    pub prices: Prices,
}

impl Settings {
    /// Whether jobs must be read with their site resources.
    pub fn needs_resources(&self) -> bool {
        self.prices.node_hour.is_some() || self.rules.needs_resources()
    }
}
