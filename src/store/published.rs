//! The files of `publish_dir`. A person's own can be read by them and by the service, and the
//! operating system enforces that.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::User;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xattr::FileExt;

use super::draft_beside;
use crate::model::{named, text};

/// Anyone can open a file in it by name, and nobody else can list it.
const FOLDER_MODE: u32 = 0o711;
/// Ends the name of each person's folder.
const OWN_FOLDER: &str = ".own";
/// Rights, as an ACL has them.
const READ: u16 = 4;
const PASS_THROUGH: u16 = 1;
/// Each file starts with this. Releases with the same first two numbers write the same forms.
const RELEASE: &str = concat!(
    "jobaudit ",
    env!("CARGO_PKG_VERSION_MAJOR"),
    ".",
    env!("CARGO_PKG_VERSION_MINOR"),
    "\n"
);

named! {
    /// The files in one person's folder. Without that, their sizes would show who has advice.
    Part { Answers = "answers", Evidence = "evidence", Hints = "hints" }
}

/// A file, or one of each person's, and how what it holds is written.
pub struct Form<Name, T> {
    name: Name,
    encode: fn(&T) -> Result<Vec<u8>>,
    decode: fn(&[u8]) -> Result<T>,
}

impl<Name, T: Serialize + DeserializeOwned> Form<Name, T> {
    pub const fn json(name: Name) -> Self {
        let encode = |content: &T| Ok(serde_json::to_vec(content)?);
        Self { name, encode, decode: |bytes| Ok(serde_json::from_slice(bytes)?) }
    }

    /// For what is large. It is smaller, and quicker to write and to read.
    pub const fn compact(name: Name) -> Self {
        let encode = |content: &T| Ok(postcard::to_stdvec(content)?);
        Self { name, encode, decode: |bytes| Ok(postcard::from_bytes(bytes)?) }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("what is in publish_dir is from another release of jobaudit, so it is not used")]
pub struct OtherRelease;

pub struct Published<'a>(pub &'a Path);

impl Published<'_> {
    /// `None` for a name that could lead out of the folder.
    fn folder_of(&self, user: &str) -> Option<PathBuf> {
        text::is_plain_name(user).then(|| self.0.join(format!("{user}{OWN_FOLDER}")))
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
        let trial = draft_beside(&self.0.join("trial"), 0o600).with_context(|| {
            format!("cannot write in publish_dir, {folder}; the service's user must own it")
        })?;
        if let Err(error) = allow(trial.as_file(), 0, READ) {
            bail!(
                "{folder} takes no POSIX ACLs ({error}), so no answer could be kept to its owner, and none is published. Move publish_dir to a file system that has them"
            );
        }
        Ok(())
    }

    /// For everyone to read.
    pub fn write<T>(&self, form: &Form<&str, T>, content: &T) -> Result<()> {
        let open = |file: &File| file.set_permissions(Permissions::from_mode(0o644));
        self.replace(&self.0.join(form.name), &(form.encode)(content)?, &open)
    }

    pub fn write_own<T>(&self, owner: &User, form: &Form<Part, T>, content: &T) -> Result<()> {
        let Some(folder) = self.folder_of(&owner.name) else { return Ok(()) };
        let open = |file: &File| allow(file, owner.uid.as_raw(), READ);
        self.replace(&folder.join(form.name.name()), &(form.encode)(content)?, &open)
    }

    /// Comes before their files are written.
    pub fn make_folder(&self, owner: &User) -> Result<()> {
        let Some(path) = self.folder_of(&owner.name) else { return Ok(()) };
        let made = DirBuilder::new().recursive(true).mode(0o700).create(&path).and_then(|()| {
            let folder = File::open(&path)?;
            self.leave_to_the_service(&folder)?;
            allow(&folder, owner.uid.as_raw(), PASS_THROUGH)
        });
        made.with_context(|| format!("cannot make {}; check its folder", path.display()))
    }

    fn leave_to_the_service(&self, file: &File) -> io::Result<()> {
        if nix::unistd::geteuid().is_root() {
            fchown(file, Some(self.0.metadata()?.uid()), None)?;
        }
        Ok(())
    }

    /// The file is closed to others until it is whole, and takes the old one's place in one step.
    fn replace(
        &self,
        path: &Path,
        content: &[u8],
        open: &dyn Fn(&File) -> io::Result<()>,
    ) -> Result<()> {
        let written = draft_beside(path, 0o600).and_then(|mut draft| {
            draft.write_all(&[RELEASE.as_bytes(), content].concat())?;
            self.leave_to_the_service(draft.as_file())?;
            open(draft.as_file())?;
            Ok(draft.persist(path).map(drop)?)
        });
        written.with_context(|| {
            format!("cannot write {}; check its folder and the disk", path.display())
        })
    }

    pub fn read<T>(&self, form: &Form<&str, T>) -> Result<T> {
        (form.decode)(&content_of(&self.0.join(form.name))?)
    }

    pub fn read_own<T>(&self, user: &str, form: &Form<Part, T>) -> Result<T> {
        let folder = self.folder_of(user).context("that is no login")?;
        (form.decode)(&content_of(&folder.join(form.name.name()))?)
    }

    /// Those who have any file.
    pub fn people(&self) -> BTreeSet<String> {
        let owner_of = |name: &str| Some(name.strip_suffix(OWN_FOLDER)?.to_owned());
        let entries = self.0.read_dir().into_iter().flatten().flatten();
        entries.filter_map(|entry| owner_of(entry.file_name().to_str()?)).collect()
    }

    pub fn remove(&self, user: &str) -> Result<()> {
        let Some(folder) = self.folder_of(user) else { return Ok(()) };
        match fs::remove_dir_all(&folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            other => other.with_context(|| format!("cannot remove {}", folder.display())),
        }
    }
}

fn content_of(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = fs::read(path)?;
    ensure!(bytes.starts_with(RELEASE.as_bytes()), OtherRelease);
    Ok(bytes.split_off(RELEASE.len()))
}

/// Replaces any ACL that the file inherited. The form is that of Linux's `posix_acl_xattr.h`.
fn allow(file: &File, uid: u32, rights: u16) -> io::Result<()> {
    const VERSION: u32 = 2;
    const NO_ID: u32 = u32::MAX;
    let [owner, named_user, group, mask, others] = [0x01u16, 0x02, 0x04, 0x10, 0x20];
    let [nothing, read_and_write] = [0u16, 6];

    let mut acl = VERSION.to_le_bytes().to_vec();
    for (tag, rights, id) in [
        (owner, read_and_write | rights, NO_ID),
        (named_user, rights, uid),
        (group, nothing, NO_ID),
        (mask, rights, NO_ID),
        (others, nothing, NO_ID),
    ] {
        acl.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    file.set_xattr("system.posix_acl_access", &acl)
}
