//! `hook`: what a scheduler starts.

mod mail;

use std::path::Path;

use anyhow::Result;

use super::Ending;

/// For the scheduler to start
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    hook: Hook,
}

#[derive(clap::Subcommand)]
enum Hook {
    Mail(mail::Args),
}

impl Args {
    /// Each hook reads the settings itself, as it must bear with broken ones.
    pub fn run(self, settings: Option<&Path>, now: Option<&str>) -> Result<Ending> {
        match self.hook {
            Hook::Mail(args) => args.run(settings, now),
        }
    }
}
