//! One message for all of a person's idle jobs, and at most one a day.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use lettre::Address;

use crate::followup::Delivery;
use crate::model::{Audience, IdleJob, Kind};
use crate::report::book::phrases::WatchDecision;
use crate::report::mail::{Reader, WarnedJob, warning};
use crate::scheduler::{ClusterSettings, Queue};
use crate::store::{NewMessage, Store};
use crate::weekly::{Run, post};

const DAY: i64 = 86_400;

/// With the scheduler that it runs under.
type Unwarned<'s> = (&'s IdleJob, &'static dyn Queue, &'s ClusterSettings);

#[derive(Default)]
pub struct Outcome {
    pub decided: Vec<(IdleJob, WatchDecision)>,
    pub messages: Vec<i64>,
}

pub fn owners(run: &Run, store: &Store, jobs: &[Unwarned]) -> Result<Outcome> {
    let mut outcome = Outcome::default();
    if jobs.is_empty() {
        return Ok(outcome);
    }
    let dead = store.dead_addresses()?;
    let warned_lately = store.warned_since(run.now - DAY, run.config.mail.delivery())?;

    let mut readers = BTreeMap::<String, (Address, Vec<Unwarned>)>::new();
    for &unwarned in jobs {
        let user = &unwarned.0.job.user;
        let found = run
            .directory
            .find(user)
            .ok()
            .map(|address| (address.to_string().to_lowercase(), address));
        let decision = match found {
            None => WatchDecision::NoAddress,
            Some((key, _)) if dead.contains(&key) => WatchDecision::Undeliverable,
            Some((key, _)) if warned_lately.contains(&key) || warned_lately.contains(user) => {
                WatchDecision::Tomorrow
            }
            Some((key, address)) => {
                readers.entry(key).or_insert((address, Vec::new())).1.push(unwarned);
                WatchDecision::Warned
            }
        };
        outcome.decided.push((unwarned.0.clone(), decision));
    }

    store.atomically(|| {
        for (address, jobs) in readers.values() {
            outcome.messages.extend(queue(run, store, address, jobs)?);
        }
        Ok(outcome)
    })
}

fn queue(run: &Run, store: &Store, to: &Address, jobs: &[Unwarned]) -> Result<Option<i64>> {
    let logins =
        Vec::from_iter(BTreeSet::from_iter(jobs.iter().map(|(idle, ..)| idle.job.user.as_str())));
    let rules = Vec::from_iter(BTreeSet::from_iter(jobs.iter().map(|(idle, ..)| idle.job.rule())));
    let [user, ref other_logins @ ..] = logins[..] else { return Ok(None) };
    let (settings, delivery) = (&run.config.watch, run.config.mail.delivery());

    let is_announced = |idle: &IdleJob| !settings.command.is_empty() && idle.sure_since.is_some();
    let warned = |&(idle, queue, cluster): &Unwarned| WarnedJob {
        look: queue.how_to_look(&idle.job.id, cluster),
        cancel: queue.how_to_cancel(&idle.job.id, cluster),
        keep: queue.how_to_keep(&idle.job.id, cluster),
        will_be_stopped: is_announced(idle),
        idle: idle.clone(),
    };
    let warned: Vec<_> = jobs.iter().map(warned).collect();
    let real_name = run.directory.real_name(user);
    let (reader, wording) =
        (Reader { user, real_name: real_name.as_deref() }, run.wording_for(&logins));
    let deadline = run.config.calendar.show(run.now + i64::from(settings.command_after.0));
    let word = |whom: Option<&str>| {
        let mail = warning(reader, &warned, &deadline, settings.command_after, &wording);
        run.templates.message(mail.rehearsed_for(whom))
    };

    // A rehearsal is otherwise made once for a user and week.
    let key = format!("warning:{user}:{}", run.now);
    let new = NewMessage {
        user: Some(user),
        other_logins,
        rules: &rules,
        once_key: (delivery != Delivery::Live).then_some(&key),
        ..NewMessage::new(Audience::User, Kind::Warning, run.this_week())
    };
    let Some(id) = post(run, store, new, to, word)? else { return Ok(None) };
    for (idle, ..) in jobs {
        store.add_warning(
            id,
            delivery,
            idle,
            is_announced(idle).then_some(settings.command_after),
            run.now,
        )?;
    }
    Ok(Some(id))
}
