//! The files of `publish_dir`. A person's own can be read by them and by the service, and the
//! operating system enforces that.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use xattr::FileExt;

use super::draft_beside;
use crate::model::{named, text};

/// Anyone can open a file in it by name, and nobody else can list it.
const FOLDER_MODE: u32 = 0o711;
const FOR_EVERYONE: &str = "site.json";

named! {
    /// The files that one person has.
    Part { Answers = "answers", Hints = "hints" }
}

pub struct Published<'a>(pub &'a Path);

impl Published<'_> {
    /// `None` for a name that could lead out of the folder.
    fn path(&self, user: &str, part: Part) -> Option<PathBuf> {
        text::is_plain_name(user).then(|| self.0.join(format!("{user}.{part}")))
    }

    /// Makes the folder, and fails if files in it cannot be kept to one person.
    pub fn prepare(&self) -> Result<()> {
        let folder = self.0.display();
        fs::create_dir_all(self.0)
            .and_then(|()| fs::set_permissions(self.0, Permissions::from_mode(FOLDER_MODE)))
            .with_context(|| {
                format!("cannot use publish_dir, {folder}; the service's user must own it")
            })?;
        self.can_keep_people_apart()
    }

    pub fn can_keep_people_apart(&self) -> Result<()> {
        let folder = self.0.display();
        let trial = draft_beside(&self.0.join(FOR_EVERYONE), 0o600).with_context(|| {
            format!("cannot write in publish_dir, {folder}; the service's user must own it")
        })?;
        if let Err(error) = let_read(trial.as_file(), 0) {
            bail!(
                "{folder} takes no POSIX ACLs ({error}), so no answer could be kept to its owner, and none is published. Move publish_dir to a file system that has them"
            );
        }
        Ok(())
    }

    pub fn write_for_everyone(&self, facts: &impl Serialize) -> Result<()> {
        let open = |file: &File| file.set_permissions(Permissions::from_mode(0o644));
        self.write(&self.0.join(FOR_EVERYONE), facts, open)
    }

    pub fn write_for(&self, user: &str, uid: u32, part: Part, own: &impl Serialize) -> Result<()> {
        let Some(path) = self.path(user, part) else { return Ok(()) };
        self.write(&path, own, |file| let_read(file, uid))
    }

    /// The file is closed to others until it is whole, and takes the old one's place in one step.
    fn write(
        &self,
        path: &Path,
        content: &impl Serialize,
        open: impl Fn(&File) -> io::Result<()>,
    ) -> Result<()> {
        let written = draft_beside(path, 0o600).and_then(|mut draft| {
            draft.write_all(&serde_json::to_vec(content)?)?;
            if nix::unistd::geteuid().is_root() {
                fchown(draft.as_file(), Some(self.0.metadata()?.uid()), None)?;
            }
            open(draft.as_file())?;
            Ok(draft.persist(path).map(drop)?)
        });
        written.with_context(|| {
            format!("cannot write {}; check its folder and the disk", path.display())
        })
    }

    pub fn for_everyone<T: DeserializeOwned>(&self) -> io::Result<T> {
        Ok(serde_json::from_slice(&fs::read(self.0.join(FOR_EVERYONE))?)?)
    }

    pub fn of<T: DeserializeOwned>(&self, user: &str, part: Part) -> io::Result<T> {
        let path = self.path(user, part).ok_or(io::ErrorKind::InvalidInput)?;
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }

    /// Those who have any file.
    pub fn people(&self) -> BTreeSet<String> {
        let owner_of = |name: &str| {
            let (user, part) = name.rsplit_once('.')?;
            (part.parse::<Part>().is_ok() && text::is_plain_name(user)).then(|| user.to_owned())
        };
        let entries = self.0.read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| owner_of(entry.file_name().to_str()?)).collect()
    }

    pub fn remove(&self, user: &str) -> Result<()> {
        for path in Part::ALL.iter().filter_map(|part| self.path(user, *part)) {
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => {
                    bail!("cannot remove {}: {error}", path.display())
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Replaces any ACL that the file inherited. The form is that of Linux's `posix_acl_xattr.h`.
fn let_read(file: &File, uid: u32) -> io::Result<()> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    let [owner, named_user, group, mask, others] = [0x01u16, 0x02, 0x04, 0x10, 0x20];
    let [nothing, read, read_and_write] = [0u16, 4, 6];

    let mut acl = VERSION.to_le_bytes().to_vec();
    for (tag, rights, id) in [
        (owner, read_and_write, NO_ID),
        (named_user, read, uid),
        (group, nothing, NO_ID),
        (mask, read, NO_ID),
        (others, nothing, NO_ID),
    ] {
        acl.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    file.set_xattr("system.posix_acl_access", &acl)
}
