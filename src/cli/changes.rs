//! The arguments of the commands with which an administrator changes or copies the database.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use clap::builder::NonEmptyStringValueParser;

use super::shared::Output;
use crate::commands::{Context, Ending, backup, exempt, forget, note};
use crate::model::{JobScope, NamePattern};
use crate::render::Screen;
use crate::store::NoteKind;

/// Keep a user, or some jobs, from being written about
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit exempt add ana --reason 'scaling study'")]
pub struct Exempt {
    #[command(subcommand)]
    action: Action,
}

/// The jobs that match all that is given.
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct Jobs {
    /// A login name [default: anyone]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Only jobs with this name, in which * is any text
    #[arg(long, value_name = "GLOB")]
    job_name: Option<NamePattern>,
    /// Only jobs charged to this account
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    account: Option<String>,
    /// Only jobs on this cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
}

impl From<Jobs> for JobScope {
    fn from(Jobs { name, job_name, account, cluster }: Jobs) -> Self {
        Self { user: name, job_name, account, cluster }
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Exempt the jobs that match all that is given
    ///
    /// A user who is exempt still has findings on record. Jobs that are exempt by their name or
    /// account give none, and their user's other jobs are judged without them.
    #[command(after_help = "Examples:
  jobaudit exempt add ana --rule low-cpu --until 2027-03-31 --reason 'scaling study'
  jobaudit exempt add ana --job-name 'bench*' --reason benchmarks
  jobaudit exempt add --account teaching --reason 'a course'")]
    Add {
        #[command(flatten)]
        jobs: Jobs,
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
    /// End a user's exemptions, or with no name those for anyone. They stay on record
    #[command(after_help = "Examples:
  jobaudit exempt lift ana
  jobaudit exempt lift --account teaching")]
    Lift {
        #[command(flatten)]
        jobs: Jobs,
        /// Only the one from this rule
        #[arg(long)]
        rule: Option<String>,
    },
}

impl Exempt {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match self.action {
            Action::Add { jobs, rule, until, reason } => {
                exempt::add(jobs.into(), rule.as_deref(), until, &reason, context, screen)
            }
            Action::List { all, output } => exempt::list(all, output.form(), context, screen),
            Action::Lift { jobs, rule } => {
                exempt::lift(&jobs.into(), rule.as_deref(), context, screen)
            }
        }
    }
}

/// Add a note about a user, record an action or a bounce, or close their case
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit note ana 'Spoke to her; a fix comes in January'
  jobaudit note ben --action 'Set MaxJobs=2'
  jobaudit note cy --bounced 'No such mailbox'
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
    /// Their mail has come back, so no more goes to that address
    #[arg(long, conflicts_with_all = ["action", "close"])]
    bounced: bool,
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
            Self { bounced: true, .. } => NoteKind::Bounce,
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
/// The copies of the database that jobaudit named in state_dir lose them too, and other backups
/// are not touched. If they go on running jobs, they are recorded again.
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
