//! The weekly run: read, audit, decide, record, send.

mod audit;
mod clock;
mod decide;
pub mod job_ends;
mod owed;
pub mod pages;
mod plan;
mod post;
mod publish;
pub mod refresh;
mod run;
pub mod running;
mod sender;
mod spared;
mod to_administrators;
mod to_user;
mod upkeep;

use std::collections::BTreeSet;

use anyhow::{Result, bail};

pub use owed::keep_the_week_due;
pub use post::post;
pub use publish::publish;
pub use run::{Options, Outcome, Recorded, Run};
pub use to_administrators::alert;

use crate::scheduler::ClusterSettings;
use crate::store;
use crate::store::{Lock, Store};
use sender::Sender;

/// How many weeks are read and held at once while catching up.
const WEEKS_AT_ONCE: usize = 8;

/// Also returns the database, which in a dry run is a copy that holds what would have been done.
pub fn run(run: &Run, clusters: &[ClusterSettings]) -> Result<(Outcome, Store)> {
    if run.options.dry_run {
        return dry_run(run, clusters);
    }

    let state_dir = &run.config.state_dir;
    let _only_run = Lock::for_run(state_dir)?;
    if run.options.picks_its_weeks() {
        keep_the_week_due(run.config, run.now);
    }
    if let Some(kind) = store::network_filesystem(state_dir) {
        tracing::warn!(
            "{} is on {kind}, where faulty locks can corrupt a database; move state_dir to a local disk",
            state_dir.display()
        );
    }
    let store = Store::create(state_dir)?;

    let mut outcome = Outcome::default();
    let mut sender = Sender::start(run, &store, &mut outcome)?;

    // Every decision and message is on record before any mail leaves.
    let recorded = record_due_weeks(run, &store, clusters, &mut outcome);
    match recorded {
        // With the database in doubt, no mail goes to anyone.
        Err(error) if error.is::<rusqlite::Error>() => return Err(error),
        other => outcome.note_failure(other),
    }
    let has_every_cluster = clusters.len() >= run.config.clusters.len();
    if outcome.failures.is_empty() && run.options.picks_its_weeks() && has_every_cluster {
        owed::settle(state_dir);
    }
    sender.send_from(0, &mut outcome)?;

    let all_read = outcome.failures.is_empty();
    outcome.note_failure(upkeep::tidy(run, &store));
    outcome.note_failure(upkeep::write_pages(run, &store));
    outcome.note_failure(upkeep::write_metrics(run, &store, all_read));
    outcome.note_failure(upkeep::publish(run, &store, clusters, all_read));

    // The digest comes last, so that it can say what could not be delivered.
    let queued = to_administrators::queue(run, &store, &outcome.failures)?;
    if let Some(first) = queued.first() {
        sender.send_from(*first, &mut outcome)?;
    }
    outcome.messages.extend(queued);

    sender.finish(&mut outcome)?;
    Ok((outcome, store))
}

fn dry_run(run: &Run, clusters: &[ClusterSettings]) -> Result<(Outcome, Store)> {
    let store = Store::scratch_copy(&run.config.state_dir)?;
    let mut outcome = Outcome::default();

    record_due_weeks(run, &store, clusters, &mut outcome)?;
    let queued = to_administrators::queue(run, &store, &outcome.failures)?;
    outcome.messages.extend(queued);
    Ok((outcome, store))
}

/// Audits the weeks that are due, and decides and records them in order.
fn record_due_weeks(
    run: &Run,
    store: &Store,
    clusters: &[ClusterSettings],
    outcome: &mut Outcome,
) -> Result<()> {
    clock::drop_weeks_of_a_wrong_clock(run, store)?;
    run.directory.recall(store)?;
    let recorded = store.weeks()?;
    let mut plans: Vec<_> =
        clusters.iter().map(|cluster| plan::of(run, cluster, &recorded)).collect();
    let weeks: BTreeSet<_> = plans.iter().flat_map(|plan| &plan.due).map(|due| due.week).collect();

    // Standard input can be read only once.
    let piped = clusters.iter().any(ClusterSettings::reads_standard_input);
    let at_once = if piped { usize::MAX } else { WEEKS_AT_ONCE };

    for weeks in Vec::from_iter(weeks).chunks(at_once) {
        let audited = audit::every_cluster(run, store, &mut plans, weeks, &mut outcome.failures)?;

        for of_week in audited.chunk_by(|a, b| a.row.week == b.row.week) {
            refuse_useless_addresses(run, of_week)?;
            let queued = decide::and_record(run, store, of_week, &mut outcome.problems)?;
            outcome.messages.extend(queued);
            outcome.weeks.extend(of_week.iter().map(audit::Audited::as_recorded));
        }
    }
    Ok(())
}

/// With an emptied list, or one whose names are no logins, everyone's mail would go to an address made up for them.
fn refuse_useless_addresses(run: &Run, audited: &[audit::Audited]) -> Result<()> {
    let users = audited.iter().flat_map(|one| &one.user_weeks).map(|own| own.user.as_str());
    let fault = run.directory.knows_none_of(users).filter(|_| !run.options.no_mail);
    fault.map_or(Ok(()), |fault| bail!("{fault}"))
}
