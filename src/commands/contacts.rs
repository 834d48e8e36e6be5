//! `contacts`: the messages on record.

use std::io::Write;

use anyhow::{Context as _, Result, bail};

use super::ending::check_rule;
use super::{Context, Ending};
use crate::render::{Form, Screen};
use crate::store::MessageFilter;
use crate::store::MessageRow;
use crate::view::contact::{Contact, WithAdvice};
use crate::view::terminal;

pub enum Wanted<'a> {
    List(Form),
    /// One message, by its number or its Message-ID.
    Text(&'a str),
    /// The same, byte for byte.
    Raw(&'a str),
}

pub fn run(
    filter: &MessageFilter,
    wanted: Wanted,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    check_rule(filter.rule)?;
    let store = context.store()?;

    let find = |key: &str| {
        let missing = || format!("there is no message {key}; `jobaudit contacts` lists their IDs");
        let message = store.message(key)?.with_context(missing)?;
        let removed = "its text was removed, because it named someone who has been forgotten";
        let body = store.body(message.id)?.context(removed)?;
        anyhow::Ok((message, body))
    };

    match wanted {
        Wanted::List(Form::People) => {
            screen.show(terminal::contacts::list(&store.messages(filter)?))?
        }
        Wanted::List(Form::Json) => {
            let with_advice = |message: &MessageRow| {
                Ok(WithAdvice { contact: message.into(), advice: store.given_in(message.id)? })
            };
            screen.rows(
                Form::Json,
                store.messages(filter)?.iter().map(with_advice).collect::<Result<Vec<_>>>()?,
            )?
        }
        Wanted::List(form) => {
            screen.rows(form, store.messages(filter)?.iter().map(Contact::from))?
        }
        Wanted::Text(key) => {
            let (message, (text, _)) = find(key)?;
            screen.show(terminal::contacts::one(&message, &text, &context.config.calendar))?;
        }
        Wanted::Raw(key) => {
            let (_, (_, raw)) = find(key)?;
            if raw.is_empty() {
                bail!(
                    "it named someone who has been forgotten, so only the rest of its text is kept"
                );
            }
            screen.write_all(&raw)?;
        }
    }
    Ok(Ending::Done)
}
