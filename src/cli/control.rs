//! The arguments of the commands with which an administrator stays in charge of the mail.

use anyhow::Result;

use super::shared::{Output, SelectionArgs};
use crate::commands::contacts::Wanted;
use crate::commands::{Context, Ending, contacts, preview, review, status, tune};
use crate::model::Kind;
use crate::render::Screen;
use crate::store::MessageFilter;

/// Say whether all is well, and exit with 1 if not
///
/// It is not if a week is overdue, unread or not believed, if mail is stuck, refused or lost, or if
/// a held message has used up half its time.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit status --json")]
pub struct Status {
    #[command(flatten)]
    output: Output,
}

impl Status {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        status::run(self.output.form(), context, screen)
    }
}

/// List the messages that are held for approval, and approve or drop them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit review
  jobaudit review --show 12
  jobaudit review approve 12 14")]
pub struct Review {
    #[command(subcommand)]
    verdict: Option<Verdict>,
    /// Show the message with this ID
    #[arg(long, value_name = "ID", conflicts_with_all = ["json", "csv"])]
    show: Option<String>,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Subcommand)]
enum Verdict {
    /// Queue held messages for `send`
    #[command(after_help = "Example:\n  jobaudit review approve --all")]
    Approve {
        /// As `review` lists them
        #[arg(value_name = "ID", required_unless_present = "all")]
        ids: Vec<i64>,
        /// Every one that is held
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
    /// Discard a held message. It opens and moves no case
    #[command(after_help = "Example:\n  jobaudit review drop 13 --reason 'a benchmark'")]
    Drop {
        /// As `review` lists it
        id: i64,
        /// Why, for whoever looks later
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
}

impl Review {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match (self.verdict, self.show) {
            (Some(Verdict::Approve { ids, .. }), _) => review::approve(&ids, context, screen),
            (Some(Verdict::Drop { id, reason }), _) => review::drop(id, &reason, context, screen),
            (None, Some(id)) => {
                contacts::run(&MessageFilter::default(), Wanted::Text(&id), context, screen)
            }
            (None, None) => review::list(self.output.form(), context, screen),
        }
    }
}

/// Show a sample message through the site's templates
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit preview notice
  jobaudit preview final --html > final.html")]
pub struct Preview {
    /// notice, reminder, final, thanks, correction, warning, stopped, digest, alert or summary
    kind: Kind,
    /// Its HTML part
    #[arg(long)]
    html: bool,
}

impl Preview {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        preview::run(self.kind, self.html, context, screen)
    }
}

/// Show what each value of one setting would have done, storing nothing
///
/// The records are read once for each value. For a rule's setting, only that rule is counted.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit tune --set rules.low-cpu.min_waste=250,500,2000
  jobaudit tune --from 2026-10-05 --set followup.confirm_weeks=1,2
  jobaudit tune sacct.txt --set cluster.charged_by_request=false,true")]
pub struct Tune {
    /// The setting as a dotted path, and the values to try
    #[arg(long, value_name = "KEY=V1,V2,...", value_parser = choices)]
    set: (String, Vec<String>),
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Tune {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let (key, values) = self.set;
        tune::run(self.selection.into(), &key, &values, self.output.form(), context, screen)
    }
}

fn choices(text: &str) -> Result<(String, Vec<String>), String> {
    let (key, values) = text.split_once('=').unwrap_or_default();
    let values: Vec<_> = values.split(',').map(|value| value.trim().to_owned()).collect();
    if key.trim().is_empty() || values.iter().any(String::is_empty) {
        return Err("write a key and its values, such as rules.low-cpu.min_waste=250,500".into());
    }
    Ok((key.trim().to_owned(), values))
}
