//! The command line. Each command parses, calls and prints.

mod audit;
mod backtest;
mod check;
mod completions;
mod contacts;
mod context;
mod demo;
mod exempt;
mod generate;
mod init;
mod job;
mod jobs;
mod logging;
mod me;
mod note;
mod output;
mod probe;
mod report;
mod review;
mod rules;
mod run;
mod selection;
mod send;
mod stats;
mod upkeep;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{ArgAction, Parser, Subcommand};

use crate::config::Config;
use crate::report::terminal::Screen;
use context::Context;

/// Finds waste in HPC accounting records, tells each user what to change, and follows whether they do
#[derive(Parser)]
#[command(
    name = "jobaudit",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  jobaudit demo               See it work on a made-up cluster
  jobaudit audit sacct.txt    Findings from a log, with nothing set up
  jobaudit me                 Your own recent jobs

Exit status: 0 done (findings are not errors); 1 something needs an administrator;
2 bad arguments or settings, and nothing was done."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The settings [default: /etc/jobaudit/config.toml, if it exists]
    #[arg(
        long,
        short,
        global = true,
        env = "JOBAUDIT_CONFIG",
        hide_env_values = true,
        value_name = "FILE",
        help_heading = "General"
    )]
    config: Option<PathBuf>,
    /// Act as if it were this date or time, to replay or to try out
    #[arg(long, global = true, value_name = "TIME", help_heading = "General")]
    now: Option<String>,
    /// Log more
    #[arg(long, short, global = true, action = ArgAction::Count, help_heading = "General")]
    verbose: u8,
    /// Log only errors
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Audit(audit::Args),
    Jobs(jobs::Args),
    Stats(stats::Args),
    Job(job::Args),
    Me(me::Args),
    Init(init::Args),
    Check(check::Args),
    Run(run::Args),
    Send(send::Args),
    Contacts(contacts::Args),
    Cases(review::Cases),
    User(review::User),
    Impact(review::Impact),
    Report(report::Args),
    Exempt(exempt::Args),
    Note(note::Args),
    Forget(upkeep::Forget),
    Backup(upkeep::Backup),
    Backtest(backtest::Args),
    Rules(rules::Args),
    Probe(probe::Args),
    Generate(generate::Args),
    Completions(completions::Completions),
    Man(completions::Man),
}

/// How a command that did its work ended.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Done,
    NeedsAdministrator,
}

impl Ending {
    /// Logs each problem.
    fn after(problems: &[String]) -> Self {
        problems.iter().for_each(|problem| tracing::error!("{problem}"));
        if problems.is_empty() { Self::Done } else { Self::NeedsAdministrator }
    }
}

/// Bad arguments or settings: nothing was done.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(String);

fn refuse(cause: impl std::fmt::Display) -> anyhow::Error {
    Refusal(format!("{cause:#}")).into()
}

fn dispatch(cli: Cli, screen: &mut Screen) -> Result<Ending> {
    let done = |()| Ending::Done;
    let with_settings = |work: &mut dyn FnMut(&Context) -> Result<Ending>| {
        let context =
            Context::new(Config::load(cli.config.as_deref()).map_err(refuse)?, cli.now.as_deref())?;
        work(&context).map_err(|error| crate::store::explain(error, &context.config.state_dir))
    };
    match &cli.command {
        Command::Demo(args) => args.run(cli.now.as_deref(), screen).map(done),
        Command::Init(args) => args.run(cli.config.as_deref(), screen).map(done),
        Command::Rules(args) if args.explains() => args.explain(screen).map(done),
        Command::Probe(args) => args.run(screen),
        Command::Generate(args) => args.run(screen).map(done),
        Command::Completions(args) => args.run(screen).map(done),
        Command::Man(args) => args.run().map(done),
        Command::Audit(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Jobs(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Stats(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Job(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Me(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Backtest(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Check(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Run(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Send(args) => with_settings(&mut |context| args.run(context, screen)),
        Command::Contacts(args) => {
            with_settings(&mut |context| args.run(context, screen).map(done))
        }
        Command::Cases(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::User(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Impact(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Report(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Exempt(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Note(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Forget(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Backup(args) => with_settings(&mut |context| args.run(context, screen).map(done)),
        Command::Rules(args) => with_settings(&mut |context| args.list(context, screen).map(done)),
    }
}

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::start(cli.verbose, cli.quiet);
    let mut screen = Screen::new();
    let outcome = dispatch(cli, &mut screen);
    let flushed = screen.flush();
    match outcome.and_then(|ending| {
        flushed.or_else(closed_pipe_is_fine).map(|()| ending).map_err(Into::into)
    }) {
        Ok(Ending::Done) => ExitCode::SUCCESS,
        Ok(Ending::NeedsAdministrator) => ExitCode::FAILURE,
        Err(_) if screen.was_closed() => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error:#}");
            ExitCode::from(if error.is::<Refusal>() { 2 } else { 1 })
        }
    }
}

/// `| head` has seen all that it wants.
fn closed_pipe_is_fine(error: std::io::Error) -> std::io::Result<()> {
    if error.kind() == std::io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
