//! `forget` and `backup`.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::{Context, refuse};
use crate::mail;
use crate::model::text::count;
use crate::report::terminal::Screen;
use crate::store::Lock;

/// Erase everything on record about a user
///
/// That includes their exemptions, their mail files, and the text of digests that name them.
/// Backups are not touched. If they go on running jobs, they are recorded again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit forget ana")]
pub struct Forget {
    /// Their login name
    name: String,
}

impl Forget {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let (config, store) = (&context.config, context.store()?);
        let _locks = (Lock::for_run(&config.state_dir)?, Lock::for_outbox(&config.state_dir)?);
        let removed = store.forget(&self.name)?;
        if removed.rows == 0 {
            bail!("nothing is on record about {}; check the name", self.name);
        }
        mail::remove_files(&config.state_dir, &removed.messages)?;
        if let Some(folder) = config.report_dir.as_ref().filter(|folder| folder.exists()) {
            crate::report::html::site(
                &store,
                &config.wording(&config.templates()?),
                &config.calendar,
                folder,
                context.now,
            )?;
        }
        screen.say(format!(
            "Erased {} about {}. Backups, and reports outside report_dir, still hold them.",
            count(removed.rows, "record"),
            self.name
        ))
    }
}

/// Copy the database, safely even while it is in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit backup /srv/backup/jobaudit-$(date +%F).db")]
pub struct Backup {
    /// A new file, or a folder for one with the time in its name [default: state_dir]
    #[arg(value_name = "PATH")]
    to: Option<PathBuf>,
}

impl Backup {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let mut path = self.to.clone().unwrap_or(context.config.state_dir.clone());
        let store = context.store()?;
        if path.is_dir() {
            path.push(
                context
                    .config
                    .calendar
                    .local(context.now)
                    .format("jobaudit-%Y%m%d-%H%M%S.db")
                    .to_string(),
            );
        }
        if path.exists() {
            return Err(refuse(format!(
                "{} exists, and is left as it is; choose another name",
                path.display()
            )));
        }
        store.backup(&path)?;
        screen.line(format!("Backed up to {}", path.display()))
    }
}
