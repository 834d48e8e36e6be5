//! Reads and audits the weeks that are due.

use std::collections::BTreeMap;

use anyhow::Result;

use super::plan::{Due, Plan};
use super::run::{Recorded, Run};
use crate::followup;
use crate::followup::{Blown, gap};
use crate::model::{History, JobsByDay, Seconds, UserWeek, Week};
use crate::records::{Query, Records};
use crate::report::book::phrases::{EmptyWeek, Phrase};
use crate::report::reading::read::{Judging, Past, Summaries, Tallied};
use crate::report::words;
use crate::scheduler::{Cluster, ClusterSettings};
use crate::store::{Store, Unread, WeekRow, WeekStatus};

/// In seconds. A job that ends later is more likely another with the same id.
const LONGEST_AFTER_A_WARNING: i64 = 30 * 86_400;
/// Whoever ends a job within this time of its warning has done as we asked.
const HEEDED_WITHIN: Seconds = Seconds(3 * 86_400);

/// One cluster's week, audited.
pub struct Audited {
    pub row: WeekRow,
    /// In order of user.
    pub user_weeks: Vec<UserWeek>,
}

impl Audited {
    pub fn as_recorded(&self) -> Recorded {
        let findings = self.user_weeks.iter().map(|own| own.findings.len()).sum();
        Recorded { row: self.row.clone(), findings }
    }
}

/// The result is in order of week. A cluster that cannot be read loses the rest of its plan, and
/// does not stop the others.
pub fn every_cluster(
    run: &Run,
    store: &Store,
    plans: &mut [Plan],
    weeks: &[Week],
    failures: &mut Vec<String>,
) -> Result<Vec<Audited>> {
    let mut audited = Vec::new();
    for plan in plans {
        let mut due = plan.due.clone();
        due.retain(|due| weeks.contains(&due.week));
        let Some(&Due { week: last, .. }) = due.last() else { continue };

        match one_cluster(run, store, plan.cluster, &due) {
            Ok(found) => {
                audited.extend(found);
                store.remove_unread(&plan.cluster.name)?;
            }
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => {
                let (cluster, cause) = (plan.cluster.name.clone(), format!("{error:#}"));
                failures.push(format!("{cluster} was not audited: {cause}"));
                store.add_unread(&Unread { cluster, week: last, cause }, run.now)?;
                plan.due.clear();
            }
        }
    }
    audited.sort_by_key(|one| one.row.week);
    Ok(audited)
}

