//! Gives a message its headers and puts it in the outbox. Every attempt then sends the same bytes.

use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use lettre::Address;
use lettre::message::header::{HeaderName, HeaderValue};
use lettre::message::{Mailbox, MultiPart};

use super::Settings;
use crate::model::{Audience, Message, Timestamp, text};
use crate::store::{Letter, NewMessage, Store};

/// Returns the message's number, or `None` if its `once_key` was queued for that address before.
pub fn queue(
    store: &Store,
    settings: &Settings,
    new: &NewMessage,
    to: &Address,
    message: &Message,
    now: Timestamp,
) -> Result<Option<i64>> {
    let from = settings.from()?;
    let message_id =
        format!("<jobaudit.{}.{:016x}@{}>", new.week, fastrand::u64(..), from.email.domain());
    let header = |name, value: &str| {
        HeaderValue::new(HeaderName::new_from_ascii_str(name), text::printable(value).into_owned())
    };
    let mut mail = lettre::Message::builder()
        .from(from)
        .to(Mailbox::new(None, to.clone()))
        .subject(text::printable(&message.subject))
        .date(UNIX_EPOCH + Duration::from_secs(now.unsigned_abs()))
        .message_id(Some(message_id.clone()))
        // These keep holiday and ticket robots from answering (RFC 3834, and Exchange's own).
        .raw_header(header("Auto-Submitted", "auto-generated"))
        .raw_header(header("X-Auto-Response-Suppress", "OOF, AutoReply"));
    if let Some(reply_to) = &settings.reply_to {
        mail = mail.reply_to(reply_to.0.clone());
    }
    if let Some(list) = settings.unsubscribe.as_ref().filter(|_| new.audience != Audience::Admin) {
        mail = mail.raw_header(header("List-Unsubscribe", &format!("<mailto:{}>", list.0.email)));
    }
    let raw = mail
        .multipart(MultiPart::alternative_plain_html(message.text.clone(), message.html.clone()))?
        .formatted();
    let letter = Letter {
        address: to.as_ref(),
        message_id: &message_id,
        subject: &message.subject,
        text: &message.text,
        raw: &raw,
    };
    store.queue(new, &letter, now)
}
