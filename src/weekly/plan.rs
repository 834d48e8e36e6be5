//! Which weeks a run audits, and what becomes of their mail.

use super::owed;
use super::run::Run;
use crate::followup::Delivery;
use crate::model::Week;
use crate::scheduler::ClusterSettings;
use crate::store::{WeekRow, WeekStatus};

/// How far back a gap between recorded weeks is filled unasked.
pub const WEEKS_TO_FILL: i32 = 12;
/// The seconds by which a clock may be set back without having been wrong.
const CLOCK_SLACK: i64 = 3600;

#[derive(Clone, Copy)]
pub struct Due {
    pub week: Week,
    pub delivery: Delivery,
}

pub struct Plan<'a> {
    pub cluster: &'a ClusterSettings,
    /// In order of week.
    pub due: Vec<Due>,
}

pub fn of<'a>(run: &Run, cluster: &'a ClusterSettings, recorded: &[WeekRow]) -> Plan<'a> {
    let own: Vec<_> = recorded.iter().filter(|row| row.cluster == cluster.name).collect();
    // A look at the week under way uses up no earlier week's mail.
    let newest = own.iter().rfind(|row| row.status == WeekStatus::Complete).map(|row| row.week);
    let last = run.options.week.unwrap_or(run.this_week() - 1);

    let mut due = Vec::new();
    for week in first_week(run, &own, last).through(last) {
        let delivery = match week {
            _ if Some(week) < newest => Delivery::Past,
            _ if run.options.no_mail => Delivery::NoMail,
            _ if week < last => Delivery::CatchUp,
            _ => run.config.mail.delivery(),
        };

        let forced = run.options.force && (week == last || run.options.since.is_some());
        let earlier = own.iter().find(|row| row.week == week);
        if forced || earlier.is_none_or(|row| is_unfinished(run, row, delivery)) {
            due.push(Due { week, delivery });
        }
    }
    Plan { cluster, due }
}

fn first_week(run: &Run, recorded: &[&WeekRow], last: Week) -> Week {
    if let Some(week) = run.options.since.or(run.options.week) {
        return week;
    }
    let owed = owed::first_week(&run.config.state_dir, last).unwrap_or(last);
    // An empty week long before any other is no sign that the site had begun.
    let is_a_start =
        |row: &&&WeekRow| row.status != WeekStatus::Empty || row.week >= last - WEEKS_TO_FILL;
    let Some(earliest) = recorded.iter().find(is_a_start) else { return owed };

    let latest = recorded.iter().rfind(|row| row.week <= last).map_or(last, |row| row.week);
    latest.min(last - WEEKS_TO_FILL).max(earliest.week.min(owed)).min(last)
}

/// Whether a recorded week was not over then, or has yet to have the mail that is now asked for.
fn is_unfinished(run: &Run, row: &WeekRow, delivery: Delivery) -> bool {
    let has_ended_since = row.recorded_in <= row.week && row.week < run.this_week();
    let is_the_last = row.week == run.this_week() - 1;
    // The last week's missing records may have come.
    let was_partial = row.status == WeekStatus::Partial && (row.cause.is_none() || is_the_last);
    let was_empty = row.status == WeekStatus::Empty && is_the_last;
    // Under a clock that was ahead, it may only have seemed to be over.
    let seemed_over = is_the_last && row.recorded_at > run.now + CLOCK_SLACK;
    let was_not_over = was_partial || seemed_over || (!row.status.counts() && has_ended_since);

    // A preview or a rehearsal does not use up a week's real mail.
    let unmailed = match row.delivery {
        Delivery::Live => false,
        Delivery::Rehearsal | Delivery::Preview => row.delivery != delivery,
        _ => run.options.week.is_some(),
    };
    was_not_over || was_empty || (unmailed && delivery.writes() && row.status.counts())
}
