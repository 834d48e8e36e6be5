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
use crate::report::impact::trial::Trial;
use crate::report::site::links::{ACCOUNTS, PREFIX, UP, USERS, file_name};
use crate::report::site::report::Report;
use crate::report::site::{account, lists, overview};
use crate::report::status::metrics::gauges;
use crate::report::user::record::UserRecord;
use crate::report::write::{file, metrics};
use crate::report::{cases, impact, user};
use crate::store::{Grouping, Store, UsageFilter};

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

    let users = lists::every_user(&report)?;
    writer.one_for_each(USERS, &users, |user| user_page(&report, user))?;
    writer.top("users.html", lists::users(&report, &users)?)?;

    let accounts = account::all(&report)?;
    let names = accounts.keys().cloned().collect();
    writer
        .one_for_each(ACCOUNTS, &names, |name| Ok(account::page(&report, name, &accounts[name])))?;
    writer.top("accounts.html", lists::accounts(&report, &names)?)?;

    writer.follow_up(&report)?;
    Ok(writer.written)
}

/// Only those that show the messages, cases, notes or exemptions of these users. At a large site the
/// rest are thousands, and only a run changes them.
pub fn write_pages_about(
    users: &BTreeSet<String>,
    store: &Store,
    config: &Config,
    folder: &Path,
    now: Timestamp,
) -> Result<()> {
    let templates = &config.templates()?;
    let report = Report::new(store, config.wording(templates), &config.calendar, now)?;
    let mut writer = PageWriter { templates, folder, footer: &report.footer, written: 0 };

    let mut accounts = BTreeSet::new();
    for user in users {
        let path = folder.join(USERS).join(file_name(user));
        // A note under a mistyped name gives nobody a page.
        if path.exists() || lists::has_messages(&report, user)? {
            writer.write(&path, UP, user_page(&report, user)?)?;
        }
        let theirs = UsageFilter { user: Some(user), ..UsageFilter::always() };
        accounts.extend(store.usage(Grouping::Account, theirs)?.into_iter().map(|(name, _)| name));
    }

    if !accounts.is_empty() {
        for (name, own) in account::all(&report)?.iter().filter(|own| accounts.contains(own.0)) {
            let path = folder.join(ACCOUNTS).join(file_name(name));
            writer.write(&path, UP, account::page(&report, name, own))?;
        }
    }
    writer.follow_up(&report)
}

fn user_page(report: &Report, user: &str) -> Result<Document> {
    user::document::with_messages(report, &UserRecord::of(report.store, user)?)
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

    /// The pages that any message or case may change.
    fn follow_up(&mut self, report: &Report) -> Result<()> {
        let store = report.store;
        self.top("cases.html", cases::document(&store.cases(true)?, &report.coverage))?;
        self.top("contacts.html", lists::contacts(report)?)?;

        let trial = Trial::of(store)?;
        let impacts = impact::figures::impact(store, &trial)?;
        let prices = report.wording.prices;
        self.top("impact.html", impact::document::document(&trial, &impacts, prices))?;
        self.top("index.html", overview::page(report)?)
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
            self.write(&folder.join(file_name(name)), UP, page_of(name)?)?;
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
