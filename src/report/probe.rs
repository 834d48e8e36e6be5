//! `probe --json`.

use serde::Serialize;

use crate::model::Bytes;

/// One filesystem. The sizes are `None` if it could not be measured.
#[derive(Serialize)]
pub struct DiskSpace {
    pub host: String,
    /// The scheduler's name for the resource.
    pub name: String,
    pub path: String,
    /// What an ordinary user can have.
    pub free_bytes: Option<Bytes>,
    pub total_bytes: Option<Bytes>,
}
