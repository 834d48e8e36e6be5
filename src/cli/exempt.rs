use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::context::author;
use super::output::Output;
use super::{Context, refuse};
use crate::audit::rules;
use crate::model::text::count;
use crate::report::terminal::{Screen, review};
use crate::store::Exemption;

/// Keep a user from being written to. Their findings are still recorded
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit exempt add ana --reason 'scaling study'")]
pub struct Args {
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

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let (calendar, now) = (&context.config.calendar, context.now);
        match &self.action {
            Action::Add { name, rule, until, reason } => {
                rule.as_deref().map(rules::named).transpose().map_err(refuse)?;
                if reason.trim().is_empty() {
                    return Err(refuse("--reason must say why"));
                }
                let (user, reason) = (name.clone(), reason.clone());
                let exemption = Exemption {
                    user,
                    rule: rule.clone(),
                    until: *until,
                    reason,
                    author: author(),
                    added_at: now,
                    lifted_at: None,
                };
                let withdrawn = context.store_or_new()?.add_exemption(&exemption)?;
                if !exemption.holds_on(calendar.local(now).date()) {
                    tracing::warn!("that date has passed, so only weeks up to it are covered");
                }
                let until = until.map(|day| format!(" until {day}")).unwrap_or_default();
                let withdrawn = if withdrawn > 0 {
                    format!(" {} withdrawn.", count(withdrawn, "queued message"))
                } else {
                    String::new()
                };
                screen.say(format!(
                    "{name} is exempt from {}{until}.{withdrawn}",
                    rule.as_deref().unwrap_or("all rules")
                ))
            }
            Action::List { all, output } => {
                let mut exemptions = context.store()?.exemptions()?;
                exemptions
                    .retain(|exemption| *all || exemption.holds_on(calendar.local(now).date()));
                output.list(screen, &exemptions, "Nobody is exempt.", |screen, rows| {
                    review::exemptions(screen, rows, calendar)
                })
            }
            Action::Lift { name, rule } => {
                match context.store()?.lift_exemptions(name, rule.as_deref(), now)? {
                    0 => bail!("{name} has no such exemption; see `jobaudit exempt list`"),
                    lifted => {
                        screen.say(format!("Lifted {} of {name}.", count(lifted, "exemption")))
                    }
                }
            }
        }
    }
}
