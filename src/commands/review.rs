//! `review`: messages that wait for an administrator.

use anyhow::{Context as _, Result, bail};

use super::contacts::Wanted;
use super::context::author;
use super::ending::refuse;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::model::text::count;
use crate::model::{Audience, Status};
use crate::report::contacts;
use crate::report::contacts::json::Contact;
use crate::report::write::{Form, Screen};
use crate::store::{MessageFilter, MessageRow, Store};
use crate::weekly::pages::refresh_overview;

/// List the messages that are held for approval, and approve or drop them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit review
  jobaudit review --show 12
  jobaudit review approve 12 14")]
pub struct Args {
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

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match (self.verdict, self.show) {
            (Some(Verdict::Approve { ids, .. }), _) => approve(&ids, context, screen),
            (Some(Verdict::Drop { id, reason }), _) => drop(id, &reason, context, screen),
            (None, Some(id)) => {
                super::contacts::run(&MessageFilter::default(), Wanted::Text(&id), context, screen)
            }
            (None, None) => list(self.output.form(), context, screen),
        }
    }
}

pub fn list(form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let held = context.store()?.held()?;
    let Context { config, now, .. } = context;
    match form {
        Form::People => {
            let lasts = config.mail.expire_after();
            screen.show(contacts::document::held(&held, lasts, *now, &config.calendar))?
        }
        _ => screen.rows(form, held.iter().map(Contact::from))?,
    }
    Ok(Ending::Done)
}

/// All of them, or none. With no `ids`, every one that is held.
pub fn approve(ids: &[i64], context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let expired = expire(&store, context)?;
    let approved = store.atomically(|| {
        let mut messages = if ids.is_empty() { store.held()? } else { Vec::new() };
        for id in std::collections::BTreeSet::from_iter(ids) {
            messages.push(held(&store, *id).context("nothing was approved")?);
        }
        messages
            .iter()
            .try_for_each(|message| store.approve(message.id, &author(), context.now))?;
        Ok(messages.len())
    })?;

    refresh_overview(&store, &context.config, context.now);
    if expired > 0 {
        tracing::warn!("{} had expired, and will not be sent", count(expired, "message"));
    }
    match approved {
        0 => screen.say("No message is held.")?,
        _ => screen.say(format!(
            "Queued {}. The hourly timer sends what is queued, and `jobaudit send` does so now.",
            count(approved, "message")
        ))?,
    }
    Ok(Ending::Done)
}

pub fn drop(id: i64, reason: &str, context: &Context, screen: &mut Screen) -> Result<Ending> {
    if reason.trim().is_empty() {
        return Err(refuse("--reason must say why"));
    }
    let store = context.store()?;
    store.atomically(|| store.drop_held(&held(&store, id)?, reason, &author(), context.now))?;
    refresh_overview(&store, &context.config, context.now);
    screen.say(format!(
        "Dropped message {id}, and no case has moved. If the same jobs run again, there will be another: \
         `jobaudit exempt add` stops that."
    ))?;
    Ok(Ending::Done)
}

/// What has waited too long must not be saved by a late approval.
fn expire(store: &Store, Context { config, now, .. }: &Context) -> Result<usize> {
    store.expire_queued_before(now - i64::from(config.mail.expire_after().0), *now)
}

fn held(store: &Store, id: i64) -> Result<MessageRow> {
    match store.message(&id.to_string())? {
        Some(message) if message.status == Status::Held && message.audience == Audience::User => {
            Ok(message)
        }
        Some(MessageRow { status: Status::Held, copy_of: Some(original), .. }) => {
            bail!("message {id} is a copy, and goes with message {original}")
        }
        Some(MessageRow { status, .. }) => {
            bail!("message {id} is {status}, not held")
        }
        None => bail!("there is no message {id}; `jobaudit review` lists those that are held"),
    }
}
