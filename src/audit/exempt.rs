//! Which of a week's runs are excused.

use crate::model::{Exemption, Week};
use crate::tally::{Group, Scheme};

#[derive(Clone, Copy)]
pub struct Exempt<'a> {
    /// In the order of the scheme's scopes.
    pub exemptions: &'a [Exemption],
    pub scheme: &'a Scheme,
    pub cluster: &'a str,
    pub week: Week,
}

impl Exempt<'_> {
    pub fn was_cancelled_when_warned(&self, group: &Group) -> bool {
        self.scheme.scopes_among(&group.key.filters).any(|place| place == self.exemptions.len())
    }

    pub fn covers(&self, group: &Group, rule: &str) -> bool {
        // Whoever cancelled a job when warned has done what we asked.
        self.scheme.scopes_among(&group.key.filters).any(|place| {
            self.exemptions.get(place).is_none_or(|one| one.holds_in(self.week, self.cluster, rule))
        })
    }
}
