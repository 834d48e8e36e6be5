//! `exempt`: keeps some jobs, or all of a user's, from being written about.

use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::context::author;
use super::ending::{check_rule, refuse};
use super::{Context, Ending};
use crate::model::text::count;
use crate::model::{Exemption, JobScope};
use crate::render::{Form, Screen};
use crate::view::{self, terminal, words};

fn today(context: &Context) -> NaiveDate {
    context.config.calendar.local(context.now).date()
}

pub fn add(
    jobs: JobScope,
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
    let configured: Vec<_> =
        context.config.clusters.iter().map(|cluster| cluster.name.as_str()).collect();
    if !configured.is_empty() && !configured.iter().any(|cluster| jobs.has_cluster(cluster)) {
        return Err(refuse(format!(
            "no cluster of that name is configured; there are: {}",
            configured.join(", ")
        )));
    }

    let exemption = Exemption {
        jobs,
        rule: rule.map(str::to_owned),
        until,
        reason: reason.to_owned(),
        author: author(),
        added_at: context.now,
        lifted_at: None,
    };
    let store = context.store_or_new()?;
    let withdrawn = store.add_exemption(&exemption)?;
    super::report::refresh_overview(&store, context);
    if !exemption.holds_on(today(context)) {
        tracing::warn!("that date has passed, so only weeks up to it are covered");
    }
    if !store.weeks()?.is_empty() && !store.has_jobs_in(&exemption.jobs)? {
        tracing::warn!(
            "that matches nobody and no job on record. It will hold for later jobs; check the spelling"
        );
    }

    screen.say(words::exemption(&exemption) + ".")?;
    if withdrawn > 0 {
        screen.say(format!(
            "{} withdrawn, held or not. `jobaudit run --force` writes again about whatever is not exempt.",
            count(withdrawn, "queued message")
        ))?;
    }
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
    jobs: &JobScope,
    rule: Option<&str>,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let lifted = context.store()?.lift_exemptions(jobs, rule, context.now)?;
    let whose = jobs.user.as_deref().unwrap_or("those for anyone");
    if lifted == 0 {
        match &jobs.user {
            Some(user) => bail!("{user} has no such exemption; see `jobaudit exempt list`"),
            None => {
                bail!("there is no such exemption that names no user; see `jobaudit exempt list`")
            }
        }
    }
    screen.say(format!("Lifted {} of {whose}.", count(lifted, "exemption")))?;
    Ok(Ending::Done)
}
