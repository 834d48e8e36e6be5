//! What a run does once its weeks are recorded.

use anyhow::Result;

use super::pages;
use super::run::Run;
use crate::mail;
use crate::scheduler::ClusterSettings;
use crate::store::published::Published;
use crate::store::{Store, Unread, WeekStatus};

/// Removes what is no longer to be kept.
pub fn tidy(run: &Run, store: &Store) -> Result<()> {
    super::job_ends::drop_old_mail(run.config, store, run.now)?;
    let configured = &run.config.clusters;
    for Unread { cluster, .. } in store.unread()? {
        if !configured.is_empty() && configured.iter().all(|known| known.name != cluster) {
            store.remove_unread(&cluster)?;
        }
    }

    let weeks = store.weeks()?;
    let Some(newest) = weeks.iter().rfind(|row| row.status == WeekStatus::Complete) else {
        return Ok(());
    };
    store.drop_old_peaks(newest.week)?;

    let config = run.config;
    let Some(kept) = config.retention else { return Ok(()) };
    // Counted from the newest record, so that a wrong clock cannot erase the history.
    let end = config.calendar.period(newest.week, newest.week).to.min(run.now);
    let oldest_kept = end - i64::from(kept.0);

    let removed = store.retain_from(config.calendar.week_of(oldest_kept), oldest_kept)?;
    mail::remove_files(&config.state_dir, &removed.messages)
}

/// Where the site wants them, as with the next.
pub fn write_pages(run: &Run, store: &Store) -> Result<()> {
    let Some(folder) = &run.config.report_dir else { return Ok(()) };
    pages::write_pages(store, run.config, run.templates, folder, run.now).map(drop)
}

pub fn write_metrics(run: &Run, store: &Store, all_read: bool) -> Result<()> {
    let Some(path) = run.config.metrics_path() else { return Ok(()) };
    pages::write_metrics(store, &path, all_read.then_some(run.now))
}

/// A cluster that could not be read has been reported. Files that were named for this run may be a part
/// of the records, or a pipe.
pub fn publish(
    run: &Run,
    store: &Store,
    clusters: &[ClusterSettings],
    all_read: bool,
) -> Result<()> {
    let Some(folder) = &run.config.publish_dir else { return Ok(()) };
    let is_as_configured = |cluster: &ClusterSettings| {
        let is_it = |it: &ClusterSettings| it.name == cluster.name && it.files == cluster.files;
        run.config.clusters.iter().any(is_it) && !cluster.reads_standard_input()
    };
    if !clusters.iter().all(is_as_configured) {
        return Ok(());
    }
    let failures = super::publish::publish(run, store, clusters, &Published(folder))?.failures;
    anyhow::ensure!(failures.is_empty() || !all_read, "{}", failures.join("\n"));
    Ok(())
}
