//! `review`: messages that wait for an administrator.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Context as _, Result, bail};

use super::contacts::Wanted;
use super::context::author;
use super::ending::refuse;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::model::text::{count, printable};
use crate::model::{Audience, Status};
use crate::report::contacts;
use crate::report::contacts::json::Contact;
use crate::report::write::{Form, Screen};
use crate::store::{MessageFilter, MessageRow, Store};
use crate::weekly::refresh::{self, Reach};

/// List the messages that are held for approval, and approve or drop them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit review
  jobaudit review --show 12 13
  jobaudit review approve 12 14")]
pub struct Args {
    #[command(subcommand)]
    verdict: Option<Verdict>,
    /// Show the messages with these IDs
    #[arg(long, value_name = "ID", num_args = 1.., conflicts_with_all = ["json", "csv"])]
    show: Vec<String>,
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
    /// Discard held messages. They open and move no case
    #[command(after_help = "Example:\n  jobaudit review drop 13 15 --reason 'a benchmark'")]
    Drop {
        /// As `review` lists them
        #[arg(value_name = "ID", required = true)]
        ids: Vec<i64>,
        /// Why, for whoever looks later
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match self.verdict {
            Some(Verdict::Approve { ids, .. }) => approve(&ids, context, screen),
            Some(Verdict::Drop { ids, reason }) => drop(&ids, &reason, context, screen),
            None if self.show.is_empty() => list(self.output.form(), context, screen),
            None => show(&self.show, context, screen),
        }
    }
}

fn show(ids: &[String], context: &Context, screen: &mut Screen) -> Result<Ending> {
    for (at, id) in ids.iter().enumerate() {
        if ids.len() > 1 {
            let gap = if at > 0 { "\n" } else { "" };
            writeln!(screen, "{gap}{:=<74}", format!("== Message {} ", printable(id)))?;
        }
        super::contacts::run(&MessageFilter::default(), Wanted::Text(id), context, screen)?;
    }
    Ok(Ending::Done)
}

pub fn list(form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let held = store.held()?;
    let Context { config, now, .. } = context;
    match form {
        Form::People => {
            let lasts = config.mail.expire_after();
            screen.show(contacts::document::held(&store, &held, lasts, *now, &config.calendar)?)?
        }
        _ => screen.rows(form, held.iter().map(Contact::from))?,
    }
    Ok(Ending::Done)
}

/// All of them, or none. With no `ids`, every one that is held.
pub fn approve(ids: &[i64], context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let Context { config, now, .. } = context;
    let (expired, approved) = refresh::after(&store, config, *now, Reach::Mail, || {
        let expired = expire(&store, context)?;
        store.atomically(|| {
            let messages = match ids {
                [] => store.held()?,
                _ => all_held(&store, ids).context("nothing was approved")?,
            };
            messages.iter().try_for_each(|message| store.approve(message.id, &author(), *now))?;
            Ok((expired, messages.len()))
        })
    })?;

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

/// All of them, or none.
pub fn drop(ids: &[i64], reason: &str, context: &Context, screen: &mut Screen) -> Result<Ending> {
    if reason.trim().is_empty() {
        return Err(refuse("--reason must say why"));
    }
    let store = context.store()?;
    let Context { config, now, .. } = context;
    let dropped = refresh::after(&store, config, *now, Reach::Mail, || {
        store.atomically(|| {
            let messages = all_held(&store, ids).context("nothing was dropped")?;
            messages.iter().try_for_each(|one| store.drop_held(one, reason, &author(), *now))?;
            Ok(count(messages.len(), "message"))
        })
    })?;
    screen.say(format!(
        "Dropped {dropped}, and no case has moved. If the same jobs run again, there will be another: \
         `jobaudit exempt add` stops that."
    ))?;
    Ok(Ending::Done)
}

/// What has waited too long must not be saved by a late approval.
fn expire(store: &Store, Context { config, now, .. }: &Context) -> Result<usize> {
    store.expire_queued_before(now - i64::from(config.mail.expire_after().0), *now)
}

fn all_held(store: &Store, ids: &[i64]) -> Result<Vec<MessageRow>> {
    BTreeSet::from_iter(ids).into_iter().map(|id| held(store, *id)).collect()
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
