//! `backup`: a checked copy of the database.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::ending::refuse;
use super::{Context, Ending};
use crate::report::write::Screen;
use crate::store::BACKUP_NAME;

/// Copy the database, safely even while it is in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit backup /srv/backup/jobaudit-$(date +%F).db")]
pub struct Args {
    /// A new file, or a folder for one with the time in its name [default: state_dir]
    #[arg(value_name = "PATH")]
    to: Option<PathBuf>,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.to.as_deref(), context, screen)
    }
}

pub fn run(to: Option<&Path>, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;

    let mut path = to.unwrap_or(&context.config.state_dir).to_owned();
    if path.is_dir() {
        let now = context.config.calendar.local(context.now);
        path.push(now.format(BACKUP_NAME).to_string());
    }
    if path.exists() {
        let path = path.display();
        return Err(refuse(format!("{path} exists, and is left as it is; choose another name")));
    }

    store.backup(&path)?;
    screen.line(format!("Backed up to {}", path.display()))?;
    Ok(Ending::Done)
}
