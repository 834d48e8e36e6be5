//! The arguments of the commands with which an administrator changes or copies the database.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;

use super::shared::Output;
use crate::commands::{Context, Ending, backup, exempt, forget, note};
use crate::render::Screen;
use crate::store::NoteKind;

/// Keep a user from being written to. Their findings are still recorded
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit exempt add ana --reason 'scaling study'")]
pub struct Exempt {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Exempt a user
    #[command(
        after_help = "Example:\n  jobaudit exempt add ana --rule low-cpu --until 2027-03-31 --reason 'scaling study'"
    )]
    Add {
        /// Their login name
        name: String,
        /// Only from this rule [default: all]
        #[arg(long)]
        rule: Option<String>,
        /// Its last day. The week that this falls in is still covered
        #[arg(long, value_name = "DATE")]
        until: Option<NaiveDate>,
        /// Why, for whoever reviews it later
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the exemptions in force
    #[command(after_help = "Example:\n  jobaudit exempt list --all")]
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        output: Output,
    },
    /// End a user's exemptions. They stay on record
    #[command(after_help = "Example:\n  jobaudit exempt lift ana")]
    Lift {
        /// Their login name
        name: String,
        /// Only the one from this rule
        #[arg(long)]
        rule: Option<String>,
    },
}

impl Exempt {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match self.action {
            Action::Add { name, rule, until, reason } => {
                exempt::add(&name, rule.as_deref(), until, &reason, context, screen)
            }
            Action::List { all, output } => exempt::list(all, output.form(), context, screen),
            Action::Lift { name, rule } => exempt::lift(&name, rule.as_deref(), context, screen),
        }
    }
}

/// Add a note about a user, record an action taken, or close their case
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit note ana 'Spoke to her; a fix comes in January'
  jobaudit note ben --action 'Set MaxJobs=2'
  jobaudit note ben --close --rule low-cpu 'Left the university'")]
pub struct Note {
    /// Their login name
    name: String,
    /// The note
    #[arg(required = true)]
    text: Vec<String>,
    /// It records something that was done, such as a restriction
    #[arg(long)]
    action: bool,
    /// It closes their open cases. A later finding starts afresh
    #[arg(long, conflicts_with = "action")]
    close: bool,
    /// Close only the case under this rule
    #[arg(long, requires = "close")]
    rule: Option<String>,
    /// Close only cases on this cluster
    #[arg(long, requires = "close", value_name = "NAME")]
    cluster: Option<String>,
}

impl Note {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let kind = match self {
            Self { close: true, .. } => NoteKind::Close,
            Self { action: true, .. } => NoteKind::Action,
            _ => NoteKind::Note,
        };
        let options = note::Options {
            user: &self.name,
            kind,
            text: self.text.join(" "),
            rule: self.rule.as_deref(),
            cluster: self.cluster.as_deref(),
        };
        note::run(options, context, screen)
    }
}

/// Erase everything on record about a user
///
/// That includes their exemptions, their mail files, and the text of digests that name them.
/// Backups are not touched. If they go on running jobs, they are recorded again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit forget ana")]
pub struct Forget {
    /// Their login name
    name: String,
}

impl Forget {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        forget::run(&self.name, context, screen)
    }
}

/// Copy the database, safely even while it is in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit backup /srv/backup/jobaudit-$(date +%F).db")]
pub struct Backup {
    /// A new file, or a folder for one with the time in its name [default: state_dir]
    #[arg(value_name = "PATH")]
    to: Option<PathBuf>,
}

impl Backup {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        backup::run(self.to.as_deref(), context, screen)
    }
}
