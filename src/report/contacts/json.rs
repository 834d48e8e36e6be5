//! `contacts` for scripts.

use serde::Serialize;

use crate::model::{Audience, Kind, Setback, Status, Timestamp, Week};
use crate::report::json::finding::Advice;
use crate::store::MessageRow;

/// A message on record. Times are seconds since 1970.
#[derive(Serialize)]
pub struct Contact {
    pub id: i64,
    pub user: Option<String>,
    /// The week that it is about.
    pub week: Week,
    pub kind: Kind,
    pub rules: Vec<String>,
    pub address: String,
    pub status: Status,
    /// Its Message-ID header.
    pub message_id: String,
    pub subject: String,
    pub audience: Audience,
    pub queued_at: Timestamp,
    pub settled_at: Option<Timestamp>,
    pub attempts: u32,
    /// The relay's last word, or why there was none.
    pub reply: Option<String>,
    /// Those with the same address as `user`, which it is about as well.
    pub other_logins: Vec<String>,
}

/// The same, where the output can nest.
#[derive(Serialize)]
pub struct WithAdvice {
    #[serde(flatten)]
    pub contact: Contact,
    pub advice: Option<serde_json::Value>,
}

/// What one message advises, corrections first.
pub fn advice_given<'a>(
    advice: Vec<&'a crate::model::Advice>,
    setbacks: impl Iterator<Item = &'a Setback>,
) -> Vec<Advice> {
    setbacks.map(Advice::correcting).chain(advice.into_iter().map(Advice::with_lines)).collect()
}

impl From<&MessageRow> for Contact {
    fn from(message: &MessageRow) -> Self {
        Self {
            id: message.id,
            user: message.user.clone(),
            week: message.week,
            kind: message.kind,
            rules: message.rules.clone(),
            address: message.address.clone(),
            status: message.status,
            message_id: message.message_id.clone(),
            subject: message.subject.clone(),
            audience: message.audience,
            queued_at: message.queued_at,
            settled_at: message.settled_at,
            attempts: message.attempts,
            reply: message.reply.clone(),
            other_logins: message.other_logins.clone(),
        }
    }
}
