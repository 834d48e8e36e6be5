//! Who may use `state_dir` and its files, and what to tell someone who may not.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result, bail};
use nix::unistd::{AccessFlags, access};

pub(super) fn create_folder(state_dir: &Path) -> Result<()> {
    DirBuilder::new().recursive(true).mode(0o750).create(state_dir).with_context(|| {
        format!(
            "cannot create {}; run as the service's user, or set `state_dir` to a folder of yours",
            state_dir.display()
        )
    })
}

/// A copy that root has restored is a file that the service's user cannot write.
pub(super) fn how_to_get_access(path: &Path) -> String {
    let owner = |path: &Path| fs::metadata(path).ok().map(|file| file.uid());
    match path.parent().filter(|folder| owner(path) == Some(0) && owner(folder) != Some(0)) {
        Some(folder) => format!(
            "it belongs to root. Hand it over with: chown -R --reference={0} {0}",
            folder.display()
        ),
        None => "run as the service's user, who must be able to write it and its folder".into(),
    }
}

/// Whether this user may use the files that are there already.
pub fn check_access(state_dir: &Path) -> Result<()> {
    let locks = ["run.lock", "outbox.lock", "watch.lock", "upgrade.lock"];
    let locks = locks.map(|name| (state_dir.join(name), AccessFlags::R_OK));
    for (path, needed) in [(super::path_in(state_dir), AccessFlags::W_OK)].into_iter().chain(locks)
    {
        if path.exists() && access(&path, needed).is_err() {
            bail!("this user cannot use {}; {}", path.display(), how_to_get_access(&path));
        }
    }
    Ok(())
}
