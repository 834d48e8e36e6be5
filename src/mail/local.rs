//! The transport that writes `.eml` files.

use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use lettre::Address;

use super::transport::{Outcome, Parcel, Transport};
use crate::model::{Status, Timestamp};
use crate::store::{self, MessageRow, Store};

/// The name of a file until it is whole.
const DRAFT: &str = ".draft";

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
        let (path, draft) = (self.0.join(format!("{name}.eml")), self.0.join(DRAFT));
        let write = || {
            DirBuilder::new().recursive(true).mode(0o750).create(&self.0)?;
            store::leave_to_the_service(&self.0);
            // One that another user left could not be written to.
            let _ = fs::remove_file(&draft);
            let mut file = File::options().write(true).create_new(true).mode(0o640).open(&draft)?;
            store::leave_to_the_service(&draft);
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

/// Removes the message that a killed command had half written.
pub fn remove_draft(state_dir: &Path) -> Result<()> {
    store::remove_if_there(&Files::under(state_dir).0.join(DRAFT))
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
