//! Who can use the folder that `hook mail` writes in.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, bail};

use crate::store::spool::Spool;

/// That the service can write there is tried with its other folders.
pub fn permissions(folder: &Path) -> Result<String> {
    let name = folder.display();
    if folder.metadata()?.permissions().mode() & 0o1007 != 0 {
        bail!("{name} must be for Slurm's account and the service alone; run `chmod o=,-t {name}`");
    }
    let waiting = Spool(folder).names()?.len();
    Ok(format!("{name} is closed to other users, and has {waiting} of Slurm's mails waiting"))
}
