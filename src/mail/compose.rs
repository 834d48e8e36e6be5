//! Gives a message its headers and puts it in the outbox. Every attempt then sends the same bytes.

use anyhow::Result;
use lettre::Address;
use mail_builder::MessageBuilder;
use mail_builder::headers::address::Address as Mailbox;
use mail_builder::headers::raw::Raw;

use super::settings::{Named, Settings};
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
    let (message_id, raw) = compose(settings, new, to, message, now)?;
    let letter = Letter {
        address: to.as_ref(),
        message_id: &message_id,
        subject: &message.subject,
        text: &message.text,
        raw: &raw,
    };
    store.queue(new, &letter, now)
}

/// Its Message-ID, and all its bytes.
pub(super) fn compose(
    settings: &Settings,
    new: &NewMessage,
    to: &Address,
    message: &Message,
    now: Timestamp,
) -> Result<(String, Vec<u8>)> {
    let from = settings.from()?;
    let id = format!("jobaudit.{}.{:016x}@{}", new.week, fastrand::u64(..), from.email.domain());
    let mut mail = MessageBuilder::new()
        .from(mailbox(&from))
        .to(to.to_string())
        .subject(text::printable(&message.subject))
        .date(now)
        .message_id(id.as_str())
        .header("Content-Language", Raw::new(message.language.as_str()))
        // These keep holiday and ticket robots from answering (RFC 3834, and Exchange's own).
        .header("Auto-Submitted", Raw::new("auto-generated"))
        .header("X-Auto-Response-Suppress", Raw::new("OOF, AutoReply"));

    if let Some(reply_to) = &settings.reply_to {
        mail = mail.reply_to(mailbox(reply_to));
    }
    if let Some(list) = settings.unsubscribe.as_ref().filter(|_| new.audience != Audience::Admin) {
        mail = mail.header("List-Unsubscribe", Raw::new(format!("<mailto:{}>", list.email)));
    }
    let raw = mail.text_body(&message.text).html_body(&message.html).write_to_vec()?;
    Ok((format!("<{id}>"), raw))
}

fn mailbox(named: &Named) -> Mailbox<'_> {
    Mailbox::new_address(named.name.as_deref(), named.email.to_string())
}
