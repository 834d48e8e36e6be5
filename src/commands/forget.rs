//! `forget`: erases a user from the database, the mail files and the report.

use anyhow::{Result, bail};

use super::{Context, Ending, report};
use crate::mail;
use crate::model::text::count;
use crate::render::Screen;
use crate::store::Lock;

pub fn run(user: &str, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let config = &context.config;
    let store = context.store()?;
    let _run = Lock::for_run(&config.state_dir)?;
    let _outbox = Lock::for_outbox(&config.state_dir)?;

    let removed = store.forget(user)?;
    if removed.rows == 0 {
        bail!("nothing is on record about {user}; check the name");
    }
    mail::remove_files(&config.state_dir, &removed.messages)?;
    if let Some(folder) = config.report_dir.as_ref().filter(|folder| folder.exists()) {
        report::write_pages(&store, config, &config.templates()?, folder, context.now)?;
    }

    let records = count(removed.rows, "record");
    screen.say(format!(
        "Erased {records} about {user}. Backups, and reports outside report_dir, still hold them."
    ))?;
    Ok(Ending::Done)
}
