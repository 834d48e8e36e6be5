//! The arguments of the commands that show what is in the database.

use std::path::PathBuf;

use anyhow::Result;

use super::shared::Output;
use crate::commands::contacts::Wanted;
use crate::commands::{Context, Ending, cases, contacts, impact, report, statement, user};
use crate::model::{Audience, Kind, Stage, Status, Week};
use crate::render::Screen;
use crate::store::MessageFilter;

/// List the messages to users, or show one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit contacts --user ana
  jobaudit contacts --status failed --json
  jobaudit contacts --show 12 --raw > message.eml")]
pub struct Contacts {
    /// Only to this user
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only about this rule
    #[arg(long)]
    rule: Option<String>,
    /// notice, reminder, final, thanks, correction, warning or stopped
    #[arg(long)]
    kind: Option<Kind>,
    /// held, dropped, queued, sent, failed, unknown, expired or previewed
    #[arg(long)]
    status: Option<Status>,
    /// Only about this week
    #[arg(long, conflicts_with = "since")]
    week: Option<Week>,
    /// Only about this week or a later one
    #[arg(long, value_name = "WEEK")]
    since: Option<Week>,
    /// Also list digests, alerts, owners' mail and rehearsals
    #[arg(long)]
    all: bool,
    /// Show the message with this ID or Message-ID
    #[arg(long, value_name = "ID", conflicts_with_all = ["json", "csv"])]
    show: Option<String>,
    /// Show it byte for byte as it was sent, with all headers and the HTML part
    #[arg(long, requires = "show")]
    raw: bool,
    #[command(flatten)]
    output: Output,
}

impl Contacts {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let filter = MessageFilter {
            audience: (!self.all).then_some(Audience::User),
            user: self.user.as_deref(),
            rule: self.rule.as_deref(),
            kind: self.kind,
            status: self.status,
            first: self.week.or(self.since),
            last: self.week,
        };
        let wanted = match &self.show {
            None => Wanted::List(self.output.form()),
            Some(key) if self.raw => Wanted::Raw(key),
            Some(key) => Wanted::Text(key),
        };
        contacts::run(&filter, wanted, context, screen)
    }
}

/// List the open cases, with the commands for anyone who is escalated
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit cases
  jobaudit cases --all --csv")]
pub struct Cases {
    /// Also those that are resolved, lapsed or closed
    #[arg(long)]
    all: bool,
    /// Only those at this stage
    #[arg(long)]
    stage: Option<Stage>,
    #[command(flatten)]
    output: Output,
}

impl Cases {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        cases::run(self.all, self.stage, self.output.form(), context, screen)
    }
}

/// Show one user week by week, with every decision and note
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jobaudit user ana\n  jobaudit user ana --export > ana.json")]
pub struct User {
    /// Their login name
    name: String,
    /// Print all that is stored about them, as one JSON object
    #[arg(long, conflicts_with = "csv")]
    export: bool,
    #[command(flatten)]
    output: Output,
}

impl User {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        if self.export {
            return user::export(&self.name, context, screen);
        }
        user::run(&self.name, self.output.form(), context, screen)
    }
}

/// Show what the mail has saved, by a trial against people who were drawn to wait
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit impact")]
pub struct Impact {
    #[command(flatten)]
    output: Output,
}

impl Impact {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        impact::run(self.output.form(), context, screen)
    }
}

/// Write the database as HTML pages, and the week's totals for Prometheus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit report --out report")]
pub struct Report {
    /// The folder. Only its owner and group can read the pages [default: report_dir]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Report {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        report::run(self.out.as_deref(), context, screen)
    }
}

/// Show what an account held, used and paid, by member, with its three best changes
///
/// Records are kept by the week, and a week counts in the period that has its Thursday.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit statement --account physics --from 2026-10-01 --to 2027-01-01
  jobaudit statement --account physics --html physics.html")]
pub struct Statement {
    /// The account, project or group that jobs were charged to
    #[arg(long, value_name = "NAME")]
    account: String,
    /// From this date [default: the first week on record]
    #[arg(long, value_name = "DATE")]
    from: Option<String>,
    /// Up to this date, which is left out [default: the end of the last week on record]
    #[arg(long, value_name = "DATE")]
    to: Option<String>,
    /// Write a page to print; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
}

impl Statement {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let wanted = statement::Wanted {
            account: &self.account,
            from: self.from.as_deref(),
            to: self.to.as_deref(),
            html: self.html.as_deref(),
        };
        statement::run(&wanted, self.output.form(), context, screen)
    }
}
