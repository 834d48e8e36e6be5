//! Queues a message for its recipient, or for whoever takes their place in a trial.

use anyhow::Result;
use lettre::Address;

use super::run::Run;
use crate::followup::Delivery;
use crate::mail;
use crate::model::{Audience, Message};
use crate::store::{NewMessage, Store};

/// In a rehearsal, `word` is given the one that it would have gone to. Returns `None` if the message was queued before.
pub fn post(
    run: &Run,
    store: &Store,
    new: NewMessage,
    to: &Address,
    word: impl Fn(Option<&str>) -> Result<Message>,
) -> Result<Option<i64>> {
    let settings = &run.config.mail;
    let delivery = settings.delivery();
    if delivery == Delivery::Live {
        let held = new.user.is_some() && run.config.followup.review.holds(new.kind);
        let new = NewMessage { held, ..new };
        return mail::queue(store, settings, &new, to, &word(None)?, run.now);
    }

    // Trials are kept apart from the real thing, and each is made once unless forced.
    let key = trial_key(delivery, &new, to);
    let new = NewMessage { once_key: (!run.options.force).then_some(&key), ..new };

    let id = match &settings.redirect_to {
        Some(redirect) if delivery == Delivery::Rehearsal && new.audience != Audience::Admin => {
            let mut message = word(Some(&recipient(&new, to)))?;
            let subject = serde_json::json!({ "whom": to.to_string(), "subject": message.subject });
            message.subject = run
                .templates
                .book(Some(&message.language))
                .say("letter.rehearsal-subject", subject);
            let new = NewMessage { audience: Audience::Rehearsal, ..new };
            mail::queue(store, settings, &new, &redirect.email, &message, run.now)?
        }
        _ => mail::queue(store, settings, &new, to, &word(None)?, run.now)?,
    };

    if let Some(id) = id
        && delivery == Delivery::Preview
        && !run.options.dry_run
    {
        mail::preview(store, &run.config.state_dir, id, run.now)?;
    }
    Ok(id)
}

fn trial_key(delivery: Delivery, new: &NewMessage, to: &Address) -> String {
    match new.once_key {
        Some(key) => format!("{delivery}:{to}:{key}"),
        None => format!("{delivery}:{to}:{}:{}:{}", new.week, new.audience, new.user.unwrap_or("")),
    }
}

fn recipient(new: &NewMessage, to: &Address) -> String {
    match new.user {
        Some(user) if new.audience == Audience::User => format!("{user} <{to}>"),
        _ => to.to_string(),
    }
}
