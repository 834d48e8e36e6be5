//! Writes the database as pages, and its totals for Prometheus.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};

use crate::config::Config;
use crate::model::Timestamp;
use crate::report::book::Templates;
use crate::report::document::Document;
use crate::report::impact;
use crate::report::site::links::{ACCOUNTS, PREFIX, USERS, file_name};
use crate::report::site::report::Report;
use crate::report::site::{lists, overview, people};
use crate::report::status::metrics::gauges;
use crate::report::write::{file, metrics};
use crate::store::Store;

/// For a command that may have changed what needs action. Its own work stands even if this fails.
pub fn refresh_overview(store: &Store, config: &Config, now: Timestamp) {
    let refresh = |folder: &Path| {
        let templates = config.templates()?;
        let report = Report::new(store, config.wording(&templates), &config.calendar, now)?;
        let mut writer =
            PageWriter { templates: &templates, folder, footer: &report.footer, written: 0 };
        writer.top("index.html", overview::page(&report)?)?;
        config.metrics_path().map_or(Ok(()), |path| write_metrics(store, &path, None))
    };
    let written = config.report_dir.as_deref().filter(|folder| folder.join("index.html").exists());
    if let Some(Err(error)) = written.map(refresh) {
        tracing::warn!("the report's overview was not refreshed: {error:#}");
    }
}

/// Returns how many pages there are.
pub fn write_pages(
    store: &Store,
    config: &Config,
    templates: &Templates,
    folder: &Path,
    now: Timestamp,
) -> Result<usize> {
    let report = Report::new(store, config.wording(templates), &config.calendar, now)?;
    let mut writer = PageWriter { templates, folder, footer: &report.footer, written: 0 };

    let users = people::users(&report)?;
    writer.one_for_each(USERS, &users, |user| people::user(&report, user))?;
    writer.top("users.html", lists::users(&report, &users)?)?;

    let accounts = people::accounts(&report)?;
    let names = accounts.keys().cloned().collect();
    writer
        .one_for_each(ACCOUNTS, &names, |name| people::account(&report, name, &accounts[name]))?;
    writer.top("accounts.html", lists::accounts(&report, &names)?)?;

    writer.top("cases.html", lists::cases(&report)?)?;
    writer.top("contacts.html", lists::contacts(&report)?)?;
    writer.top("impact.html", impact::page::page(&report)?)?;
    writer.top("index.html", overview::page(&report)?)?;
    Ok(writer.written)
}

struct PageWriter<'a> {
    templates: &'a Templates,
    folder: &'a Path,
    footer: &'a str,
    written: usize,
}

impl PageWriter<'_> {
    fn write(&mut self, path: &Path, root: &'static str, page: Document) -> Result<()> {
        let page = Document { root: Some(root), footer: self.footer.to_owned(), ..page };
        self.written += 1;
        file::replace(path, &self.templates.page(page)?, file::PRIVATE)
    }

    fn top(&mut self, name: &str, page: Document) -> Result<()> {
        self.write(&self.folder.join(name), "", page)
    }

    fn one_for_each(
        &mut self,
        inside: &str,
        names: &BTreeSet<String>,
        page_of: impl Fn(&str) -> Result<Document>,
    ) -> Result<()> {
        let folder = self.folder.join(inside);
        let created = DirBuilder::new().recursive(true).mode(0o750).create(&folder);
        created.with_context(|| format!("cannot create {}", folder.display()))?;

        for name in names {
            self.write(&folder.join(file_name(name)), "", page_of(name)?)?;
        }

        // Whoever was forgotten, or fell out of retention, loses their page.
        let current: BTreeSet<_> = names.iter().map(|name| file_name(name)).collect();
        let is_stale = |file: &str| file.starts_with(PREFIX) && !current.contains(file);
        for entry in folder.read_dir()?.flatten() {
            if entry.file_name().to_str().is_some_and(is_stale) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}

/// `succeeded` is the time of a run that has just read every cluster. Without one, the last such
/// time is kept.
pub fn write_metrics(store: &Store, path: &Path, succeeded: Option<Timestamp>) -> Result<()> {
    let earlier = fs::read_to_string(path).unwrap_or_default();
    let last_success = succeeded.or(metrics::last_success_in(&earlier));
    file::publish(path, &metrics::textfile(&gauges(store, last_success)?))
}
