//! Whether the weekly run and its mail are working.

use anyhow::Result;

use super::to_do::ToDo;
use crate::model::{Calendar, Seconds, Status, Timestamp, Week};
use crate::store::{MessageFilter, MessageRow, Store, WeekRow};

/// How long after a week's end its run is late.
const SECONDS_TO_RUN: i64 = 36 * 3600;
/// The outbox is emptied every hour.
pub const SECONDS_TO_SEND: i64 = 2 * 3600;

/// What a site that works would show.
pub struct Expected<'a> {
    pub clusters: Vec<&'a str>,
    pub calendar: &'a Calendar,
    pub expire_after: Seconds,
    pub watches: bool,
    pub now: Timestamp,
}

#[derive(Default)]
pub struct Health {
    pub last_week: Option<Week>,
    /// Clusters whose last week is overdue, each with the last that it has.
    pub late: Vec<(String, Option<Week>)>,
    /// The newest week of each cluster.
    pub newest: Vec<WeekRow>,
    pub queued: usize,
    /// Queued messages that were tried and put off, or that nothing tries.
    pub stuck: usize,
    /// Held messages that have used up half their time.
    pub about_to_expire: usize,
    pub to_do: ToDo,
    /// Of the last pass, at a site that watches running jobs.
    pub watch_faults: Vec<String>,
    /// Why the last run did not finish, which the database cannot know.
    pub failure: Option<String>,
}

/// The newest week that should be on record by now.
pub fn week_due(calendar: &Calendar, now: Timestamp) -> Week {
    calendar.week_of(now - SECONDS_TO_RUN) - 1
}

/// The moment from which a week should be on record.
pub fn due_by(calendar: &Calendar, week: Week) -> Timestamp {
    calendar.period(week, week).to + SECONDS_TO_RUN
}

impl Health {
    pub fn of(store: &Store, expected: &Expected) -> Result<Self> {
        let Expected { calendar, now, .. } = *expected;
        let weeks = store.weeks()?;
        let last_week = weeks.last().map(|row| row.week);
        let to_do = ToDo::of(store, last_week.unwrap_or(calendar.week_of(now)), calendar)?;

        let mut clusters = expected.clusters.clone();
        if clusters.is_empty() {
            let lately = weeks.iter().filter(|row| Some(row.week) == last_week);
            clusters.extend(lately.map(|row| row.cluster.as_str()));
        }
        let (mut late, mut newest) = (Vec::new(), Vec::new());
        for cluster in clusters {
            let own = weeks.iter().rfind(|row| row.cluster == cluster);
            let week = own.map(|row| row.week);
            let is_unread = to_do.unread.iter().any(|unread| unread.cluster == cluster);
            if week < Some(week_due(calendar, now)) && !is_unread {
                late.push((cluster.to_owned(), week));
            }
            newest.extend(own.cloned());
        }

        let waited = |message: &MessageRow| now - message.queued_at;
        let is_stuck =
            |message: &&MessageRow| message.attempts > 0 || waited(message) > SECONDS_TO_SEND;
        let is_old = |message: &&MessageRow| waited(message) * 2 > expected.expire_after.0.into();
        let queued = store
            .messages(&MessageFilter { status: Some(Status::Queued), ..Default::default() })?;
        Ok(Self {
            last_week,
            late,
            newest,
            queued: queued.len(),
            stuck: queued.iter().filter(is_stuck).count(),
            about_to_expire: to_do.held.iter().filter(is_old).count(),
            to_do,
            watch_faults: if expected.watches { store.watch_faults()? } else { Vec::new() },
            failure: None,
        })
    }

    /// Of the messages that went wrong and that nobody has dealt with.
    pub fn undelivered(&self, status: Status) -> usize {
        // What expired has been decided anew with the next week.
        let is_current = |message: &&MessageRow| {
            status != Status::Expired || Some(message.week) >= self.last_week
        };
        self.to_do
            .undelivered
            .iter()
            .filter(|message| message.status == status)
            .filter(is_current)
            .count()
    }
}
