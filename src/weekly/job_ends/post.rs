//! Queues one mail about jobs for each of the recipients that their owner named.

use std::collections::BTreeSet;

use anyhow::Result;
use lettre::Address;

use crate::config::Config;
use crate::followup::Delivery;
use crate::mail::{self, Directory};
use crate::model::{Audience, Kind, Timestamp};
use crate::report::book::Templates;
use crate::report::mail::Reader;
use crate::report::mail::job_end::{News, job_end};
use crate::store::spool::{Spooled, once_key};
use crate::store::{NewMessage, Store};

const MOST_RECIPIENTS: usize = 10;

pub struct Post<'a> {
    pub config: &'a Config,
    pub store: &'a Store,
    pub templates: Templates,
    pub directory: Directory<'a>,
    pub now: Timestamp,
}

impl Post<'_> {
    /// Those of a comma list that can be used, and why each of the others cannot.
    pub fn addresses(&self, list: &str) -> (Vec<Address>, Vec<String>) {
        let (mut found, mut faults, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
        let named = list.split(',').map(str::trim).filter(|name| !name.is_empty());
        for name in named.take(MOST_RECIPIENTS) {
            match if name.contains('@') { mail::address(name) } else { self.directory.find(name) } {
                Ok(to) if seen.insert(to.to_string().to_lowercase()) => found.push(to),
                Ok(_) => {}
                Err(fault) => faults.push(fault),
            }
        }
        (found, faults)
    }

    /// For all of the addresses or for none. It is no contact, so it is never held for review.
    pub fn queue(&self, files: &[&Spooled], news: &News, addresses: &[Address]) -> Result<()> {
        let Self { config, store, templates, directory, now } = self;
        let user = files.first().and_then(|file| file.notice.user.as_deref());
        let real_name = user.and_then(|user| directory.real_name(user));
        let reader = Reader { user: user.unwrap_or_default(), real_name: real_name.as_deref() };
        let wording = config.wording(templates).for_a_reader(directory.language(reader.user));
        let delivery = config.mail.delivery();
        let redirect = config.mail.redirect_to.as_ref().filter(|_| delivery == Delivery::Rehearsal);

        store.atomically(|| {
            for to in addresses {
                let whom = redirect.map(|_| to.as_ref());
                let mail = job_end(reader, news, &wording).rehearsed_for(whom);
                let mut message = templates.message(mail)?;
                let (audience, goes_to) = match redirect {
                    Some(redirect) => {
                        message.subject = format!("[rehearsal for {to}] {}", message.subject);
                        (Audience::Rehearsal, &redirect.email)
                    }
                    None => (Audience::Requested, to),
                };

                let key = once_key(files, to.as_ref());
                let new = NewMessage::new(audience, Kind::JobEnd, config.calendar.week_of(*now));
                let new = NewMessage { user, once_key: Some(&key), ..new };
                let id = mail::queue(store, &config.mail, &new, goes_to, &message, *now)?;
                if let (Some(id), Delivery::Preview) = (id, delivery) {
                    mail::preview(store, &config.state_dir, id, *now)?;
                }
            }
            Ok(())
        })
    }
}
