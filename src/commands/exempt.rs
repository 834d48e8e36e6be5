//! `exempt`: keeps a user from being written to.

use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::context::author;
use super::ending::{check_rule, refuse};
use super::{Context, Ending};
use crate::model::text::count;
use crate::render::{Form, Screen};
use crate::store::Exemption;
use crate::view::{self, terminal};

fn today(context: &Context) -> NaiveDate {
    context.config.calendar.local(context.now).date()
}

pub fn add(
    user: &str,
    rule: Option<&str>,
    until: Option<NaiveDate>,
    reason: &str,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    check_rule(rule)?;
    if reason.trim().is_empty() {
        return Err(refuse("--reason must say why"));
    }

    let exemption = Exemption {
        user: user.to_owned(),
        rule: rule.map(str::to_owned),
        until,
        reason: reason.to_owned(),
        author: author(),
        added_at: context.now,
        lifted_at: None,
    };
    let withdrawn = context.store_or_new()?.add_exemption(&exemption)?;
    if !exemption.holds_on(today(context)) {
        tracing::warn!("that date has passed, so only weeks up to it are covered");
    }

    let until = until.map(|day| format!(" until {day}")).unwrap_or_default();
    let mut done = format!("{user} is exempt from {}{until}.", rule.unwrap_or("all rules"));
    if withdrawn > 0 {
        done += &format!(" {} withdrawn.", count(withdrawn, "queued message"));
    }
    screen.say(done)?;
    Ok(Ending::Done)
}

pub fn list(ended_too: bool, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let mut exemptions = context.store()?.exemptions()?;
    exemptions.retain(|exemption| ended_too || exemption.holds_on(today(context)));

    let calendar = &context.config.calendar;
    match form {
        Form::People if exemptions.is_empty() => screen.say("Nobody is exempt.")?,
        Form::People => screen.table(terminal::user::exemptions(&exemptions, calendar))?,
        _ => screen.rows(form, exemptions.iter().map(view::user::Exemption::from))?,
    }
    Ok(Ending::Done)
}

pub fn lift(
    user: &str,
    rule: Option<&str>,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let lifted = context.store()?.lift_exemptions(user, rule, context.now)?;
    if lifted == 0 {
        bail!("{user} has no such exemption; see `jobaudit exempt list`");
    }
    screen.say(format!("Lifted {} of {user}.", count(lifted, "exemption")))?;
    Ok(Ending::Done)
}
