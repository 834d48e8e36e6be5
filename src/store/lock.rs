//! Keeps two processes from doing the same work. The locks are files of their own, because closing
//! any handle on the database would cancel SQLite's locks on it.

use std::fs::{File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

#[derive(Debug, thiserror::Error)]
#[error("another jobaudit run is in progress and holds the lock in {}, so this one does nothing", .0.display())]
pub struct AnotherRun(PathBuf);

/// Held until it is dropped or the process dies.
pub struct Lock(File);

impl Lock {
    fn open(state_dir: &Path, name: &str) -> Result<Self> {
        super::access::create_folder(state_dir)?;
        let path = state_dir.join(name);
        let file = File::options().append(true).create(true).mode(0o640).open(&path);
        super::owner::leave_to_the_service(&path);
        // Reading is enough to lock a file that another user made.
        let file = file.or_else(|error| File::open(&path).map_err(|_| error));
        Ok(Self(file.with_context(|| {
            format!("cannot open {}; {}", path.display(), super::access::how_to_get_access(&path))
        })?))
    }

    fn try_take(self) -> Result<Option<Self>> {
        match self.0.try_lock() {
            Ok(()) => Ok(Some(self)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => {
                Err(error).context("cannot lock in state_dir; put it on a local disk")
            }
        }
    }

    pub fn for_run(state_dir: &Path) -> Result<Self> {
        let lock = Self::open(state_dir, "run.lock")?.try_take()?;
        Ok(lock.ok_or_else(|| AnotherRun(state_dir.to_owned()))?)
    }

    /// `None` if another process is delivering.
    pub fn try_outbox(state_dir: &Path) -> Result<Option<Self>> {
        Self::open(state_dir, "outbox.lock")?.try_take()
    }

    /// `None` if an earlier pass has not finished.
    pub fn try_watch(state_dir: &Path) -> Result<Option<Self>> {
        Self::open(state_dir, "watch.lock")?.try_take()
    }

    /// Waits, so that the hourly `send` never costs the weekly run its week.
    pub fn for_outbox(state_dir: &Path) -> Result<Self> {
        Self::wait_for(state_dir, "outbox.lock", "delivering mail")
    }

    pub(super) fn for_upgrade(state_dir: &Path) -> Result<Self> {
        Self::wait_for(state_dir, "upgrade.lock", "upgrading the database")
    }

    fn wait_for(state_dir: &Path, name: &str, work: &str) -> Result<Self> {
        if let Some(lock) = Self::open(state_dir, name)?.try_take()? {
            return Ok(lock);
        }
        tracing::info!("waiting for another jobaudit to finish {work}");
        let lock = Self::open(state_dir, name)?;
        lock.0.lock()?;
        Ok(lock)
    }
}
