//! Word to administrators of a failure that the outbox cannot carry.

use std::path::Path;

use anyhow::{Context as _, Result};
use serde::{Deserialize, Serialize};

use super::Context;
use crate::followup::Delivery;
use crate::mail;
use crate::model::{Audience, Kind};
use crate::report::book::Templates;
use crate::report::mail::Alert;
use crate::store::{NewMessage, Slip};

/// Why the last weekly run did not finish. It is kept until one does.
#[derive(Deserialize, Serialize)]
pub struct Failure {
    pub cause: String,
    /// The day on which administrators last heard of it.
    pub told_on: Option<String>,
}

impl Failure {
    pub fn slip(state_dir: &Path) -> Slip<Self> {
        Slip::new(state_dir, "failure")
    }
}

pub fn today(Context { config, now, .. }: &Context) -> String {
    config.calendar.local(*now).date().to_string()
}

/// It is news unless administrators have heard the same today.
pub fn keep(cause: &str, context: &Context) -> Failure {
    let slip = Failure::slip(&context.config.state_dir);
    let failure = match slip.read() {
        Some(kept) if kept.cause == cause && kept.told_on == Some(today(context)) => kept,
        _ => Failure { cause: cause.to_owned(), told_on: None },
    };
    slip.write(&failure);
    failure
}

/// If it cannot be told now, each `send` tries again.
pub fn tell(failure: Failure, context: &Context) {
    let config = &context.config;
    if failure.told_on.is_some() || !has_a_way(&config.mail) {
        return;
    }
    let alert = Alert::new(&config.site, std::slice::from_ref(&failure.cause), false);
    match send(alert, &config.mail, context) {
        Ok(()) => mark_told(failure, context),
        Err(error) => tracing::warn!("administrators could not be told: {error:#}"),
    }
}

pub fn mark_told(failure: Failure, context: &Context) {
    let told = Failure { told_on: Some(today(context)), ..failure };
    Failure::slip(&context.config.state_dir).write(&told);
}

pub fn has_a_way(settings: &mail::Settings) -> bool {
    settings.delivery() != Delivery::Preview && !settings.admins.is_empty()
}

/// The site's own templates may be what is broken, so the built-in one stands in.
pub fn send(alert: Alert, by: &mail::Settings, context: &Context) -> Result<()> {
    let Context { config, now, .. } = context;
    let templates = config.templates().or_else(|_| Templates::load(None, "en"))?;
    let message = templates
        .message(alert.mail(&config.wording(&templates)))
        .context("cannot word the alert")?;

    let new = NewMessage::new(Audience::Admin, Kind::Alert, context.this_week());
    mail::send_unrecorded(by, &config.state_dir, &new, &message, *now)
}
