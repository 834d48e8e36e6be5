//! `decisions.once_sent`.

use serde::{Deserialize, Serialize};

use super::request::Size;
use crate::model::{self, Stage, Week};

/// A case as it will be once its message has gone out.
#[derive(Serialize, Deserialize)]
pub struct Case {
    cluster: String,
    user: String,
    rule: String,
    stage: Stage,
    opened: Week,
    since: Week,
    last_message: Week,
    grace_from: Week,
    last_counted: Week,
    last_active: Week,
    clean_weeks: u32,
    opening_core_hours: f64,
    opening_waste: f64,
    told_waste: f64,
    baseline: f64,
    latest_waste: f64,
    relapse: bool,
    thanks_due: bool,
    #[serde(default)]
    about: Vec<Progress>,
    #[serde(default)]
    improved: bool,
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
            about: progress(&case.about),
            improved: case.improved,
        }
    }
}

impl From<Case> for model::Case {
    fn from(stored: Case) -> Self {
        Self {
            cluster: stored.cluster,
            user: stored.user,
            rule: stored.rule,
            stage: stored.stage,
            opened: stored.opened,
            since: stored.since,
            last_message: stored.last_message,
            grace_from: stored.grace_from,
            last_counted: stored.last_counted,
            last_active: stored.last_active,
            clean_weeks: stored.clean_weeks,
            opening_core_hours: stored.opening_core_hours,
            opening_waste: stored.opening_waste,
            told_waste: stored.told_waste,
            baseline: stored.baseline,
            latest_waste: stored.latest_waste,
            relapse: stored.relapse,
            thanks_due: stored.thanks_due,
            about: progress_from(stored.about),
            improved: stored.improved,
        }
    }
}

/// A family as it was when a message was about it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    stem: String,
    size: Size,
    cpu_hours: f64,
    gpu_hours: f64,
    unused: f64,
    is_mended: bool,
}

pub fn progress(families: &[model::Progress]) -> Vec<Progress> {
    let stored = |family: &model::Progress| Progress {
        stem: family.stem.clone(),
        size: family.size.into(),
        cpu_hours: family.cpu_hours,
        gpu_hours: family.gpu_hours,
        unused: family.unused,
        is_mended: family.is_mended,
    };
    families.iter().map(stored).collect()
}

pub fn progress_from(families: Vec<Progress>) -> Vec<model::Progress> {
    let read = |Progress { stem, size, cpu_hours, gpu_hours, unused, is_mended }| model::Progress {
        stem,
        size: size.into(),
        cpu_hours,
        gpu_hours,
        unused,
        is_mended,
        ..model::Progress::default()
    };
    families.into_iter().map(read).collect()
}
