//! The first week that a run was to audit and did not. Before any week is on record, nothing else
//! shows that it was missed.

use std::path::Path;

use crate::config::Config;
use crate::model::{Timestamp, Week};
use crate::store::Slip;

/// An older one is taken to be from a wrong clock.
const MOST_WEEKS_OWED: i32 = 52;

fn slip(state_dir: &Path) -> Slip<Week> {
    Slip::new(state_dir, "week-due")
}

pub fn first_week(state_dir: &Path, last: Week) -> Option<Week> {
    slip(state_dir).read().filter(|week| (last - MOST_WEEKS_OWED..=last).contains(week))
}

/// For a run that begins, or that could not.
pub fn keep_the_week_due(config: &Config, now: Timestamp) {
    let last = config.calendar.week_of(now) - 1;
    if first_week(&config.state_dir, last).is_none() {
        slip(&config.state_dir).write(&last);
    }
}

pub fn settle(state_dir: &Path) {
    slip(state_dir).remove();
}
