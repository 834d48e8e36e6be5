//! Copies of the database: backups, and the one that is kept of each older format.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chrono::NaiveDateTime;
use rusqlite::Connection;
use tempfile::NamedTempFile;

use super::Store;
use super::database::connect;
use super::draft::{draft_beside, remove_drafts};
use super::owner::{folder_of, leave_to_the_owner_of};

/// The name of a backup that is given none, as a format for the time.
pub const BACKUP_NAME: &str = "jobaudit-%Y%m%d-%H%M%S.db";
/// The format that the database was upgraded to follows.
const BEFORE_UPGRADE: &str = "jobaudit.db.before-v";
/// No backup that is still under way has left its draft alone for so long.
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// The copies that jobaudit named, in order of name.
pub fn copies_in(state_dir: &Path) -> Result<Vec<PathBuf>> {
    let is_a_copy = |name: &str| {
        name.strip_prefix(BEFORE_UPGRADE).is_some_and(|format| format.parse::<u32>().is_ok())
            || NaiveDateTime::parse_from_str(name, BACKUP_NAME).is_ok()
    };

    let mut copies = Vec::new();
    let entries = state_dir.read_dir();
    for entry in entries.with_context(|| format!("cannot list {}", state_dir.display()))? {
        let entry = entry?;
        if entry.file_name().to_str().is_some_and(is_a_copy) && entry.file_type()?.is_file() {
            copies.push(entry.path());
        }
    }
    copies.sort();
    Ok(copies)
}

impl Store {
    /// Writes a consistent, checked copy to a file that must not exist.
    pub fn backup(&self, to: &Path) -> Result<()> {
        let named = match self.draft_copy(to)?.persist_noclobber(to) {
            // Some file systems can only rename in the way that would replace a file.
            Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists && !to.exists() => {
                failed.file.persist(to)
            }
            other => other,
        };
        named.with_context(|| format!("cannot create {}", to.display()))?;
        sync_folder_of(to);
        Ok(())
    }

    /// Returns where the copy is. One from an earlier attempt stays until this one is whole.
    pub(super) fn keep_before_upgrade(&self, new_format: usize) -> Result<PathBuf> {
        let to = self.path.with_file_name(format!("{BEFORE_UPGRADE}{new_format}"));
        let named = self.draft_copy(&to)?.persist(&to);
        named.with_context(|| format!("cannot create {}", to.display()))?;
        sync_folder_of(&to);
        Ok(to)
    }

    fn draft_copy(&self, to: &Path) -> Result<NamedTempFile> {
        if let Err(error) = remove_drafts(folder_of(to), ABANDONED_AFTER) {
            tracing::debug!("{error:#}");
        }
        let draft =
            draft_beside(to, 0o640).with_context(|| format!("cannot create {}", to.display()))?;
        // So that it can be put in the database's place as it is.
        leave_to_the_owner_of(&self.path, draft.path());

        let mut copy = Self { db: connect(draft.path())?, path: self.path.clone() };
        // A draft that fails is thrown away, so there is nothing to roll back to.
        copy.db.pragma_update(None, "journal_mode", "OFF")?;
        self.copy_into(&mut copy.db)?;
        copy.check_integrity()?;
        draft.as_file().sync_all().with_context(|| format!("cannot write {}", to.display()))?;
        Ok(draft)
    }

    pub(super) fn copy_into(&self, copy: &mut Connection) -> Result<()> {
        match rusqlite::backup::Backup::new(&self.db, copy)?.step(-1)? {
            rusqlite::backup::StepResult::Done => Ok(()),
            _ => bail!(
                "{} is locked by another program; close it and try again",
                self.path.display()
            ),
        }
    }
}

/// Makes a new name outlast a power cut, where the file system can.
fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}
