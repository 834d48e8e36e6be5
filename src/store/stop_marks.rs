//! A mark for each job that the site's command was run for. The marks are files beside the database,
//! so that a restored copy of it does not bring the command again.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::model::Warning;

const FOLDER: &str = "stopped";
/// Longer than any job runs.
const KEPT_FOR: Duration = Duration::from_secs(400 * 86_400);

/// Returns false if the job has one already.
pub fn add(state_dir: &Path, warning: &Warning) -> Result<bool> {
    let folder = state_dir.join(FOLDER);
    let name = format!("{}-{}-{}", warning.cluster, warning.id, warning.start).replace('/', "_");
    let add = || {
        fs::create_dir_all(&folder)?;
        super::leave_to_the_service(&folder);
        remove_old(&folder);
        match File::create_new(folder.join(name)) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            made => made.and_then(|_| File::open(&folder)?.sync_all()).map(|()| true),
        }
    };
    add().with_context(|| format!("cannot write in {}", folder.display()))
}

fn remove_old(folder: &Path) {
    for mark in fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = mark.metadata().and_then(|about| about.modified()).map(|time| time.elapsed());
        if age.is_ok_and(|age| age.is_ok_and(|age| age > KEPT_FOR)) {
            let _ = fs::remove_file(mark.path());
        }
    }
}
