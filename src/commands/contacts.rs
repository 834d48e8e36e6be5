//! `contacts`: the messages on record.

use std::io::Write;

use anyhow::{Context as _, Result, bail};

use super::dates::WeekName;
use super::ending::check_rule;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::model::{Audience, Kind, Status};
use crate::report::contacts;
use crate::report::contacts::json::{Contact, WithAdvice};
use crate::report::write::{Form, Screen};
use crate::store::{MessageFilter, MessageRow};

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
    /// notice, reminder, final, thanks, correction, warning or stopped
    #[arg(long)]
    kind: Option<Kind>,
    /// held, dropped, queued, sent, failed, unknown, expired or previewed
    #[arg(long)]
    status: Option<Status>,
    /// Only about this week: this, last, or one such as 2026-W51
    #[arg(long, conflicts_with = "since")]
    week: Option<WeekName>,
    /// Only about this week or a later one
    #[arg(long, value_name = "WEEK")]
    since: Option<WeekName>,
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
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let filter = MessageFilter {
            audience: (!self.all).then_some(Audience::User),
            user: self.user.as_deref(),
            rule: self.rule.as_deref(),
            kind: self.kind,
            status: self.status,
            first: self.week.or(self.since).map(|name| name.week(context)),
            last: self.week.map(|name| name.week(context)),
        };
        let wanted = match &self.show {
            None => Wanted::List(self.output.form()),
            Some(key) if self.raw => Wanted::Raw(key),
            Some(key) => Wanted::Text(key),
        };
        run(&filter, wanted, context, screen)
    }
}

pub enum Wanted<'a> {
    List(Form),
    /// One message, by its number or its Message-ID.
    Text(&'a str),
    /// The same, byte for byte.
    Raw(&'a str),
}

pub fn run(
    filter: &MessageFilter,
    wanted: Wanted,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    check_rule(filter.rule)?;
    let store = context.store()?;

    let find = |key: &str| {
        let missing = || format!("there is no message {key}; `jobaudit contacts` lists their IDs");
        let message = store.message(key)?.with_context(missing)?;
        let removed = "its text was removed, because it named someone who has been forgotten";
        let body = store.body(message.id)?.context(removed)?;
        anyhow::Ok((message, body))
    };

    match wanted {
        Wanted::List(Form::People) => match &store.messages(filter)?[..] {
            [] => screen.say("No such message is on record.")?,
            messages => {
                screen.show(contacts::document::list(messages, &context.config.calendar))?
            }
        },
        Wanted::List(Form::Json) => {
            let with_advice = |message: &MessageRow| {
                Ok(WithAdvice { contact: message.into(), advice: store.given_in(message.id)? })
            };
            screen.rows(
                Form::Json,
                store.messages(filter)?.iter().map(with_advice).collect::<Result<Vec<_>>>()?,
            )?
        }
        Wanted::List(form) => {
            screen.rows(form, store.messages(filter)?.iter().map(Contact::from))?
        }
        Wanted::Text(key) => {
            let (message, (text, _)) = find(key)?;
            screen.show(contacts::document::one(&message, &text, &context.config.calendar))?;
        }
        Wanted::Raw(key) => {
            let (_, (_, raw)) = find(key)?;
            if raw.is_empty() {
                bail!(
                    "it named someone who has been forgotten, so only the rest of its text is kept"
                );
            }
            screen.write_all(&raw)?;
        }
    }
    Ok(Ending::Done)
}
