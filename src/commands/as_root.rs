//! A command that root runs keeps root's rights, which a site may rely on to read its records. What it
//! writes for the service is handed over afterwards, with whatever root had left there before.

use std::path::{Path, PathBuf};

use crate::config::{Config, DEFAULT_PATH};
use crate::report::site::links::{ACCOUNTS, PREFIX, USERS};
use crate::report::write::metrics;
use crate::store::{Owner, SLIP_ENDING};

/// Whom the packages add.
const SERVICE_USER: &str = "jobaudit";
const TOP_PAGES: [&str; 6] =
    ["index.html", "users.html", "accounts.html", "cases.html", "contacts.html", "impact.html"];

pub fn handing_over<T>(config: &Config, work: impl FnOnce() -> T) -> T {
    if !nix::unistd::geteuid().is_root() {
        return work();
    }
    let Some(owner) = service_user(config) else { return work() };

    let folders = [&config.state_dir].into_iter().chain(&config.report_dir);
    let missing: Vec<_> =
        folders.flat_map(|folder| folder.ancestors()).filter(|folder| !folder.exists()).collect();
    let outcome = work();

    for folder in missing.into_iter().filter(|folder| folder.exists()) {
        warn_of(owner.take_new(folder), folder);
    }
    for path in our_files(config).iter().filter(|path| path.exists()) {
        warn_of(owner.take(path), path);
    }
    outcome
}

fn service_user(config: &Config) -> Option<Owner> {
    let is_the_services = config.path.as_deref() == Some(Path::new(DEFAULT_PATH));
    if is_the_services && !config.state_dir.exists() {
        return Owner::named(SERVICE_USER);
    }
    Owner::of(&config.state_dir)
}

fn warn_of(taken: std::io::Result<()>, path: &Path) {
    if let Err(error) = taken {
        tracing::warn!("{} still belongs to root: {error}", path.display());
    }
}

/// Only by name, as a site may keep other things in these folders. A folder comes before its files.
fn our_files(config: &Config) -> Vec<PathBuf> {
    let is_state = |name: &str| {
        name.starts_with("jobaudit.db")
            || name == "mail"
            || [".lock", SLIP_ENDING].iter().any(|ending| name.ends_with(ending))
    };
    let mut files = named(&config.state_dir, is_state);
    files.extend(named(&config.state_dir.join("mail"), |name| name.ends_with(".eml")));

    if let Some(report) = &config.report_dir {
        if report.starts_with(&config.state_dir) {
            files.push(report.clone());
        }
        files.extend(TOP_PAGES.map(|page| report.join(page)));
        files.push(report.join(metrics::FILE_NAME));
        for folder in [USERS, ACCOUNTS].map(|name| report.join(name)) {
            files.push(folder.clone());
            files.extend(named(&folder, |name| name.starts_with(PREFIX)));
        }
    }
    files.extend(config.metrics_file.clone());
    files
}

fn named(folder: &Path, is_ours: impl Fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let ours = entries.filter(|entry| entry.file_name().to_str().is_some_and(&is_ours));
    ours.map(|entry| entry.path()).collect()
}
