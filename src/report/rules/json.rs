//! `rules` for scripts.

use serde::Serialize;

use crate::audit::RuleSettings;
use crate::model::{Action, Unit};

/// A rule as it is set where no override applies.
#[derive(Serialize)]
pub struct Rule {
    pub rule: &'static str,
    pub action: Action,
    /// The floor, in `unit` a week.
    pub min_waste: f64,
    pub unit: Unit,
    /// The least part of what a user held that the wasteful jobs must be.
    pub min_share: f64,
    pub summary: &'static str,
}

impl From<&RuleSettings> for Rule {
    fn from(settings: &RuleSettings) -> Self {
        Self {
            rule: settings.definition.name,
            action: settings.action,
            min_waste: settings.min_waste,
            unit: settings.definition.unit,
            min_share: settings.min_share,
            summary: settings.definition.summary,
        }
    }
}
