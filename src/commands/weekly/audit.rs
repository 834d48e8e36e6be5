//! Reads and audits the weeks that are due.

use anyhow::Result;

use super::plan::{Due, Plan};
use super::run::{Recorded, Run};
use crate::analysis::read::{Past, audit_records};
use crate::followup;
use crate::model::{UserWeek, Week};
use crate::scheduler::{ClusterSettings, Query, Records, Source};
use crate::store::{Store, WeekRow, WeekStatus};
use crate::view::phrases::{EmptyWeek, Phrase};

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

        match one_cluster(run, store, plan.cluster, &due) {
            Ok(found) => audited.extend(found),
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => {
                failures.push(format!("{} was not audited: {error:#}", plan.cluster.name));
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
    let source = Source::open(cluster.clone(), &config.calendar)?;
    let mut period = config.calendar.period(first, last);
    if cluster.is_live() {
        period.to = period.to.min(run.now + 60);
    }
    let query = Query::new(period, run.threads);
    let history = |user: &str| store.history(&cluster.name, user, first, last);

    let mut all_weeks = Vec::new();
    let mut keep = |_: &str, own| {
        all_weeks.push(own);
        Ok(())
    };
    let mut found = audit_records(
        &source,
        &query,
        &config.audit,
        Past::Stored(&history),
        &mut |_| {},
        &mut keep,
    )?;
    let records = found.records.whole()?;

    let mut audited = Vec::new();
    for &Due { week, delivery } in due {
        let mut user_weeks: Vec<_> = all_weeks.extract_if(.., |own| own.week == week).collect();
        user_weeks.sort_by(|a, b| a.user.cmp(&b.user));

        let fused = followup::fuse(&config.followup, &user_weeks, records.unreadable_share());
        let (status, cause) = match fused {
            Some(cause) => (WeekStatus::Fused, Some(cause)),
            None if user_weeks.is_empty() => {
                (WeekStatus::Empty, Some(why_empty(cluster, &records)))
            }
            None if week >= run.this_week() => (WeekStatus::Partial, None),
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
            summary: found.weeks.remove(&(cluster.name.clone(), week)).unwrap_or_default(),
            records: records.clone(),
        };
        audited.push(Audited { row, user_weeks });
    }
    Ok(audited)
}

fn why_empty(cluster: &ClusterSettings, records: &Records) -> String {
    let likely = match records.passed_over {
        _ if cluster.is_live() => EmptyWeek::Hidden,
        0 => EmptyWeek::NoRecords,
        _ => EmptyWeek::OtherWeeks,
    };
    likely.phrase_with(&[("records", &records.summary())])
}
