//! From paths, folders and globs to files, oldest first.

use std::cmp::Reverse;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use chrono::{NaiveDate, NaiveTime};

use super::open::describe;
use crate::model::{Period, text};

const DEEPEST_FOLDER: usize = 8;

pub fn display_name(path: &Path) -> String {
    match path.to_str() {
        Some("-") => "standard input".into(),
        _ => text::printable(&path.to_string_lossy()).into_owned(),
    }
}

pub fn expand(pattern: &Path) -> Result<Vec<PathBuf>> {
    let name = display_name(pattern);
    if let Some(folder) = closed_folder_above(pattern) {
        bail!(
            "cannot read {name}: permission denied, as the folder {} is closed to this user. Let them \
             through it, or copy the files to a folder that they can read",
            display_name(folder)
        );
    }
    let mut files = Vec::new();
    match pattern.to_str().filter(|text| text.contains(['*', '?', '[']) && !pattern.exists()) {
        Some(text) => {
            for path in
                glob::glob(text).with_context(|| format!("{name} is not a valid pattern"))?
            {
                add(&path.with_context(|| format!("cannot read {name}"))?, 0, &mut files)?;
            }
        }
        None => add(pattern, 0, &mut files)?,
    }
    if files.is_empty() {
        bail!("cannot read {name}: no file is there; check the path and this user's access to it");
    }
    Ok(files)
}

fn closed_folder_above(path: &Path) -> Option<&Path> {
    let is_hidden = |path: &&Path| {
        path.metadata().is_err_and(|error| error.kind() == ErrorKind::PermissionDenied)
    };
    path.ancestors().take_while(is_hidden).last()?.parent()
}

fn add(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> Result<()> {
    if !path.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let fault = |error| anyhow!("cannot read {}: {}", display_name(path), describe(&error));
    if depth == DEEPEST_FOLDER {
        bail!(
            "{} is over {DEEPEST_FOLDER} folders deep; is there a loop of links?",
            path.display()
        );
    }
    for entry in path.read_dir().map_err(fault)? {
        let entry = entry.map_err(fault)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            add(&entry.path(), depth + 1, files)?;
        }
    }
    Ok(())
}

/// The path without a compression suffix.
fn uncompressed(path: &Path) -> PathBuf {
    match path.extension().and_then(|suffix| suffix.to_str()) {
        Some("gz" | "zst" | "bz2" | "xz") => path.with_extension(""),
        _ => path.to_owned(),
    }
}

/// Puts `log.2.gz` before `log.1` before `log`, as a parallel job's rows may span a rotation.
pub fn oldest_first(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort_by_cached_key(|path| {
        let path = uncompressed(path);
        let suffix = path.extension().and_then(|suffix| suffix.to_str());
        match suffix.filter(|suffix| suffix.len() < 6).and_then(text::whole) {
            Some(rotation) => (path.with_extension(""), Reverse(Some(rotation))),
            None => (path, Reverse(None)),
        }
    });
    paths
}

/// Whether the name, `YYYYMMDD`, is of a day well outside the period. Such a log has a
/// record on the day its job ends; the margin covers time zones and a server that was down.
pub fn named_outside(path: &Path, period: Period) -> bool {
    const DAY: i64 = 86_400;
    let path = uncompressed(path);
    let name = path.file_name().and_then(|name| name.to_str()).filter(|name| name.len() == 8);
    name.and_then(|name| NaiveDate::parse_from_str(name, "%Y%m%d").ok()).is_some_and(|day| {
        let midnight = day.and_time(NaiveTime::MIN).and_utc().timestamp();
        midnight + 3 * DAY < period.from || midnight - 7 * DAY > period.to
    })
}
