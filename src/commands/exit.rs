//! From the process's arguments to its exit code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use super::command_line::Cli;
use super::{Ending, Refusal, help, logging};
use crate::report::write::Screen;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|_| explain_and_exit());
    logging::start(cli.verbose, cli.quiet);

    let mut screen = Screen::new();
    match run_and_flush(cli, &mut screen) {
        Ok(Ending::Done) => ExitCode::SUCCESS,
        Ok(Ending::NeedsAdministrator) => ExitCode::FAILURE,
        Ok(Ending::NothingToReport) => elim_abort_code(),
        Err(_) if screen.was_closed() => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(if error.is::<Refusal>() { 2 } else { 1 })
        }
    }
}

/// Laying out the help takes time, so it is done only for arguments that start no command.
fn explain_and_exit() -> Cli {
    help::grouped(Cli::command()).get_matches();
    Cli::parse()
}

fn run_and_flush(cli: Cli, screen: &mut Screen) -> Result<Ending> {
    let outcome = cli.run(screen);
    match screen.flush() {
        // A closed pipe is no fault: `| head` has seen all that it wants.
        Err(error) if outcome.is_ok() && error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => outcome,
    }
}

/// This status tells LSF that we have nothing for this host and need no restart.
fn elim_abort_code() -> ExitCode {
    let asked = std::env::var("ELIM_ABORT_VALUE").ok().and_then(|value| value.parse::<i32>().ok());
    ExitCode::from(asked.unwrap_or(97) as u8)
}
