//! A person's place in the trial of whether mail works.

use super::Week;

/// The lot that fell to someone who was newly flagged, with one finding that they had then.
#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    pub user: String,
    pub cluster: String,
    pub rule: String,
    /// One of the logins that share their address.
    pub person: String,
    pub week: Week,
    /// Their first notice was put off.
    pub waits: bool,
    /// The chance of that.
    pub chance: f64,
    /// For how long, which is also how long those who did not wait are compared.
    pub weeks: u8,
    pub waste: f64,
}

impl Draw {
    /// The last week that those who wait run without having heard from us.
    pub fn last_week(&self) -> Week {
        self.week + i32::from(self.weeks)
    }
}
