use std::io::Write;

use anyhow::{Context as _, Result};

use super::Context;
use super::output::Output;
use crate::model::{Audience, Kind, Status, Week};
use crate::report::terminal::{Screen, review};
use crate::store::MessageFilter;

/// List the messages to users, or show one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit contacts --user ana
  jobaudit contacts --status failed --json
  jobaudit contacts --show 12 --raw > message.eml")]
pub struct Args {
    /// Only to this user
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Only about this rule
    #[arg(long)]
    rule: Option<String>,
    /// notice, reminder, final or thanks
    #[arg(long)]
    kind: Option<Kind>,
    /// queued, sent, failed, unknown, expired or previewed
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

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        self.rule.as_deref().map(crate::audit::rules::named).transpose().map_err(super::refuse)?;
        let store = context.store()?;
        let Some(key) = &self.show else {
            let filter = MessageFilter {
                audience: (!self.all).then_some(Audience::User),
                user: self.user.as_deref(),
                rule: self.rule.as_deref(),
                kind: self.kind,
                status: self.status,
                first: self.week.or(self.since),
                last: self.week,
            };
            return self.output.list(
                screen,
                &store.messages(&filter)?,
                "No such message is on record.",
                review::contacts,
            );
        };
        let message = store.message(key)?.with_context(|| {
            format!("there is no message {key}; `jobaudit contacts` lists their IDs")
        })?;
        let (text, raw) = store
            .body(message.id)?
            .context("its text was removed, because it named someone who has been forgotten")?;
        if self.raw {
            return Ok(screen.write_all(&raw)?);
        }
        let when = context.config.calendar.show(message.settled_at.unwrap_or(message.queued_at));
        screen.line(format!("To: {}", message.address))?;
        screen.line(format!("Subject: {}", message.subject))?;
        screen.line(format!("Message-ID: {}", message.message_id))?;
        screen.line(format!(
            "Status: {}, {when} ({})",
            message.status,
            message.reply.as_deref().unwrap_or("not tried yet")
        ))?;
        screen.line("")?;
        text.lines().try_for_each(|line| screen.line(line))
    }
}
