//! Decides one week on every cluster that could be read, and records it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};

use super::audit::Audited;
use super::run::Run;
use super::to_user;
use crate::followup::{Background, ClusterWeek, Decided, Delivery, EarlierWeek};
use crate::model::{Case, Decision, Reason, Week};
use crate::report::words::week_trouble;
use crate::store::{DecisionRow, Store, WeekStatus};
use crate::{followup, mail};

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
        address: &|user| address_of(run, &BTreeSet::new(), user),
        ..Background::blank()
    };
    let settings = followup::Settings { confirm_weeks: 1, ..run.config.followup };
    followup::decide(&settings, week, &with_jobs(audited), &background);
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
    let Decided { by_reader, draws } = decide(run, store, week, audited)?;
    draws.iter().try_for_each(|draw| store.add_draw(draw))?;

    for Audited { row, user_weeks } in audited {
        store.record_week(row, user_weeks)?;
        store.clear_decisions(week, &row.cluster)?;
        problems.extend(week_trouble(row));
    }

    let mut messages = Vec::new();
    for of_user in &by_reader {
        let queued = to_user::queue(run, store, week, of_user)?;
        for decision in of_user {
            store.record_decision(week, decision, queued.first().copied())?;
        }
        messages.extend(queued);
        problems.extend(missing_address(run, week, of_user));
    }
    Ok(messages)
}

fn decide(run: &Run, store: &Store, week: Week, audited: &[Audited]) -> Result<Decided> {
    let refused = store.dead_addresses()?;
    let exemptions = store.exemptions()?;
    let (written, notices) = store.written_since(week)?;
    // A rehearsal leaves cases alone.
    let mends = run.config.mail.delivery() == Delivery::Live
        && audited.iter().any(|one| one.row.delivery == Delivery::Past);
    let since = if mends { store.decisions_since(week)? } else { Vec::new() };
    let background = Background {
        cases: &store.latest_cases()?,
        is_exempt: &|user, cluster, rule| {
            exemptions.iter().any(|one| one.spares(user, week, cluster, rule))
        },
        written: &written,
        notices,
        address: &|user| address_of(run, &refused, user),
        course: &|case| course_of(case, &since),
        earlier: &earlier_weeks(run, store, week, audited)?,
        draws: &store.draws()?,
        seed: store.seed()?,
    };
    Ok(followup::decide(&run.config.followup, week, &with_jobs(audited), &background))
}

/// Those of everyone with a finding, where findings must be confirmed.
fn earlier_weeks(
    run: &Run,
    store: &Store,
    week: Week,
    audited: &[Audited],
) -> Result<BTreeMap<(String, String), Vec<EarlierWeek>>> {
    let mut all = BTreeMap::new();
    for Audited { row, user_weeks } in
        audited.iter().filter(|_| run.config.followup.confirm_weeks > 1)
    {
        for own in user_weeks.iter().filter(|own| !own.findings.is_empty()) {
            let earlier = store.weeks_before(week, &row.cluster, &own.user)?;
            all.insert((row.cluster.clone(), own.user.clone()), earlier);
        }
    }
    Ok(all)
}

fn course_of(case: &Case, decisions: &[DecisionRow]) -> Vec<(Week, Reason)> {
    decisions.iter().filter(|row| row.is_about(case)).map(|row| (row.week, row.reason)).collect()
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

/// In lower case, or why the user cannot be written to.
fn address_of(run: &Run, dead: &BTreeSet<String>, user: &str) -> Result<String, Reason> {
    let address =
        run.directory.find(user).map_err(|_| Reason::NoAddress)?.to_string().to_lowercase();
    if dead.contains(&address) { Err(Reason::Undeliverable) } else { Ok(address) }
}

fn missing_address(run: &Run, week: Week, decisions: &[Decision]) -> Option<String> {
    let user = &decisions.iter().find(|decision| decision.reason == Reason::NoAddress)?.user;
    let cause = run.directory.find(user).err().filter(|_| !mail::is_no_person(user))?;
    Some(format!("no address for {user}: {cause}. Then: jobaudit run --week {week} --force"))
}
