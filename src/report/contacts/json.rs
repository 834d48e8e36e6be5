//! `contacts` for scripts.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::model::{Audience, Finding, Kind, Setback, Status, Timestamp, Week};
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

/// What one message advises, corrections first, and each entry once.
pub fn advice_given<'a>(
    findings: impl Iterator<Item = &'a Finding>,
    setbacks: impl Iterator<Item = &'a Setback>,
) -> Vec<Advice> {
    let mut findings = Vec::from_iter(findings);
    findings.sort_by(|a, b| Finding::worst_first(a, b));
    let mut given = BTreeSet::new();
    let mailed = findings
        .iter()
        .flat_map(|finding| finding.mailed_advice().map(move |advice| (finding, advice)));
    let once = mailed.filter(|(finding, advice)| {
        given.insert((
            &finding.cluster,
            &finding.user,
            &advice.family,
            &advice.request,
            advice.edit.is_empty(),
        ))
    });
    setbacks
        .map(Advice::correcting)
        .chain(once.map(|(_, advice)| Advice::with_lines(advice)))
        .collect()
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
