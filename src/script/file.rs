//! Saves an edited script in one step, so that a write which is cut short leaves it as it was.

use std::fs::{self, File, Metadata};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xattr::FileExt;

const BY_HAND: &str = "Without --write, its changes can be given to `patch`";

/// The new file has the old one's owner, mode and access list. A symbolic link is followed.
pub fn save(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let path = path.canonicalize()?;
    let original = File::options().write(true).open(&path).context("check its permissions")?;
    let about = original.metadata()?;
    ensure!(about.nlink() == 1, "it has other names, which would keep the old text. {BY_HAND}");

    let folder = path.parent().context("it is in no folder")?;
    let mut draft = tempfile::Builder::new()
        .prefix(".jobaudit-")
        .tempfile_in(folder)
        .with_context(|| format!("its folder takes no new file. {BY_HAND}"))?;
    draft.write_all(new).and_then(|()| draft.as_file().sync_all()).context("check your quota")?;

    let made = draft.as_file().metadata()?;
    if (made.uid(), made.gid()) != (about.uid(), about.gid()) {
        let kept = fchown(draft.as_file(), Some(about.uid()), Some(about.gid()));
        if made.uid() != about.uid() || group_matters(&original, &about) {
            kept.with_context(|| format!("it would lose its owner or its group. {BY_HAND}"))?;
        }
    }
    draft.as_file().set_permissions(about.permissions())?;
    copy_attributes(&original, draft.as_file())
        .with_context(|| format!("it would lose its access list. {BY_HAND}"))?;

    ensure!(fs::read(&path)? == old, "it was changed in the meantime");
    draft.persist(&path)?;
    Ok(())
}

/// Whether its group may do other things with it than anyone may. Often an owner is not in the
/// group of a file that an administrator copied for them.
fn group_matters(file: &File, about: &Metadata) -> bool {
    let (of_group, of_others) = ((about.mode() >> 3) & 0o7, about.mode() & 0o7);
    let has_a_list = file.get_xattr("system.posix_acl_access").is_ok_and(|list| list.is_some());
    of_group != of_others || has_a_list
}

/// The access list is among them. Some file systems have none.
fn copy_attributes(from: &File, to: &File) -> std::io::Result<()> {
    for name in from.list_xattr().into_iter().flatten() {
        let value = from.get_xattr(&name)?;
        if let Some(value) =
            value.filter(|value| to.get_xattr(&name).ok().flatten().as_ref() != Some(value))
        {
            to.set_xattr(&name, &value)?;
        }
    }
    Ok(())
}
