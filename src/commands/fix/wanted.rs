//! What `fix` was asked to do.

use std::path::Path;

use anyhow::Result;

use crate::commands::context::login;
use crate::commands::ending::refuse;

pub struct Wanted<'a> {
    pub script: &'a Path,
    pub user: Option<String>,
    pub job: Option<String>,
    pub write: bool,
}

impl Wanted<'_> {
    /// Whose jobs to search. `None` is anyone's, for a job that was named by its id.
    pub fn owner(&self) -> Result<Option<String>> {
        if self.user.is_some() || self.job.is_some() {
            return Ok(self.user.clone());
        }
        login().map(Some).ok_or_else(|| refuse("your login name is unknown; give it with --user"))
    }
}
