//! Root's files are left to the service's user, who could otherwise no longer use them.

use std::fs::File;
use std::io;
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use nix::fcntl::{OFlag, openat};
use nix::sys::stat::Mode;
use nix::unistd::{User, geteuid};

/// Never root.
#[derive(Clone, Copy)]
pub struct Owner {
    uid: u32,
    gid: u32,
}

impl Owner {
    pub fn of(path: &Path) -> Option<Self> {
        let found = path.metadata().ok()?;
        Self::unless_root(found.uid(), found.gid())
    }

    pub fn named(name: &str) -> Option<Self> {
        let user = User::from_name(name).ok()??;
        Self::unless_root(user.uid.as_raw(), user.gid.as_raw())
    }

    fn unless_root(uid: u32, gid: u32) -> Option<Self> {
        (uid != 0).then_some(Self { uid, gid })
    }

    /// Takes a file or folder of root's, from a folder that is not root's alone.
    pub fn take(self, path: &Path) -> io::Result<()> {
        let folder = File::open(folder_of(path))?;
        let around = folder.metadata()?;
        if around.uid() == self.uid || around.mode() & 0o022 != 0 {
            self.take_from(&folder, path)?;
        }
        Ok(())
    }

    /// Takes one that has just been made, wherever it is.
    pub fn take_new(self, path: &Path) -> io::Result<()> {
        self.take_from(&File::open(folder_of(path))?, path)
    }

    /// A link of either kind could lead to any file of root's, so it is left alone.
    fn take_from(self, folder: &File, path: &Path) -> io::Result<()> {
        let Some(name) = path.file_name() else { return Ok(()) };
        let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK | OFlag::O_CLOEXEC;
        let Ok(file) = openat(folder, name, flags, Mode::empty()).map(File::from) else {
            return Ok(());
        };
        let found = file.metadata()?;
        if found.uid() == 0 && (found.is_dir() || (found.is_file() && found.nlink() == 1)) {
            // Another group than root's was chosen by the site, as for a web server.
            fchown(&file, Some(self.uid), (found.gid() == 0).then_some(self.gid))?;
        }
        Ok(())
    }
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Gives what root has just made under `state_dir` to the owner of its folder. That is done at once,
/// as the command may be interrupted.
pub fn leave_to_the_service(path: &Path) {
    leave_to_the_owner_of(folder_of(path), path);
}

pub(super) fn leave_to_the_owner_of(model: &Path, path: &Path) {
    if geteuid().is_root()
        && let Some(Err(error)) = Owner::of(model).map(|owner| owner.take_new(path))
    {
        tracing::warn!("{} still belongs to root: {error}", path.display());
    }
}
