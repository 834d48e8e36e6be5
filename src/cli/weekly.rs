//! The arguments of the commands that timers run, and of those that prepare for them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::shared::{InputArgs, Output};
use crate::commands::{Context, Ending, Service, check, init, run, send, watch};
use crate::model::{Status, Week};
use crate::render::Screen;

/// Write starting settings, filled in with what this host shows
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo jobaudit init
  jobaudit init config.toml
  jobaudit init --templates templates")]
pub struct Init {
    /// Where to write them [default: as for --config]
    #[arg(value_name = "FILE")]
    file: Option<PathBuf>,
    /// Write the built-in templates into this folder instead, to edit
    #[arg(long, value_name = "DIR", conflicts_with = "file")]
    templates: Option<PathBuf>,
    /// Replace what is there
    #[arg(long)]
    force: bool,
}

impl Init {
    pub fn run(self, settings: Option<&Path>, screen: &mut Screen) -> Result<Ending> {
        match &self.templates {
            Some(folder) => init::templates(folder, self.force, screen),
            None => init::settings(self.file.as_deref().or(settings), self.force, screen),
        }
    }
}

/// Test the settings, templates, records, running jobs, Prometheus and mail, changing nothing
///
/// It also compares the settings with the systemd services that use them. Run as root, it does its
/// tests inside each service's sandbox, as its user and with its credential.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo jobaudit check
  sudo -u jobaudit jobaudit check")]
pub struct Check {
    /// This process has been given that service's sandbox, so test what it does
    #[arg(long, hide = true, value_name = "UNIT")]
    inside: Option<Service>,
    #[command(flatten)]
    input: InputArgs,
}

impl Check {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        check::run(&self.input.into(), self.inside, context, screen)
    }
}

/// Do the weekly job: read, audit, decide, record and send
///
/// It audits every complete week that is not yet recorded (on a first run, only the last), and
/// writes to people about the newest. Repeating it sends nothing twice.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit run --dry-run
  jobaudit run --since 2026-W40 --no-mail
  jobaudit run --week 2026-W51 --force")]
pub struct Run {
    /// Audit this week. One that is not over is audited again when it is
    #[arg(long)]
    week: Option<Week>,
    /// Also audit the weeks from this one on, to load history
    #[arg(long, value_name = "WEEK")]
    since: Option<Week>,
    /// Show the mail, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the weeks, and write to nobody
    #[arg(long)]
    no_mail: bool,
    /// Audit the week again although it is recorded. Nobody gets a second message
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Run {
    pub fn options(&self) -> run::Options {
        let Self { week, since, dry_run, no_mail, force, .. } = *self;
        run::Options { week, since, dry_run, no_mail, force }
    }

    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let options = self.options();
        run::run(&self.input.into(), options, context, screen)
    }
}

/// Deliver the mail that is still queued
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("retry").multiple(true), after_help = "Examples:
  jobaudit send
  jobaudit send --retry-failed --user ana")]
pub struct Send {
    /// Send again the newest week's messages that may or may not have arrived
    #[arg(long, group = "retry")]
    retry_unknown: bool,
    /// Send again the newest week's refused messages, and let mail go to refused addresses again
    #[arg(long, group = "retry")]
    retry_failed: bool,
    /// Retry only this user's
    #[arg(long, value_name = "NAME", requires = "retry")]
    user: Option<String>,
    /// Tell administrators that this service has failed, if it could not
    #[arg(long, hide = true, value_name = "UNIT", conflicts_with = "retry")]
    pub failed: Option<Service>,
}

impl Send {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut retry = Vec::new();
        retry.extend(self.retry_unknown.then_some(Status::Unknown));
        retry.extend(self.retry_failed.then_some(Status::Failed));
        send::run(&retry, self.user.as_deref(), context, screen)
    }
}

/// Sample running jobs, and warn the owners of those that are idle
///
/// Run it every 15 minutes: a job is idle once its samples have shown no work for `idle_for`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit watch
  jobaudit watch --dry-run --json")]
pub struct Watch {
    /// Show the idle jobs and the mail, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only this configured cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Watch {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        watch::run(self.dry_run, self.cluster.as_deref(), self.output.form(), context, screen)
    }
}
