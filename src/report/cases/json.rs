//! `cases` for scripts.

use serde::Serialize;

use crate::model;
use crate::model::{Stage, Week};

/// One user and one rule on one cluster, from a first message to its end.
#[derive(Serialize)]
pub struct Case {
    pub cluster: String,
    pub user: String,
    pub rule: String,
    pub stage: Stage,
    pub opened: Week,
    /// When it reached its stage.
    pub since: Week,
    /// The week that the last message was about.
    pub last_message: Week,
    /// The week that the grace period runs from.
    pub grace_from: Week,
    /// The last week counted towards `clean_weeks`.
    pub last_counted: Week,
    pub last_active: Week,
    /// Active weeks in a row without the finding.
    pub clean_weeks: u32,
    pub opening_core_hours: f64,
    pub opening_waste: f64,
    /// The waste that the last message told of.
    pub told_waste: f64,
    /// The waste that must halve to hold the stage.
    pub baseline: f64,
    pub latest_waste: f64,
    pub relapse: bool,
    /// It was resolved in a week when nobody was written to.
    pub thanks_due: bool,
}

impl From<&model::Case> for Case {
    fn from(case: &model::Case) -> Self {
        Self {
            cluster: case.cluster.clone(),
            user: case.user.clone(),
            rule: case.rule.clone(),
            stage: case.stage,
            opened: case.opened,
            since: case.since,
            last_message: case.last_message,
            grace_from: case.grace_from,
            last_counted: case.last_counted,
            last_active: case.last_active,
            clean_weeks: case.clean_weeks,
            opening_core_hours: case.opening_core_hours,
            opening_waste: case.opening_waste,
            told_waste: case.told_waste,
            baseline: case.baseline,
            latest_waste: case.latest_waste,
            relapse: case.relapse,
            thanks_due: case.thanks_due,
        }
    }
}
