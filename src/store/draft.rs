//! A file is written under a name of its own, and takes its real one only when it is whole.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::owner::folder_of;

const PREFIX: &str = ".jobaudit-draft-";

/// It has `mode`, less what the umask takes away, and is removed when it is dropped.
pub fn draft_beside(path: &Path, mode: u32) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(path))
}

/// Removes those that killed commands left, and any other that has not been written to for so long.
pub fn remove_drafts(folder: &Path, unused_for: Duration) -> Result<()> {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && age().unwrap_or_default() >= unused_for
        {
            remove_if_there(&entry.path())?;
        }
    }
    Ok(())
}

pub fn remove_if_there(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.with_context(|| format!("cannot remove {}", path.display())),
    }
}
