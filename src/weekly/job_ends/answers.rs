//! Where a report at a job's end gets the answer for its script.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::records::Records;
use crate::config::Config;
use crate::model::Script;
use crate::report::published::{Own, STALE_AFTER, still_holds};
use crate::report::reading::asking::Asking;
use crate::store::Marks;

/// Where nothing is published each costs a dozen queries, so in one pass the others go without.
const MOST_PEOPLE: usize = 3;

/// Those of one cluster.
pub struct Answers<'a> {
    asking: Asking<'a>,
    published: BTreeMap<String, Own>,
    /// When a run last needed more than a published answer gives.
    outgrown: Marks,
    worked_out: RefCell<BTreeMap<String, Vec<Script>>>,
}

fn key<'s>(user: &'s str, script: &'s Script) -> [&'s str; 3] {
    [user, &script.cluster, &script.id.stem]
}

impl<'a> Answers<'a> {
    /// Remembers, until the next publishing, each answer that one of these runs has outgrown.
    pub fn new(asking: Asking<'a>, records: &Records, config: &Config) -> Self {
        let (cluster, now) = (&asking.cluster.settings.name, asking.now);
        let mut outgrown = Marks::open(&config.state_dir, "outgrown", STALE_AFTER, now);
        let mut published = BTreeMap::new();
        for (user, runs) in records.by_user() {
            let own = Own::read(config.publish_dir.as_deref(), user);
            let Some(own) = own.filter(|it| it.recent_date(cluster, now).is_some()) else {
                continue;
            };
            let too_small = own.scripts().iter().filter(|it| !still_holds(it, runs.clone()));
            too_small.for_each(|script| outgrown.set(key(user, script)));
            published.insert(user.to_owned(), own);
        }
        Self { asking, published, outgrown, worked_out: RefCell::default() }
    }

    /// None where they cannot be had.
    pub fn answers_of(&self, user: &str) -> Vec<Script> {
        let (cluster, now) = (&self.asking.cluster.settings.name, self.asking.now);
        if let Some(own) = self.published.get(user) {
            let date = own.recent_date(cluster, now);
            let stands = |script: &&Script| self.outgrown.when(key(user, script)) < date;
            return own.scripts().iter().filter(stands).cloned().collect();
        }
        let mut known = self.worked_out.borrow_mut();
        if !known.contains_key(user) && known.len() < MOST_PEOPLE {
            let scripts = self.asking.scripts(user, now);
            let scripts = scripts.inspect_err(|error| tracing::warn!("{error:#}"));
            known.insert(user.to_owned(), scripts.unwrap_or_default());
        }
        known.get(user).cloned().unwrap_or_default()
    }
}
