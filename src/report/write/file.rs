//! Writing files so that a failure, or a reader, never meets half of one.

use std::fs::{OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::store::draft_beside;

/// Readable by its owner and group, for whatever names people.
pub const PRIVATE: u32 = 0o640;
const PUBLIC: u32 = 0o644;

/// Replaces a file in one step, so that a reader never sees half of it. A stricter umask takes from
/// `mode`.
pub fn replace(path: &Path, content: &str, mode: u32) -> Result<()> {
    put_in_place(draft_beside(path, mode), path, content)
}

/// The same for what names nobody, and is of no use unless other users can read it, whatever the umask.
pub fn publish(path: &Path, content: &str) -> Result<()> {
    let draft = draft_beside(path, PUBLIC).and_then(|draft| {
        draft.as_file().set_permissions(Permissions::from_mode(PUBLIC))?;
        Ok(draft)
    });
    put_in_place(draft, path, content)
}

fn put_in_place(draft: io::Result<NamedTempFile>, path: &Path, content: &str) -> Result<()> {
    let written = draft.and_then(|mut draft| {
        draft.write_all(content.as_bytes())?;
        Ok(draft.persist(path).map(drop)?)
    });
    written
        .with_context(|| format!("cannot write {}; check its folder and the disk", path.display()))
}

/// For a path that a user names. A link, a pipe or a device is written to, and never replaced.
pub fn write_through(path: &Path, content: &str, mode: u32) -> Result<()> {
    if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        let file = OpenOptions::new().write(true).create(true).truncate(true).mode(mode).open(path);
        let written = file.and_then(|mut file| file.write_all(content.as_bytes()));
        return written.with_context(|| format!("cannot write to {}", path.display()));
    }
    replace(path, content, mode)
}
