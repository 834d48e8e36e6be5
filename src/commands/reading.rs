//! What the commands that read records do alike.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::ending::Ending;
use crate::input::copy_if_pipe;
use crate::model::text;
use crate::records::{Query, Records};
use crate::scheduler::Cluster;

/// Reads each cluster. One that cannot be read does not stop the others; its error is returned.
pub fn read_each(
    clusters: &[(Cluster, Query)],
    mut read: impl FnMut(&Cluster, &Query) -> Result<()>,
) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for (cluster, query) in clusters {
        match read(cluster, query) {
            Err(error) if clusters.len() > 1 && !error.is::<std::io::Error>() => {
                failures.push(format!("{}: {error:#}", cluster.settings.name))
            }
            outcome => outcome?,
        }
    }
    Ok(failures)
}

pub fn warn_of_skips(records: &Records) {
    records.problems.iter().for_each(|problem| tracing::warn!("skipped {problem}"));
    if records.unreadable() > 0 {
        let unreadable = text::count(records.unreadable(), "record");
        tracing::warn!(
            "{unreadable} could not be read: {}. Mend those lines, or save the log again",
            records.summary()
        );
    }
}

/// Logs what went wrong in a read, and `notes` that the output had no place for.
pub fn conclude(
    records: &Records,
    mut failures: Vec<String>,
    notes: impl IntoIterator<Item = String>,
) -> Ending {
    warn_of_skips(records);
    notes.into_iter().for_each(|note| tracing::info!("{note}"));

    failures.extend(records.failures.iter().cloned());
    if records.unreadable() > 0 && records.unreadable() == records.read + records.passed_over {
        failures.push("no record could be read; check --format and --columns".into());
    } else if records.used == 0 && failures.is_empty() {
        tracing::warn!(
            "no finished job was found ({}); check the files and the period. Unless --week or --from says otherwise, a live scheduler is asked about last week",
            records.summary()
        );
    }
    Ending::after(&failures)
}

/// Whether there is anything to show, rather than only an error.
pub fn read_anything(records: &Records, failures: &[String]) -> bool {
    records.read > 0 || (failures.is_empty() && records.failures.is_empty())
}

/// For a command that reads its log more than once, which a pipe cannot be. The copies last until they are dropped.
pub fn copy_pipes(clusters: &mut [(Cluster, Query)]) -> Result<Vec<NamedTempFile>> {
    copy_pipes_among(clusters.iter_mut().flat_map(|(cluster, _)| &mut cluster.settings.files))
}

pub fn copy_pipes_among<'p>(
    files: impl IntoIterator<Item = &'p mut PathBuf>,
) -> Result<Vec<NamedTempFile>> {
    let mut copies = Vec::new();
    for path in files {
        let copy =
            copy_if_pipe(path).context("cannot copy the input to a temporary file; set TMPDIR")?;
        if let Some(copy) = copy {
            copy.path().clone_into(path);
            copies.push(copy);
        }
    }
    Ok(copies)
}
