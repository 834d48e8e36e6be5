//! What most commands start from.

use std::path::Path;
use std::time::Instant;

use anyhow::Result;

use super::ending::refuse;
use crate::config::Config;
use crate::mail::Directory;
use crate::model::{Seconds, Timestamp, Week};
use crate::report::book::Templates;
use crate::report::book::wording::Wording;
use crate::store::Store;

pub struct Context {
    pub config: Config,
    pub now: Timestamp,
    /// When that was, unless it was given.
    pub began: Option<Instant>,
}

impl Context {
    /// Reads the given settings, or else the default ones.
    pub fn load(settings: Option<&Path>, now: Option<&str>) -> Result<Self> {
        Self::new(Config::load(settings).map_err(refuse)?, now)
    }

    pub fn new(config: Config, now: Option<&str>) -> Result<Self> {
        let began = now.is_none().then(Instant::now);
        let now = match now {
            Some(text) => config.calendar.parse(text).map_err(refuse)?,
            None => chrono::Utc::now().timestamp(),
        };
        Ok(Self { config, now, began })
    }

    /// The time since `now`, rounded up. None passes where that was given.
    pub fn elapsed(&self) -> Seconds {
        self.began
            .and_then(|began| Seconds::checked(began.elapsed().as_secs_f64().ceil() + 1.0))
            .unwrap_or_default()
    }

    /// Adds the cause and the fix to an error that came from the database.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        crate::store::explain(error, &self.config.state_dir)
    }

    pub fn this_week(&self) -> Week {
        self.config.calendar.week_of(self.now)
    }

    /// The site's own, unless they are not for this user to read.
    pub fn templates_for_a_user(&self) -> Result<Templates> {
        let own = self.config.templates();
        own.inspect_err(|error| tracing::debug!("{error:#}"))
            .or_else(|_| Templates::load(None, &self.config.language))
    }

    /// In their own language, if the list of addresses is theirs to read and has one.
    pub fn wording_for<'a>(&'a self, user: Option<&str>, templates: &'a Templates) -> Wording<'a> {
        let directory = Directory::load(&self.config.mail).ok();
        let own = directory.as_ref().zip(user).and_then(|(all, user)| all.language(user));
        self.config.wording(templates).for_a_reader(own)
    }

    pub fn store(&self) -> Result<Store> {
        Store::open(&self.config.state_dir)
    }

    /// `None` before the first run.
    pub fn store_if_any(&self) -> Result<Option<Store>> {
        let may_exist = crate::store::path_in(&self.config.state_dir).try_exists().unwrap_or(true);
        may_exist.then(|| self.store()).transpose()
    }

    /// For what an administrator may record before the first run.
    pub fn store_or_new(&self) -> Result<Store> {
        if let Some(store) = self.store_if_any()? {
            return Ok(store);
        }
        let _run = crate::store::Lock::for_run(&self.config.state_dir)?;
        Store::create(&self.config.state_dir)
    }
}

/// The name of the user that this process runs as.
pub fn login() -> Option<String> {
    let from_system =
        nix::unistd::User::from_uid(nix::unistd::getuid()).ok().flatten().map(|user| user.name);
    from_system.or_else(|| std::env::var("USER").ok())
}

/// Who is at the keyboard, also through sudo.
pub fn author() -> String {
    std::env::var("SUDO_USER").ok().or_else(login).unwrap_or("unknown".into())
}
