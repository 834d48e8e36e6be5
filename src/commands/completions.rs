//! `completions` and `man`, both made from the command line's own definition.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Ending;
use crate::report::write::Screen;

/// Print the completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit completions bash > /etc/bash_completion.d/jobaudit")]
pub struct Completions {
    /// The shell
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self, mut definition: clap::Command, screen: &mut Screen) -> Result<Ending> {
        // The generator panics if a write fails, as into a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut definition, "jobaudit", &mut script);
        screen.write_all(&script)?;
        Ok(Ending::Done)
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
    pub fn run(self, definition: clap::Command) -> Result<Ending> {
        let written = std::fs::create_dir_all(&self.out)
            .and_then(|()| clap_mangen::generate_to(definition, &self.out));
        written.with_context(|| format!("cannot write in {}", self.out.display()))?;
        Ok(Ending::Done)
    }
}
