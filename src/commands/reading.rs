//! What the commands that read records do alike.

use anyhow::Result;

use super::ending::Ending;
use crate::model::text;
use crate::scheduler::{Query, Records, Source};

/// Reads each source. One that cannot be read does not stop the others; its error is returned.
pub fn read_each(
    sources: &[(Source, Query)],
    mut read: impl FnMut(&Source, &Query) -> Result<()>,
) -> Result<Vec<String>> {
    let mut failures = Vec::new();
    for (source, query) in sources {
        match read(source, query) {
            Err(error) if sources.len() > 1 && !error.is::<std::io::Error>() => {
                failures.push(format!("{}: {error:#}", source.settings.name))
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