/// All of its weeks, or none.
fn one_cluster(
    run: &Run,
    store: &Store,
    cluster: &ClusterSettings,
    due: &[Due],
) -> Result<Vec<Audited>> {
    let (Some(&Due { week: first, .. }), Some(&Due { week: last, .. })) = (due.first(), due.last())
    else {
        return Ok(Vec::new());
    };
    tracing::debug!("reading {} from {first} to {last}", cluster.name);

    let config = run.config;
    let opened = Cluster::open(cluster.clone(), &config.calendar)?;
    let mut period = config.calendar.period(first, last);
    if cluster.is_live() {
        period.to = period.to.min(run.now + 60);
    }
    let query = Query::new(period, run.threads);
    let exemptions = store.exemptions()?;
    let mut settings = config.audit.exempting(&exemptions);
    let mut warnings = store.warnings_sent_since(period.from - LONGEST_AFTER_A_WARNING)?;
    warnings.retain(|warning| {
        warning.cluster == cluster.name && warning.was_heeded_within(HEEDED_WITHIN)
    });
    settings.warned = warnings.into_iter().map(|warning| (warning.id, warning.user)).collect();
    let mut recorded = store.weeks()?;
    recorded
        .retain(|row| row.cluster == cluster.name && due.iter().all(|due| due.week != row.week));
    // Until the database has the weeks that advice rests on, they are read from the records.
    let is_unrecorded = |week: &Week| recorded.iter().all(|row| row.week != *week);
    let oldest = History::first_before(first).through(first).find(is_unrecorded);
    let earlier_weeks = oldest.map_or(0, |oldest| first - oldest);
    let tallied = Tallied::read(&opened, &query, &settings, earlier_weeks)?;
    let records = tallied.records.clone().whole()?;

    let history = |user: &str| store.history(&cluster.name, user, first, last);
    let fuse = |week, user_weeks: &[UserWeek]| {
        let is_exempt = |user: &str, rule: &str| {
            exemptions.iter().any(|one| one.spares(user, week, &cluster.name, rule))
        };
        followup::fuse(
            &config.followup,
            user_weeks,
            records.unreadable_share(week, week),
            &is_exempt,
        )
    };
    let fused = recorded.iter().filter(|row| row.status == WeekStatus::Fused).map(|row| row.week);
    let mut judged = Judged::believing_no_fused_week(&tallied, &history, fused.collect(), &fuse)?;

    let mut audited = Vec::<Audited>::new();
    for &Due { week, delivery } in due {
        let user_weeks = judged.users.remove(&week).unwrap_or_default();
        let mut summary =
            judged.summaries.remove(&(cluster.name.clone(), week)).unwrap_or_default();
        summary.jobs_by_day =
            records.by_week.get(&week).map(|own| own.jobs_by_day).unwrap_or_default();

        let earlier = recorded.iter().chain(audited.iter().map(|one| &one.row));
        let missing = gap::missing_days(&summary.jobs_by_day, &usual_days(week, earlier));
        let (status, cause) = match fuse(week, &user_weeks) {
            Some(blown) => (WeekStatus::Fused, Some(words::blown(&blown))),
            None if user_weeks.is_empty() => {
                (WeekStatus::Empty, Some(why_empty(cluster, &records)))
            }
            None if week >= run.this_week() => (WeekStatus::Partial, None),
            None if !missing.is_empty() => (WeekStatus::Partial, Some(words::days(week, &missing))),
            None => (WeekStatus::Complete, None),
        };
        let row = WeekRow {
            week,
            cluster: cluster.name.clone(),
            status,
            delivery,
            cause,
            recorded_at: run.now,
            recorded_in: run.this_week(),
            digested: false,
            summary,
            records: records.clone(),
        };
        audited.push(Audited { row, user_weeks });
    }
    Ok(audited)
}

/// Those of the last whole weeks before `week`. If a day stays empty for longer than weeks are
/// remembered, that has become usual.
fn usual_days<'r>(week: Week, rows: impl Iterator<Item = &'r WeekRow>) -> Vec<JobsByDay> {
    let is_recent = |row: &&WeekRow| (1..=History::WEEKS).contains(&(week - row.week));
    let mut whole: Vec<_> =
        rows.filter(is_recent).filter(|row| row.status == WeekStatus::Complete).collect();
    whole.sort_by_key(|row| row.week);
    whole.iter().rev().take(gap::USUAL_WEEKS).map(|row| row.summary.jobs_by_day).collect()
}

struct Judged {
    /// In order of user.
    users: BTreeMap<Week, Vec<UserWeek>>,
    summaries: Summaries,
}

impl Judged {
    /// Whether a week is fused shows only once everyone is judged, so the weeks after one are judged
    /// again without it.
    fn believing_no_fused_week(
        tallied: &Tallied,
        history: &dyn Fn(&str) -> Result<History>,
        mut fused: Vec<Week>,
        fuse: &dyn Fn(Week, &[UserWeek]) -> Option<Blown>,
    ) -> Result<Self> {
        loop {
            let mut users = BTreeMap::<Week, Vec<UserWeek>>::new();
            let judging =
                Judging { past: Past::Stored(history), fused: &fused, ..Judging::default() };
            let summaries = tallied.judge(judging, |_, audit| {
                audit.weeks.into_iter().for_each(|own| users.entry(own.week).or_default().push(own))
            })?;

            let mut before_the_last = users.iter().take(users.len().saturating_sub(1));
            match before_the_last
                .find(|(week, own)| !fused.contains(*week) && fuse(**week, own).is_some())
            {
                Some((week, _)) => fused.push(*week),
                None => return Ok(Self { users, summaries }),
            }
        }
    }
}

fn why_empty(cluster: &ClusterSettings, records: &Records) -> String {
    let likely = match records.passed_over {
        _ if cluster.is_live() => EmptyWeek::Hidden,
        0 => EmptyWeek::NoRecords,
        _ => EmptyWeek::OtherWeeks,
    };
    likely.phrase_with(&[("records", &records.summary())])
}
