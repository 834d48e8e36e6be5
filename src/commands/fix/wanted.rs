//! What `fix` was asked to do.

use std::path::Path;

pub struct Wanted<'a> {
    pub script: &'a Path,
    pub user: Option<String>,
    pub job: Option<String>,
    pub write: bool,
}
