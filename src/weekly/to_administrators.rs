//! The digest of any week that has had none, word of what failed, and owners' summaries.

use std::hash::BuildHasher;

use anyhow::Result;

use super::post::post;
use super::run::Run;
use crate::followup::Delivery;
use crate::model::{Audience, Kind, Week};
use crate::report::digest;
use crate::report::digest::figures::Digest;
use crate::report::digest::message::WeeklyDigest;
use crate::report::mail::{Alert, Mail, summary};
use crate::store::{NewMessage, Store, WeekRow};

/// Returns the messages that it queued.
pub fn queue(run: &Run, store: &Store, failures: &[String]) -> Result<Vec<i64>> {
    let mut queued = Vec::new();
    if run.options.no_mail {
        store.mark_digested()?;
        return Ok(queued);
    }

    let new_week = store.atomically(|| {
        let new_week = store.weeks()?.into_iter().rfind(is_news).map(|row| row.week);
        if let Some(week) = new_week {
            queued.extend(weekly_digest(run, store, week)?);
        }
        store.mark_digested()?;
        Ok(new_week)
    })?;

    if !failures.is_empty() {
        queued.extend(alert(run, store, failures, false)?);
    } else if let Some(week) = new_week
        && week < run.this_week()
        && run.config.mail.owner_summaries
    {
        queued.extend(owner_summaries(run, store, week)?);
    }
    Ok(queued)
}

fn is_news(row: &WeekRow) -> bool {
    !row.digested && (row.delivery != Delivery::Past || row.cause.is_some())
}

fn weekly_digest(run: &Run, store: &Store, week: Week) -> Result<Vec<i64>> {
    let mut digest = Digest::of(store, week, &run.config.calendar)?;
    if run.options.dry_run {
        digest.overlook_the_queue();
    }

    // The same news is told once, however often a week is audited.
    let states: Vec<_> =
        digest.this_week().map(|row| format!("{}={}", row.cluster, row.status)).collect();
    let key = format!("digest:{week}:{}:{}", states.join(","), digest.written.len());

    let mail = WeeklyDigest::new(&run.wording(), &digest).mail(&run.wording());
    to_each_administrator(run, store, week, &key, mail)
}

/// The same causes are told once a day. Those of `watch` name counts that change from pass to pass, so
/// their figures make no difference.
pub fn alert(run: &Run, store: &Store, failures: &[String], of_watch: bool) -> Result<Vec<i64>> {
    let today = run.config.calendar.local(run.now).date();
    // A job's id stands in backquotes, in the command that failed for it.
    let is_a_count =
        |c: char, failure: &str| of_watch && c.is_ascii_digit() && !failure.starts_with('`');
    let causes: Vec<_> =
        failures.iter().map(|failure| failure.replace(|c| is_a_count(c, failure), "")).collect();
    let key =
        format!("alert:{today}:{:x}", foldhash::quality::FixedState::default().hash_one(causes));

    let mail = Alert::new(&run.config.site, failures, of_watch).mail(&run.wording());
    to_each_administrator(run, store, run.this_week(), &key, mail)
}

fn to_each_administrator(
    run: &Run,
    store: &Store,
    week: Week,
    key: &str,
    mail: Mail,
) -> Result<Vec<i64>> {
    let new = about_nobody(Audience::Admin, mail.kind, week, key);
    let message = run.templates.message(mail)?;

    let mut queued = Vec::new();
    for admin in &run.config.mail.admins {
        queued.extend(post(run, store, new, &admin.email, |_| Ok(message.clone()))?);
    }
    Ok(queued)
}

fn owner_summaries(run: &Run, store: &Store, week: Week) -> Result<Vec<i64>> {
    let mut queued = Vec::new();
    for month in digest::figures::last_month(store, week)? {
        let key = format!("summary:{}:{}", month.last.month(), month.account);
        let new = about_nobody(Audience::Owner, Kind::Summary, week, &key);
        for owner in run.owners.of(&month.account) {
            let wording = run.wording().for_a_reader(owner.language.as_deref());
            let word = |whom: Option<&str>| {
                run.templates.message(summary(&month, &wording).rehearsed_for(whom))
            };
            queued.extend(post(run, store, new, &owner.email, word)?);
        }
    }
    Ok(queued)
}

fn about_nobody(audience: Audience, kind: Kind, week: Week, key: &str) -> NewMessage<'_> {
    NewMessage { once_key: Some(key), ..NewMessage::new(audience, kind, week) }
}
