//! A change to a file, as `patch` reads it.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use similar::TextDiff;

use crate::model::text::printable;

/// The lines are the file's own bytes, whatever their encoding.
pub fn write(out: &mut impl Write, path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    let name = path.to_string_lossy();
    writeln!(out, "--- {0}\n+++ {0}", printable(&name))?;
    for hunk in TextDiff::from_lines(old, new).unified_diff().iter_hunks() {
        hunk.to_writer(&mut *out)?;
    }
    Ok(())
}
