//! Whether a finding has lasted long enough for a first notice.

use crate::model::{Action, Totals, Unit, UserWeek};

/// A week with less than this part of the flagged week's work says nothing.
const ACTIVE_PART: f64 = 0.1;

/// How far back the weeks of a run of findings may lie.
pub const WEEKS_TO_CONFIRM_IN: u8 = 12;

/// One of a user's weeks on a cluster.
#[derive(Clone, Debug, Default)]
pub struct EarlierWeek {
    pub totals: Totals,
    /// The rules with a finding that was reason to write.
    pub flagged: Vec<String>,
}

impl From<&UserWeek> for EarlierWeek {
    fn from(own: &UserWeek) -> Self {
        let reasons = own.findings.iter().filter(|finding| finding.action == Action::Notify);
        Self { totals: own.totals, flagged: reasons.map(|finding| finding.rule.clone()).collect() }
    }
}

/// How many active weeks in a row have had the finding, this one included. `earlier` is newest first.
pub fn weeks_in_a_row(rule: &str, unit: Unit, now: &Totals, earlier: &[EarlierWeek]) -> usize {
    let work = |totals: &Totals| match unit {
        Unit::GpuHours => totals.gpu_hours,
        _ => totals.cpu_used_hours,
    };
    let is_flagged = |week: &&EarlierWeek| week.flagged.iter().any(|flagged| flagged == rule);
    let is_active =
        |week: &&EarlierWeek| is_flagged(week) || work(&week.totals) > work(now) * ACTIVE_PART;
    1 + earlier.iter().filter(is_active).take_while(is_flagged).count()
}
