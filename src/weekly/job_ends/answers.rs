//! Where a report at a job's end gets the answer for its script.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::model::Script;
use crate::report::reading::inspect::Asking;

/// Each costs a dozen queries, so in one pass the others go without.
const MOST_PEOPLE: usize = 3;

/// Those of one cluster.
pub struct Answers<'a> {
    asking: Asking<'a>,
    known: RefCell<BTreeMap<String, Vec<Script>>>,
}

impl<'a> Answers<'a> {
    pub fn new(asking: Asking<'a>) -> Self {
        Self { asking, known: RefCell::default() }
    }

    /// None where they cannot be had.
    pub fn answers_of(&self, user: &str) -> Vec<Script> {
        let mut known = self.known.borrow_mut();
        if !known.contains_key(user) && known.len() < MOST_PEOPLE {
            let scripts = self.asking.scripts(user, self.asking.now);
            let scripts = scripts.inspect_err(|error| tracing::warn!("{error:#}"));
            known.insert(user.to_owned(), scripts.unwrap_or_default());
        }
        known.get(user).cloned().unwrap_or_default()
    }
}
