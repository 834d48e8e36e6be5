//! The one message that a reader's decisions call for, and its copies.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use lettre::Address;
use serde_json::json;

use super::post::post;
use super::run::Run;
use crate::followup;
use crate::followup::Delivery;
use crate::mail::Named;
use crate::model::text::printable;
use crate::model::{Audience, Decision, Kind, Message, Setback, Week};
use crate::report::contacts;
use crate::report::mail::{Occasion, Reader, letter};
use crate::store::{NewMessage, Store};

/// A setback older than this is no longer news.
const WEEKS_TO_TELL: i32 = 12;

/// Returns the user's own message first, if there is one.
pub fn queue(run: &Run, store: &Store, week: Week, decisions: &[Decision]) -> Result<Vec<i64>> {
    let Some(kind) = followup::kind_of(decisions) else { return Ok(Vec::new()) };
    let writing = || decisions.iter().filter(|decision| decision.writes.is_some());
    let logins =
        Vec::from_iter(BTreeSet::from_iter(writing().map(|decision| decision.user.as_str())));
    let [user, ref other_logins @ ..] = logins[..] else { return Ok(Vec::new()) };
    let to = run.directory.find(user).map_err(anyhow::Error::msg)?;

    let rules: BTreeSet<_> = writing().map(|decision| decision.rule.as_str()).collect();
    let rules = Vec::from_iter(rules);

    let mut owners = owners_to_tell(run, writing());
    owners.remove(&to);
    let owner_names: Vec<_> = owners.keys().map(ToString::to_string).collect();
    let untold = |login: &&str| store.untold_setbacks(login, week - WEEKS_TO_TELL);
    let setbacks_by_login = logins.iter().map(untold).collect::<Result<Vec<_>>>()?;
    let setbacks = setbacks_by_login.concat();
    let real_name = logins.iter().find_map(|login| run.directory.real_name(login));
    let occasion = Occasion {
        reader: Reader { user, real_name: real_name.as_deref() },
        week,
        kind,
        decisions: writing().collect(),
        setbacks: &setbacks,
        owners: &owner_names,
    };

    let own = NewMessage {
        user: Some(user),
        other_logins,
        rules: &rules,
        ..NewMessage::new(Audience::User, kind, week)
    };
    let wording = run.wording_for(&logins);
    let word =
        |whom: Option<&str>| run.templates.message(letter(&occasion, &wording).rehearsed_for(whom));
    let Some(id) = post(run, store, own, &to, word)? else {
        return Ok(Vec::new());
    };
    let entries = contacts::json::advice_given(
        occasion.advice(),
        setbacks.iter().map(|(_, setback)| setback),
    );
    store.record_given(id, &serde_json::to_string(&entries)?)?;
    if run.config.mail.delivery() == Delivery::Live {
        remember_advice(store, id, &occasion)?;
        for (login, setbacks) in logins.iter().zip(&setbacks_by_login) {
            remember_setbacks(store, id, login, week, setbacks)?;
        }
    }

    let mut queued = vec![id];
    let copy = NewMessage { audience: Audience::Owner, copy_of: Some(id), ..own };
    for (address, (owner, login)) in owners {
        // Their owner has nothing to do with another login's jobs.
        let theirs = Occasion {
            reader: Reader { user: login, ..occasion.reader },
            decisions: writing().filter(|decision| decision.user == login).collect(),
            setbacks: if other_logins.is_empty() { occasion.setbacks } else { &[] },
            ..occasion
        };
        queued
            .extend(post(run, store, copy, address, |whom| word_copy(run, &theirs, owner, whom))?);
    }
    Ok(queued)
}

/// Only a final message is copied to the owners of the account. Each is with the login that uses it.
fn owners_to_tell<'a>(
    run: &'a Run,
    decisions: impl Iterator<Item = &'a Decision>,
) -> BTreeMap<&'a Address, (&'a Named, &'a str)> {
    let mut owners = BTreeMap::new();
    for decision in decisions.filter(|decision| decision.writes == Some(Kind::Final)) {
        let own = decision.finding.iter().flat_map(|finding| run.owners.of(&finding.account));
        owners.extend(own.map(|owner| (&owner.email, (owner, decision.user.as_str()))));
    }
    owners
}

fn word_copy(run: &Run, occasion: &Occasion, owner: &Named, whom: Option<&str>) -> Result<Message> {
    let wording = run.wording().for_a_reader(owner.language.as_deref());
    let user = json!({ "user": printable(occasion.reader.user) });
    let mail = letter(occasion, &wording).prefaced("letter.copy", user).rehearsed_for(whom);

    let message = run.templates.message(mail)?;
    let subject = wording.book.say("letter.copy-subject", json!({ "subject": message.subject }));
    Ok(Message { subject, ..message })
}

/// Records the figures that the message gives, so that following them is never called waste.
fn remember_advice(store: &Store, message: i64, occasion: &Occasion) -> Result<()> {
    for finding in occasion.decisions.iter().filter_map(|decision| decision.finding.as_ref()) {
        for advised in finding.advised() {
            store.record_advice(message, &finding.user, &finding.cluster, &advised)?;
        }
    }
    Ok(())
}

/// `setbacks` are with their clusters.
fn remember_setbacks(
    store: &Store,
    message: i64,
    user: &str,
    week: Week,
    setbacks: &[(String, Setback)],
) -> Result<()> {
    for (cluster, setback) in setbacks {
        if let Some(advised) = setback.advised(week) {
            store.record_advice(message, user, cluster, &advised)?;
        }
        store.tell_setback(message, user, cluster, &setback.family)?;
    }
    Ok(())
}
