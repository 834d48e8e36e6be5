//! Where a report at a job's end gets the answer for its script.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;

use crate::model::Script;
use crate::report::published::Own;
use crate::report::reading::asking::Asking;

/// Where nothing is published each costs a dozen queries, so in one pass the others go without.
const MOST_PEOPLE: usize = 3;

/// Those of one cluster.
pub struct Answers<'a> {
    asking: Asking<'a>,
    publish_dir: Option<&'a Path>,
    known: RefCell<BTreeMap<String, Vec<Script>>>,
}

impl<'a> Answers<'a> {
    pub fn new(asking: Asking<'a>, publish_dir: Option<&'a Path>) -> Self {
        Self { asking, publish_dir, known: RefCell::default() }
    }

    /// None where they cannot be had.
    pub fn answers_of(&self, user: &str) -> Vec<Script> {
        if let Some(published) = Own::read(self.publish_dir, user) {
            return published.scripts().to_vec();
        }
        let mut known = self.known.borrow_mut();
        if !known.contains_key(user) && known.len() < MOST_PEOPLE {
            let scripts = self.asking.scripts(user, self.asking.now);
            let scripts = scripts.inspect_err(|error| tracing::warn!("{error:#}"));
            known.insert(user.to_owned(), scripts.unwrap_or_default());
        }
        known.get(user).cloned().unwrap_or_default()
    }
}
