//! What a weekly run is given, and what comes of it.

use anyhow::Result;

use crate::config::Config;
use crate::mail::{Directory, Owners};
use crate::model::{Timestamp, Week};
use crate::report::book::Templates;
use crate::report::book::wording::Wording;
use crate::store::WeekRow;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// The last week to audit, if it is not last week.
    pub week: Option<Week>,
    pub since: Option<Week>,
    pub dry_run: bool,
    pub no_mail: bool,
    pub force: bool,
}

impl Options {
    /// As the timer's run does.
    pub fn picks_its_weeks(self) -> bool {
        self.week.is_none() && self.since.is_none()
    }
}

pub struct Run<'a> {
    pub config: &'a Config,
    pub templates: &'a Templates,
    pub directory: Directory<'a>,
    pub owners: Owners,
    pub options: Options,
    pub threads: usize,
    pub now: Timestamp,
}

impl<'a> Run<'a> {
    /// Fails if a file of addresses cannot be read.
    pub fn new(
        config: &'a Config,
        templates: &'a Templates,
        options: Options,
        threads: usize,
        now: Timestamp,
    ) -> Result<Self> {
        let directory = Directory::load(&config.mail)?;
        let owners = Owners::load(&config.mail)?;
        Ok(Self { config, templates, directory, owners, options, threads, now })
    }

    pub fn this_week(&self) -> Week {
        self.config.calendar.week_of(self.now)
    }

    /// In the language of the first of someone's logins that has one.
    pub fn wording_for(&self, logins: &[&str]) -> Wording<'a> {
        self.wording().for_a_reader(logins.iter().find_map(|login| self.directory.language(login)))
    }

    pub fn wording(&self) -> Wording<'a> {
        self.config.wording(self.templates)
    }
}

/// One cluster's week, and how many findings it had.
pub struct Recorded {
    pub row: WeekRow,
    pub findings: usize,
}

#[derive(Default)]
pub struct Outcome {
    pub weeks: Vec<Recorded>,
    /// The messages that were queued.
    pub messages: Vec<i64>,
    /// Clusters that could not be read, and other work that could not be done.
    pub failures: Vec<String>,
    /// Anything else that needs an administrator.
    pub problems: Vec<String>,
}

impl Outcome {
    pub fn note_failure(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.failures.push(format!("{error:#}"));
        }
    }
}
