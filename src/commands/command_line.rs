//! The whole command line, and which command it starts.

use std::path::PathBuf;

use anyhow::Result;
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{ArgAction, CommandFactory, Parser, Subcommand};

use super::{
    Context, Ending, audit, backtest, backup, cases, check, completions, contacts, demo, exempt,
    failed, fix, forget, generate, handing_over, hook, impact, init, job, jobs, me, note, preview,
    probe, publish, report, review, rules, run, send, statement, stats, status, tune, user, watch,
};
use crate::report::write::Screen;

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
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The settings [default: /etc/jobaudit/config.toml, if it exists]
    #[arg(
        long,
        short,
        global = true,
        env = "JOBAUDIT_CONFIG",
        hide_env_values = true,
        value_parser = OsStringValueParser::new().map(PathBuf::from),
        value_name = "FILE",
        help_heading = "General"
    )]
    config: Option<PathBuf>,
    /// Act as if it were this date or time, to replay or to try out
    #[arg(
        long,
        global = true,
        value_name = "TIME",
        help_heading = "General",
        hide_short_help = true
    )]
    now: Option<String>,
    /// Log more
    #[arg(long, short, global = true, action = ArgAction::Count, help_heading = "General", hide_short_help = true)]
    pub verbose: u8,
    /// Log only errors
    #[arg(long, short, global = true, help_heading = "General", hide_short_help = true)]
    pub quiet: bool,
}

#[derive(Subcommand)]
enum Command {
    Demo(demo::Args),
    Audit(audit::Args),
    Jobs(jobs::Args),
    Stats(stats::Args),
    Job(job::Args),
    Me(me::Args),
    Fix(fix::Args),
    Init(init::Args),
    Check(check::Args),
    Run(run::Args),
    Send(send::Args),
    Watch(watch::Args),
    Publish(publish::Args),
    Hook(hook::Args),
    Contacts(contacts::Args),
    Cases(cases::Args),
    User(user::Args),
    Impact(impact::Args),
    Report(report::Args),
    Statement(statement::Args),
    Status(status::Args),
    Review(review::Args),
    Preview(preview::Args),
    Tune(tune::Args),
    Exempt(exempt::Args),
    Note(note::Args),
    Forget(forget::Args),
    Backup(backup::Args),
    Backtest(backtest::Args),
    Rules(rules::Args),
    Probe(probe::Args),
    Generate(generate::Args),
    Completions(completions::Completions),
    Man(completions::Man),
}

impl Cli {
    pub fn run(self, screen: &mut Screen) -> Result<Ending> {
        let now = self.now.as_deref();
        let settings = self.config.as_deref().filter(|path| !path.as_os_str().is_empty());

        // Some commands must work however broken the settings are, so they are read only on demand.
        macro_rules! with_settings {
            ($args:ident) => {{
                let context = Context::load(settings, now)?;
                $args.run(&context, screen).map_err(|error| context.explain(error))
            }};
        }

        // For those that write what the service must be able to write again.
        macro_rules! writing {
            ($args:ident) => {
                writing!($args, Context::load(settings, now)?)
            };
            ($args:ident, $context:expr) => {{
                let context = $context;
                handing_over(&context.config, || $args.run(&context, screen))
                    .map_err(|error| context.explain(error))
            }};
        }

        match self.command {
            Command::Demo(args) => args.run(now, screen),
            Command::Init(args) => args.run(settings, screen),
            Command::Rules(args) if args.explains() => args.explain(screen),
            Command::Hook(args) => args.run(settings, now, screen),
            Command::Probe(args) => args.run(screen),
            Command::Generate(args) => args.run(screen),
            Command::Completions(args) => args.run(Self::command(), screen),
            Command::Man(args) => args.run(Self::command()),
            Command::Send(send::Args { failed: Some(service), .. }) => {
                failed::run(service, settings, now, screen)
            }

            Command::Audit(args) => with_settings!(args),
            Command::Jobs(args) => with_settings!(args),
            Command::Stats(args) => with_settings!(args),
            Command::Job(args) => with_settings!(args),
            Command::Me(args) => with_settings!(args),
            Command::Fix(args) => with_settings!(args),
            Command::Check(args) => with_settings!(args),
            Command::Run(args) => {
                let told = |error| run::with_broken_settings(error, &args, settings, now);
                writing!(args, Context::load(settings, now).map_err(told)?)
            }
            Command::Send(args) => writing!(args),
            Command::Publish(args) => writing!(args),
            Command::Watch(args) => writing!(args),
            Command::Contacts(args) => with_settings!(args),
            Command::Cases(args) => with_settings!(args),
            Command::User(args) => with_settings!(args),
            Command::Impact(args) => with_settings!(args),
            Command::Report(args) => writing!(args),
            Command::Statement(args) => with_settings!(args),
            Command::Status(args) => with_settings!(args),
            Command::Review(args) => writing!(args),
            Command::Preview(args) => with_settings!(args),
            Command::Tune(args) => with_settings!(args),
            Command::Exempt(args) => writing!(args),
            Command::Note(args) => writing!(args),
            Command::Forget(args) => writing!(args),
            Command::Backup(args) => with_settings!(args),
            Command::Backtest(args) => with_settings!(args),
            Command::Rules(args) => with_settings!(args),
        }
    }
}
