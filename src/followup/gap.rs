//! Days that are missing from a week's records.

use crate::model::JobsByDay;

/// Up to so many whole weeks show what is usual.
pub const USUAL_WEEKS: usize = 4;
/// With fewer, a day with none could be chance.
const MANY: u64 = 10;

/// The days, from 0 for Monday, on which no job ended, though many did on that day of each of the
/// `earlier` weeks.
pub fn missing_days(week: &JobsByDay, earlier: &[JobsByDay]) -> Vec<usize> {
    let is_usually_busy =
        |day: usize| !earlier.is_empty() && earlier.iter().all(|other| other[day] >= MANY);
    (0..week.len()).filter(|day| week[*day] == 0 && is_usually_busy(*day)).collect()
}
