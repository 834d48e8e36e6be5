//! Undoes what a run under a wrong clock has recorded.

use anyhow::Result;

use super::plan::WEEKS_TO_FILL;
use super::run::Run;
use crate::store::{Store, WeekRow, WeekStatus};

/// The weeks that are dropped are due again.
pub fn drop_weeks_of_a_wrong_clock(run: &Run, store: &Store) -> Result<()> {
    let weeks = store.weeks()?;
    let has_jobs = |row: &&WeekRow| row.status != WeekStatus::Empty;

    // A run that lies ahead of this one, and found its own last week empty, had the wrong clock. If it
    // found jobs there, it is this run's clock that is behind.
    let was_ahead = |row: &WeekRow| {
        let same_run = || weeks.iter().filter(|other| other.recorded_at == row.recorded_at);
        let last = same_run().map(|other| other.week).max();
        row.recorded_in > run.this_week()
            && last >= Some(run.this_week())
            && !same_run().filter(has_jobs).any(|other| Some(other.week) == last)
    };
    // A clock that fell back leaves an empty week long before any job.
    let first = weeks.iter().find(has_jobs).map(|row| row.week);
    let was_behind = |row: &WeekRow| Some(row.recorded_in + WEEKS_TO_FILL) < first;

    for row in weeks.iter().filter(|row| was_ahead(row) || was_behind(row)) {
        tracing::debug!("{} of {} was recorded under a wrong clock", row.week, row.cluster);
        store.drop_week(row.week, &row.cluster)?;
    }
    Ok(())
}
