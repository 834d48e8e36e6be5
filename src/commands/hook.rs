//! `hook`: what a scheduler calls.

mod hint;
mod jsv;
mod mail;
mod submit;

use std::path::Path;

use anyhow::Result;

use super::Ending;
use crate::report::write::Screen;

/// What a scheduler calls at a submission, or at a job's end
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit hook submit < options.json")]
pub struct Args {
    #[command(subcommand)]
    hook: Hook,
}

#[derive(clap::Subcommand)]
enum Hook {
    /// Print a hint for the submission whose options Slurm's cli_filter gives on standard input
    #[command(after_help = "Example:\n  JOBAUDIT_HINTS=always jobaudit hook submit < options.json")]
    Submit,
    /// The same as a Grid Engine client JSV, which accepts every job
    #[command(after_help = "Example:\n  qsub -jsv /usr/share/jobaudit/gridengine/jsv job.sh")]
    Jsv,
    Mail(mail::Args),
}

/// As either scheduler would give one.
#[cfg(any(test, fuzzing))]
pub fn submissions_in(bytes: &[u8]) -> Vec<hint::Submission> {
    let text = String::from_utf8_lossy(bytes);
    let pairs = text.lines().filter_map(|line| line.strip_prefix("PARAM ")?.split_once(' '));
    let parameters = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    submit::parse(bytes).into_iter().chain(jsv::submission(&parameters)).collect()
}

impl Args {
    /// Each hook reads the settings itself, as it must bear with broken ones.
    pub fn run(
        self,
        settings: Option<&Path>,
        now: Option<&str>,
        screen: &mut Screen,
    ) -> Result<Ending> {
        match self.hook {
            Hook::Submit => submit::run(settings, now, screen),
            Hook::Jsv => jsv::run(settings, now, screen)?,
            Hook::Mail(args) => return args.run(settings, now),
        }
        Ok(Ending::Done)
    }
}
