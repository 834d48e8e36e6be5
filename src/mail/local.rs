//! The transports that stay on this host: a sendmail program, and `.eml` files.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use lettre::Address;

use super::Settings;
use super::transport::{Outcome, Parcel, Transport};
use crate::input::command;
use crate::model::{Seconds, Status, Timestamp};
use crate::store::{MessageRow, Store};

pub struct Sendmail<'a>(pub &'a Settings);

impl Sendmail<'_> {
    fn program(&self) -> PathBuf {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let folders = std::env::split_paths(&path).chain(["/usr/sbin".into(), "/usr/lib".into()]);
        let found = || folders.map(|folder| folder.join("sendmail")).find(|path| path.is_file());
        self.0.sendmail.clone().or_else(found).unwrap_or("sendmail".into())
    }
}

impl Transport for Sendmail<'_> {
    /// The exit codes are those of sysexits.h.
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome> {
        let mut sendmail = Command::new(self.program());
        sendmail.args(["-i", "-f", self.0.from()?.email.as_ref(), "--", parcel.to.as_ref()]);
        if !(parcel.commit)()? {
            return Ok(Outcome::Deferred("it was withdrawn".into()));
        }
        let limit = Seconds(self.0.timeout().0.saturating_mul(2));
        let unix_lines = String::from_utf8_lossy(parcel.raw).replace("\r\n", "\n");
        let finished = match command::capture(&mut sendmail, unix_lines.as_bytes(), limit) {
            Ok(finished) => finished,
            Err(error) => {
                return Ok(Outcome::Halted(format!("{error:#}. Set `sendmail` under [mail]")));
            }
        };
        let failure = format!("sendmail {}", finished.failure(limit).unwrap_or_default());
        Ok(match finished.status.and_then(|status| status.code()) {
            Some(0) => Outcome::Sent("sendmail took it".into()),
            Some(65 | 67 | 68) => Outcome::Refused(failure),
            Some(75) => Outcome::Deferred(failure),
            Some(_) => Outcome::Halted(failure),
            None => Outcome::Unknown(failure),
        })
    }

    fn check(&mut self, _: Option<&Address>) -> Result<String> {
        let program = self.program();
        if !program.is_file() {
            bail!("there is no program {}; set `sendmail` under [mail]", program.display());
        }
        Ok(format!("mail goes to {}", program.display()))
    }
}

/// A message always has the same name, so writing it again after a crash makes no second copy.
pub fn name_of(row: &MessageRow) -> String {
    let who = row.user.as_deref().unwrap_or(row.audience.name());
    let who: String =
        who.chars().take(40).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    format!("{}-{}-{who}-{}", row.week, row.kind, row.id)
}

pub struct Files(PathBuf);

impl Files {
    pub fn under(state_dir: &Path) -> Self {
        Self(state_dir.join("mail"))
    }

    fn write(&self, name: &str, raw: &[u8]) -> Result<PathBuf> {
        let (path, draft) = (self.0.join(format!("{name}.eml")), self.0.join(".draft"));
        let write = || {
            DirBuilder::new().recursive(true).mode(0o750).create(&self.0)?;
            let mut file =
                File::options().write(true).create(true).truncate(true).mode(0o640).open(&draft)?;
            file.write_all(raw).and_then(|()| file.sync_all())?;
            fs::rename(&draft, &path)
        };
        write().with_context(|| {
            format!("cannot write {}; check its folder and the disk", path.display())
        })?;
        Ok(path)
    }
}

impl Transport for Files {
    fn send(&mut self, parcel: &Parcel) -> Result<Outcome> {
        Ok(match self.write(&parcel.name, parcel.raw) {
            Ok(path) => Outcome::Sent(format!("written to {}", path.display())),
            Err(error) => Outcome::Halted(format!("{error:#}")),
        })
    }

    fn check(&mut self, _: Option<&Address>) -> Result<String> {
        Ok(format!("mail is written to files in {}", self.0.display()))
    }
}

/// Writes a queued message to a file in place of sending it.
pub fn preview(store: &Store, state_dir: &Path, id: i64, now: Timestamp) -> Result<()> {
    let (row, (_, raw)) =
        store.message(&id.to_string())?.zip(store.body(id)?).context("the message has vanished")?;
    let path = Files::under(state_dir).write(&name_of(&row), &raw)?;
    store.settle(id, Status::Previewed, &format!("written to {}", path.display()), now)
}

/// Removes the files of these messages, where they have any.
pub fn remove_files(state_dir: &Path, messages: &[i64]) -> Result<()> {
    let messages: foldhash::HashSet<_> = messages.iter().collect();
    for entry in Files::under(state_dir).0.read_dir().into_iter().flatten() {
        let path = entry?.path();
        let id = path
            .file_stem()
            .and_then(|stem| stem.to_str()?.rsplit('-').next()?.parse::<i64>().ok());
        if id.is_some_and(|id| messages.contains(&id)) {
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
