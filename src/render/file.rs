//! Writing files so that a failure, or a reader, never meets half of one.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result};

/// Readable by its owner and group, for whatever names people.
pub const PRIVATE: u32 = 0o640;

/// Replaces a file in one step, so that a reader never sees half of it.
pub fn replace(path: &Path, content: &str, mode: u32) -> Result<()> {
    let write = || {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content.as_bytes())?;
        draft.as_file().set_permissions(std::fs::Permissions::from_mode(mode))?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    write()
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
