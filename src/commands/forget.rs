//! `forget`: erases a user from the database and its copies, the mail files and the report.

use std::time::Duration;

use anyhow::{Result, bail};

use super::{Context, Ending};
use crate::config::Config;
use crate::model::Exemption;
use crate::model::text::count;
use crate::report::site::links::{ACCOUNTS, USERS};
use crate::report::write::Screen;
use crate::store::published::Published;
use crate::store::spool::Spool;
use crate::store::{Lock, Marks, Store};
use crate::weekly::pages;
use crate::{mail, store};

/// Erase everything on record about a user
///
/// That includes their exemptions, their mail, their published answers, and the text of digests
/// that name them.
/// The copies of the database that jobaudit named in state_dir lose them too, and other backups
/// are not touched. If they go on running jobs, they are recorded again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit forget ana")]
pub struct Args {
    /// Their login name
    name: String,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(&self.name, context, screen)
    }
}

pub fn run(user: &str, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let config = &context.config;
    let store = context.store()?;
    let _run = Lock::for_run(&config.state_dir)?;
    let _outbox = Lock::for_outbox(&config.state_dir)?;

    let today = config.calendar.local(context.now).date();
    let is_in_force = |it: &Exemption| it.jobs.user.as_deref() == Some(user) && it.holds_on(today);
    let was_exempt = store.exemptions()?.iter().any(is_in_force);

    // Only the database knows which files are theirs, so it forgets last.
    let removed = store.atomically(|| {
        let removed = store.forget(user)?;
        mail::remove_files(&config.state_dir, &removed.messages)?;
        Ok(removed)
    })?;
    if let Some(folder) = config.report_dir.as_ref().filter(|folder| folder.exists()) {
        pages::write_pages(&store, config, &config.templates()?, folder, context.now)?;
    }
    if let Some(folder) = &config.publish_dir {
        Marks::forgotten(&config.state_dir, context.now).set(user);
        Published(folder).remove(user)?;
    }
    Spool(&config.spool_dir).forget(user)?;
    remove_drafts(config)?;
    let copies = forget_in_copies(&store, config, user)?;

    if removed.rows == 0 && copies.is_empty() {
        tracing::warn!(
            "nothing is on record about {user}; unless they were forgotten before, check the name"
        );
        return Ok(Ending::Done);
    }
    if removed.rows > 0 {
        screen.say(format!("Erased {} about {user}.", count(removed.rows, "record")))?;
    }
    if was_exempt {
        screen.say(format!("Their exemption went too. If they are to get no mail, run `jobaudit exempt add {user}` again."))?;
    }
    for copy in copies {
        screen.line(format!("Erased {user} from {copy}"))?;
    }
    screen.say("Backups under a name or in a folder of your own, and reports outside report_dir, still hold them.")?;
    Ok(Ending::Done)
}

/// What a killed command had half written may name anyone.
fn remove_drafts(config: &Config) -> Result<()> {
    mail::remove_draft(&config.state_dir)?;
    let of_pages = config.report_dir.iter();
    let of_pages = of_pages.flat_map(|top| [top.clone(), top.join(USERS), top.join(ACCOUNTS)]);
    let mut folders = of_pages.chain([config.state_dir.clone()]).chain(config.publish_dir.clone());
    folders.try_for_each(|folder| store::remove_drafts(&folder, Duration::ZERO))
}

/// Returns those that held them. One that fails does not keep the rest from being erased.
fn forget_in_copies(store: &Store, config: &Config, user: &str) -> Result<Vec<String>> {
    let (mut erased, mut failed) = (Vec::new(), Vec::new());
    for copy in store::copies_in(&config.state_dir)? {
        match store.forget_in_copy(&copy, user) {
            Ok(removed) if removed.rows == 0 => {}
            Ok(_) => erased.push(copy.display().to_string()),
            Err(error) => failed.push(format!("{} ({error:#})", copy.display())),
        }
    }
    if !failed.is_empty() {
        bail!(
            "{user} is erased from the database, but may still be in {}. Delete each such copy, or mend it and repeat this command",
            failed.join(", ")
        );
    }
    Ok(erased)
}
