//! `completions` and `man`, both made from the command line's own definition.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::CommandFactory;

use super::Cli;
use crate::report::terminal::Screen;

/// Print the completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit completions bash > /etc/bash_completion.d/jobaudit")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub(super) fn run(&self, screen: &mut Screen) -> Result<()> {
        // The generator panics if a write fails, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "jobaudit", &mut script);
        Ok(screen.write_all(&script)?)
    }
}

/// Write the man pages
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit man --out /usr/local/share/man/man1")]
pub struct Man {
    /// The folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl Man {
    pub(super) fn run(&self) -> Result<()> {
        let written = std::fs::create_dir_all(&self.out)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &self.out));
        written.with_context(|| format!("cannot write in {}", self.out.display()))
    }
}
