//! A small value in a file of its own, for what must be remembered even when the database cannot be used.

use std::fs;
use std::io::Write;
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::draft::draft_beside;
use super::owner::leave_to_the_service;

/// Ends the name of each.
pub const SLIP_ENDING: &str = ".slip";

/// No work stops for one: if it cannot be read, it is taken not to be there. Its folder is not made for it.
pub struct Slip<T> {
    path: PathBuf,
    holds: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Slip<T> {
    pub fn new(folder: &Path, name: &str) -> Self {
        let path = folder.join(format!("{name}{SLIP_ENDING}"));
        Self { path, holds: PhantomData }
    }

    pub fn read(&self) -> Option<T> {
        serde_json::from_slice(&fs::read(&self.path).ok()?).ok()
    }

    pub fn write(&self, value: &T) {
        if let Err(error) = self.try_to_write(value) {
            tracing::debug!("cannot write {}: {error:#}", self.path.display());
        }
    }

    fn try_to_write(&self, value: &T) -> Result<()> {
        let mut draft = draft_beside(&self.path, 0o640)?;
        draft.write_all(&serde_json::to_vec(value)?)?;
        draft.as_file().sync_all()?;
        leave_to_the_service(draft.path());
        Ok(draft.persist(&self.path).map(drop)?)
    }

    pub fn remove(&self) {
        let _ = fs::remove_file(&self.path);
    }
}
