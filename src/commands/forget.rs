//! `forget`: erases a user from the database, the mail files and the report.

use anyhow::Result;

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

    // Only the database knows which files are theirs, so it forgets last.
    let removed = store.atomically(|| {
        let removed = store.forget(user)?;
        mail::remove_files(&config.state_dir, &removed.messages)?;
        Ok(removed)
    })?;
    if let Some(folder) = config.report_dir.as_ref().filter(|folder| folder.exists()) {
        report::write_pages(&store, config, &config.templates()?, folder, context.now)?;
    }

    if removed.rows == 0 {
        tracing::warn!(
            "nothing is on record about {user}; unless they were forgotten before, check the name"
        );
        return Ok(Ending::Done);
    }
    let records = count(removed.rows, "record");
    screen.say(format!(
        "Erased {records} about {user}. Backups, and reports outside report_dir, still hold them."
    ))?;
    Ok(Ending::Done)
}
