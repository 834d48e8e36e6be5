//! The folder in which `hook mail` leaves Slurm's mail for `send`: one file for each call.

use std::collections::BTreeSet;
use std::fs::{self, File, Permissions};
use std::io::{ErrorKind, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::{Store, draft_beside, remove_drafts, remove_if_there};
use crate::model::{Kind, Timestamp, Week, text};

/// `jobaudit-mail.path` looks for it too.
const ENDING: &str = ".json";
const LARGEST_FILE: u64 = 64 << 10;
/// Slurm kills the hook long before.
const DRAFT_IS_DEAD: Duration = Duration::from_secs(3600);
/// The folder decides who can read a file, as its writer and its reader need share no group.
const FILE_MODE: u32 = 0o644;

/// One mail of Slurm's. All its text is untrusted.
#[derive(Serialize, Deserialize)]
pub struct Notice {
    pub at: Timestamp,
    pub cluster: String,
    /// The job's owner. Slurm gives that from 21.08 on.
    pub user: Option<String>,
    pub recipients: String,
    pub subject: String,
    /// `None` unless it tells of an end.
    pub ended: Option<Ended>,
}

/// A job, a whole array, or one task.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Ended {
    pub job: u64,
    pub task: Option<u64>,
}

impl Ended {
    pub fn id(self) -> String {
        self.task.map_or(self.job.to_string(), |task| format!("{}_{task}", self.job))
    }
}

pub struct Spooled {
    /// No other file has it, and it has no blank.
    pub name: String,
    pub notice: Notice,
}

#[derive(Clone, Copy)]
pub struct Spool<'a>(pub &'a Path);

impl Spool<'_> {
    fn path_of(self, name: &str) -> PathBuf {
        self.0.join(format!("{name}{ENDING}"))
    }

    pub fn add(self, notice: &Notice) -> Result<()> {
        let path = self.path_of(&format!("{:010}-{:016x}", notice.at, fastrand::u64(..)));
        let write = || {
            let mut draft = draft_beside(&path, FILE_MODE)?;
            draft.as_file().set_permissions(Permissions::from_mode(FILE_MODE))?;
            draft.write_all(&serde_json::to_vec(notice)?)?;
            draft.persist(&path)?;
            anyhow::Ok(())
        };
        write().with_context(|| {
            format!("cannot write in {}; make that folder, or set `spool_dir`", self.0.display())
        })
    }

    /// Oldest first. A missing folder has none.
    pub fn names(self) -> Result<Vec<String>> {
        let entries = match self.0.read_dir() {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other.with_context(|| format!("cannot read {}", self.0.display()))?,
        };
        let files = entries.flatten().filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()));
        let name =
            |file: fs::DirEntry| Some(file.file_name().to_str()?.strip_suffix(ENDING)?.to_owned());
        let mut names: Vec<_> =
            files.filter_map(name).filter(|name| text::is_plain_name(name)).collect();
        names.sort_unstable();
        Ok(names)
    }

    /// Whoever can write there can have anyone's figures mailed anywhere.
    pub fn refuse_if_open(self) -> Result<()> {
        if self.0.metadata()?.permissions().mode() & 0o002 != 0 {
            bail!(
                "anyone can write in {0}, so it is not used; run `chmod o= {0}`",
                self.0.display()
            );
        }
        Ok(())
    }

    /// A damaged file is removed, and gives an error once.
    pub fn read(self, name: &str) -> Result<Spooled> {
        let (path, mut bytes) = (self.path_of(name), Vec::new());
        File::open(&path)
            .and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {}", path.display()))?;
        let Ok(notice) = serde_json::from_slice(&bytes) else {
            self.remove(name)?;
            bail!("{} was damaged, and has been removed", path.display());
        };
        Ok(Spooled { name: name.to_owned(), notice })
    }

    pub fn remove(self, name: &str) -> Result<()> {
        remove_if_there(&self.path_of(name))
    }

    /// Removes the mail about someone's jobs that is still waiting.
    pub fn forget(self, user: &str) -> Result<()> {
        for name in self.names()? {
            let is_theirs = |Spooled { notice, .. }: Spooled| {
                notice.user.as_deref().unwrap_or(&notice.recipients) == user
            };
            if self.read(&name).is_ok_and(is_theirs) {
                self.remove(&name)?;
            }
        }
        Ok(())
    }

    pub fn remove_dead_drafts(self) -> Result<()> {
        remove_drafts(self.0, DRAFT_IS_DEAD)
    }
}

/// The `once_key` of a message names its files, so one transaction both queues it and marks them as
/// done. The last name comes first, which lets [`Store::spooled_and_queued`] skip all older keys.
pub fn once_key(files: &[&Spooled], address: &str) -> String {
    let names: BTreeSet<_> = files.iter().map(|file| file.name.as_str()).collect();
    format!("spool {} to:{address}", Vec::from_iter(names.into_iter().rev()).join(" "))
}

impl Store {
    /// It has the name of each file, from `first` on, for which a message was queued.
    pub fn spooled_and_queued(&self, first: &str) -> Result<BTreeSet<String>> {
        let sql = "SELECT topic FROM messages WHERE topic >= 'spool ' || ? AND topic < 'spool!'";
        let keys = self.column::<String>(sql, [first])?;
        Ok(keys.iter().flat_map(|key| key.split(' ').skip(1)).map(str::to_owned).collect())
    }

    /// When each mail about someone's jobs was queued, from a moment on. Its copies count as one.
    pub fn job_mail_since(&self, user: &str, moment: Timestamp) -> Result<Vec<Timestamp>> {
        let sql = "SELECT queued_at FROM messages WHERE user = ? AND kind = ? AND queued_at >= ?
                   GROUP BY queued_at, substr(topic, 1, instr(topic, ' to:'))";
        self.column(sql, params![user, Kind::JobEnd, moment])
    }

    /// Such mail is evidence of nothing, and there is much of it. Returns the messages that went.
    pub fn drop_job_mail_before(&self, week: Week) -> Result<Vec<i64>> {
        let sql = "DELETE FROM messages WHERE week < ? AND kind = ?
                   AND status NOT IN ('queued', 'sending') RETURNING id";
        self.column(sql, params![week, Kind::JobEnd])
    }
}
