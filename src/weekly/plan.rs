//! Which weeks a run audits, and what becomes of their mail.

use super::Options;
use crate::followup::Delivery;
use crate::model::Week;
use crate::scheduler::{ClusterSettings, Records};
use crate::store::{WeekRow, WeekStatus};

/// How far back a gap between recorded weeks is filled unasked.
const WEEKS_TO_FILL: i32 = 12;

/// One cluster's weeks, in order. `configured` is what the mail settings make of a message.
pub fn weeks_due(
    cluster: &str,
    recorded: &[WeekRow],
    options: &Options,
    this_week: Week,
    configured: Delivery,
) -> Vec<(Week, Delivery)> {
    let own = || recorded.iter().filter(|row| row.cluster == cluster);
    let last = options.week.unwrap_or(this_week - 1);
    let first = match (options.since, options.week, own().next()) {
        (Some(since), ..) => since,
        (None, None, Some(earliest)) => {
            let latest = own().map(|row| row.week).rfind(|week| *week <= last).unwrap_or(last);
            latest.min(last - WEEKS_TO_FILL).max(earliest.week).min(last)
        }
        _ => last,
    };
    let newest = own().rfind(|row| row.status.counts()).map(|row| row.week);
    let due = |week: Week| {
        let delivery = match week {
            _ if Some(week) < newest => Delivery::Past,
            _ if options.no_mail => Delivery::NoMail,
            _ if week < last => Delivery::CatchUp,
            _ => configured,
        };
        let again = |row: &WeekRow| {
            // A preview or a rehearsal does not use up a week's real mail.
            let unmailed = match row.delivery {
                Delivery::Live => false,
                Delivery::Rehearsal | Delivery::Preview => row.delivery != delivery,
                _ => options.week.is_some(),
            };
            let was_not_over = row.status == WeekStatus::Partial
                || (!row.status.counts() && row.recorded_in <= week && week < this_week);
            (options.force && (week == last || options.since.is_some()))
                || was_not_over
                || (unmailed && delivery.writes() && row.status.counts())
        };
        own().find(|row| row.week == week).is_none_or(again).then_some((week, delivery))
    };
    first.through(last).filter_map(due).collect()
}

pub fn why_empty(cluster: &ClusterSettings, records: &Records) -> String {
    let fix = match (cluster.is_live(), records.passed_over) {
        (true, _) => {
            "Check that `sacct -a` shows other people's jobs to this user; with PrivateData=jobs it must be an Operator"
        }
        (false, 0) => "Check `files`, and whether the log was rotated away",
        (false, _) => "The files hold other weeks; `jobaudit stats --by week` shows which",
    };
    format!("no job ended in it ({}). {fix}", records.summary())
}
