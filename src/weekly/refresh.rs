//! Keeps the pages in `report_dir` true after a command has changed the database.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;

use super::pages;
use crate::config::Config;
use crate::model::{Status, Timestamp};
use crate::store::{MessageFilter, MessageRow, Store};

/// What some work may change.
#[derive(Clone, Copy)]
pub enum Reach<'a> {
    /// Only messages. Whose they were shows afterwards.
    Mail,
    /// Messages, and what is on record about this user.
    User(&'a str),
    Everyone,
}

impl<'a> Reach<'a> {
    pub fn of(user: Option<&'a str>) -> Self {
        user.map_or(Self::Everyone, Self::User)
    }
}

/// Does `work`, and writes again the pages that it has outdated, even if it failed half way. The work
/// stands even if they cannot be written.
pub fn after<T>(
    store: &Store,
    config: &Config,
    now: Timestamp,
    reach: Reach,
    work: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let written = config.report_dir.as_deref().filter(|folder| folder.join("index.html").exists());
    let Some(folder) = written else { return work() };

    let before = unsettled(store)?;
    let outcome = work();
    if let Err(error) = rewrite(store, config, folder, now, reach, &before) {
        tracing::warn!("the pages in {} were not refreshed: {error:#}", folder.display());
    }
    outcome
}

fn rewrite(
    store: &Store,
    config: &Config,
    folder: &Path,
    now: Timestamp,
    reach: Reach,
    before: &BTreeSet<MessageState>,
) -> Result<()> {
    let after = unsettled(store)?;
    let changed = before.symmetric_difference(&after);
    let mut users: BTreeSet<_> = changed.flat_map(|message| message.users.clone()).collect();

    match reach {
        // So it is for nearly every hourly `send`.
        Reach::Mail if after == *before => return Ok(()),
        Reach::Mail => pages::write_pages_about(&users, store, config, folder, now)?,
        Reach::User(user) => {
            users.insert(user.to_owned());
            pages::write_pages_about(&users, store, config, folder, now)?;
        }
        Reach::Everyone => {
            pages::write_pages(store, config, &config.templates()?, folder, now)?;
        }
    }
    config.metrics_path().map_or(Ok(()), |path| pages::write_metrics(store, &path, None))
}

/// What the pages show of a message that can change, and whom it is about.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct MessageState {
    id: i64,
    status: Status,
    reply: Option<String>,
    dealt_with: bool,
    users: Vec<String>,
}

/// The messages that may yet be sent, or sent again.
fn unsettled(store: &Store) -> Result<BTreeSet<MessageState>> {
    let mut states = BTreeSet::new();
    for status in [Status::Held, Status::Queued, Status::Failed, Status::Unknown] {
        let filter = MessageFilter { status: Some(status), ..Default::default() };
        for message in store.messages(&filter)? {
            let MessageRow { id, reply, dealt_with, user, other_logins, .. } = message;
            let users = user.into_iter().chain(other_logins).collect();
            states.insert(MessageState { id, status, reply, dealt_with, users });
        }
    }
    Ok(states)
}
