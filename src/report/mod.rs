//! Terminal tables, CSV, JSON, HTML and metrics. Nothing here computes a verdict.

pub mod html;
pub mod listing;
pub mod metrics;
pub mod terminal;

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::{Case, Stage, Week};

/// Readable by its owner and group, for whatever names people.
pub const PRIVATE: u32 = 0o640;

/// Replaces a file in one step, so that a reader never sees half of it.
pub fn write_file(path: &Path, content: &str, mode: u32) -> Result<()> {
    let write = || {
        let folder =
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(content.as_bytes())?;
        draft.as_file().set_permissions(std::fs::Permissions::from_mode(mode))?;
        anyhow::Ok(draft.persist(path).map(drop)?)
    };
    write()
        .with_context(|| format!("cannot write {}; check its folder and the disk", path.display()))
}

/// Where a case stands, in a few words.
pub fn outlook(case: &Case, newest: Option<Week>) -> String {
    let quiet = newest.map_or(0, |newest| newest - case.last_active);
    let relapse = if case.relapse { "relapsed; " } else { "" };
    let state = match case.stage {
        Stage::Resolved => "improved".into(),
        Stage::Lapsed => "stopped running jobs".into(),
        Stage::Closed => "closed by an administrator".into(),
        Stage::Escalated => "needs an administrator".into(),
        _ if quiet > 0 => format!("quiet for {}", crate::model::text::count(quiet, "week")),
        _ if case.clean_weeks > 0 => "one clean week".into(),
        _ if case.last_counted == case.last_message => "just written to".into(),
        _ => "still flagged".to_owned(),
    };
    format!("{relapse}{state}")
}
