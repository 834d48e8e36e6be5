//! What an administrator can have jobs added up by.

use std::fmt::Write;

use crate::model::{Calendar, Job, text};

const LONGEST: usize = 256;

/// One of [`Self::BUILT_IN`], or else the name of a site resource.
#[derive(Clone, Debug, Default)]
pub struct Label(pub String);

impl Label {
    pub const BUILT_IN: [&str; 10] =
        ["all", "user", "account", "partition", "qos", "cluster", "state", "day", "week", "month"];

    pub fn is_a_resource(&self) -> bool {
        !Self::BUILT_IN.contains(&self.0.as_str())
    }

    pub fn is_a_time(&self) -> bool {
        matches!(self.0.as_str(), "day" | "week" | "month")
    }

    /// A job's value, which is written to `spare`. It is empty if the job has none.
    pub fn of<'s>(
        &self,
        job: &Job,
        cluster: &str,
        calendar: &Calendar,
        spare: &'s mut String,
    ) -> &'s str {
        spare.clear();
        // Writing to a string cannot fail.
        let _ = match self.0.as_str() {
            "all" => spare.write_str("all"),
            "user" => spare.write_str(job.user),
            "account" => spare.write_str(job.account),
            "partition" => spare.write_str(job.partition),
            "qos" => spare.write_str(job.qos),
            "cluster" => spare.write_str(cluster),
            "state" => spare.write_str(job.state.name()),
            "day" => write!(spare, "{}", calendar.local(job.end).date()),
            "week" => write!(spare, "{}", calendar.week_of(job.end)),
            "month" => write!(spare, "{}", calendar.local(job.end).format("%Y-%m")),
            name => job.resource_value(name).map_or(Ok(()), |value| write!(spare, "{value}")),
        };
        text::prefix(spare, LONGEST)
    }
}
