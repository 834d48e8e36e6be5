//! A change to a file, as `patch` reads it.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::model::text::printable;

/// The lines are the file's own bytes, whatever their encoding.
pub fn write(out: &mut impl Write, path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let name = path.to_string_lossy();
    writeln!(out, "--- {0}\n+++ {0}", printable(&name))?;
    // Its own first two lines would quote a name that is not ASCII.
    let patch = diffy::create_patch_bytes(old, new).to_bytes();
    let hunks = patch.splitn(3, |byte| *byte == b'\n').nth(2);
    Ok(out.write_all(hunks.unwrap_or_default())?)
}
