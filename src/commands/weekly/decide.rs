//! Decides one week on every cluster that could be read, and records it.

use std::collections::BTreeSet;

use anyhow::{Context, Result};

use super::audit::Audited;
use super::run::Run;
use super::to_user;
use crate::followup::{self, Background, ClusterWeek, Delivery};
use crate::mail;
use crate::model::{Case, Decision, Reason, Week};
use crate::store::{DecisionRow, MessageRow, Store, WeekStatus};
use crate::view::words::week_trouble;

/// All or nothing. Returns the messages that it queued.
pub fn and_record(
    run: &Run,
    store: &Store,
    audited: &[Audited],
    problems: &mut Vec<String>,
) -> Result<Vec<i64>> {
    let week = audited.first().context("a week with no cluster")?.row.week;
    look_up_addresses(run, store, week, audited)?;
    store.atomically(|| record(run, store, week, audited, problems))
}

/// A directory can be slow, and must not keep the database locked. It remembers its answers, so it is
/// asked beforehand about everyone who could be written to.
fn look_up_addresses(run: &Run, store: &Store, week: Week, audited: &[Audited]) -> Result<()> {
    let background = Background {
        cases: &store.latest_cases()?,
        is_exempt: &|_, _| false,
        written: &BTreeSet::new(),
        notices: 0,
        obstacle: &|user| obstacle(run, &[], user),
        course: &|_| Vec::new(),
    };
    followup::decide(&run.config.followup, week, &with_jobs(audited), &background);
    Ok(())
}

fn record(
    run: &Run,
    store: &Store,
    week: Week,
    audited: &[Audited],
    problems: &mut Vec<String>,
) -> Result<Vec<i64>> {
    if audited
        .iter()
        .any(|one| one.row.status == WeekStatus::Complete && one.row.delivery.moves_cases())
    {
        store.expire_older_than(week, run.now)?;
    }
    let decisions = decide(run, store, week, audited)?;

    for Audited { row, user_weeks } in audited {
        store.record_week(row, user_weeks)?;
        store.clear_decisions(week, &row.cluster)?;
        problems.extend(week_trouble(row));
    }

    let mut messages = Vec::new();
    for of_user in decisions.chunk_by(|a, b| a.user == b.user) {
        let queued = to_user::queue(run, store, week, of_user, audited)?;
        for decision in of_user {
            store.record_decision(week, decision, queued.first().copied())?;
        }
        messages.extend(queued);
        problems.extend(missing_address(run, week, of_user));
    }
    Ok(messages)
}

fn decide(run: &Run, store: &Store, week: Week, audited: &[Audited]) -> Result<Vec<Decision>> {
    let refused = store.undeliverable()?;
    let exemptions = store.exemptions()?;
    let (written, notices) = store.written_since(week)?;
    // A rehearsal leaves cases alone.
    let mends = run.config.mail.delivery() == Delivery::Live
        && audited.iter().any(|one| one.row.delivery == Delivery::Past);
    let since = if mends { store.decisions_since(week)? } else { Vec::new() };
    let background = Background {
        cases: &store.latest_cases()?,
        is_exempt: &|user, rule| exemptions.iter().any(|one| one.applies_to(user, rule, week)),
        written: &written,
        notices,
        obstacle: &|user| obstacle(run, &refused, user),
        course: &|case| course_of(case, &since),
    };
    Ok(followup::decide(&run.config.followup, week, &with_jobs(audited), &background))
}

fn course_of(case: &Case, decisions: &[DecisionRow]) -> Vec<(Week, Reason)> {
    let is_its_own = |row: &&DecisionRow| {
        (&row.user, &row.cluster, &row.rule) == (&case.user, &case.cluster, &case.rule)
    };
    decisions.iter().filter(is_its_own).map(|row| (row.week, row.reason)).collect()
}

fn with_jobs(audited: &[Audited]) -> Vec<ClusterWeek<'_>> {
    audited.iter().filter(|one| one.row.status != WeekStatus::Empty).map(cluster_week).collect()
}

fn cluster_week(Audited { row, user_weeks }: &Audited) -> ClusterWeek<'_> {
    ClusterWeek {
        cluster: &row.cluster,
        user_weeks,
        delivery: row.delivery,
        partial: row.status == WeekStatus::Partial,
        fused: row.status == WeekStatus::Fused,
    }
}

/// Why a user cannot be written to, if they cannot.
fn obstacle(run: &Run, refused: &[MessageRow], user: &str) -> Option<Reason> {
    let Ok(address) = run.directory.find(user) else { return Some(Reason::NoAddress) };

    let mut own = refused.iter().filter(|message| message.user.as_deref() == Some(user));
    own.any(|message| message.address == address.to_string()).then_some(Reason::Undeliverable)
}

fn missing_address(run: &Run, week: Week, decisions: &[Decision]) -> Option<String> {
    let user = &decisions.iter().find(|decision| decision.reason == Reason::NoAddress)?.user;
    let cause = run.directory.find(user).err().filter(|_| !mail::is_no_person(user))?;
    Some(format!("no address for {user}: {cause}. Then: jobaudit run --week {week} --force"))
}
