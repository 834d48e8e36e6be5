//! Which of a week's runs an administrator has excused.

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
    pub fn covers(&self, group: &Group, rule: &str) -> bool {
        let places = self.scheme.scopes_among(&group.key.filters);
        let mut matching = places.filter_map(|place| self.exemptions.get(place));
        matching.any(|exemption| exemption.holds_in(self.week, self.cluster, rule))
    }
}
