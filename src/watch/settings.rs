//! The `[watch]` table.

use serde::Deserialize;

use crate::model::{RunningJob, Seconds};
use crate::tally::JobFilter;

/// `config/config.toml` explains each key.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "Seconds::setting")]
    pub idle_for: Seconds,
    /// In GPU-hours, or core-hours of the same worth.
    pub min_waste: f64,
    pub exclude: JobFilter,
    pub max_sampled: usize,
    #[serde(deserialize_with = "Seconds::setting")]
    pub timeout: Seconds,
    pub command: Vec<String>,
    #[serde(deserialize_with = "Seconds::setting")]
    pub command_after: Seconds,
    pub max_commands: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            idle_for: Seconds::HOUR.times(2.0),
            min_waste: 8.0,
            exclude: JobFilter::default(),
            max_sampled: 2000,
            timeout: Seconds::MINUTE.times(10.0),
            command: Vec::new(),
            command_after: Seconds::HOUR.times(2.0),
            max_commands: 10,
        }
    }
}

impl Settings {
    /// The key at fault, and what is wrong.
    pub fn validate(&self) -> Result<(), (&'static str, &'static str)> {
        if self.idle_for.0 == 0 {
            Err(("idle_for", "`idle_for` must be longer than nothing, such as \"2h\""))
        } else if !(self.min_waste >= 0.0 && self.min_waste.is_finite()) {
            Err(("min_waste", "`min_waste` must be 0 or more"))
        } else if !self.command.is_empty()
            && !self.command[1..].iter().any(|word| word.contains("{id}"))
        {
            Err((
                "command",
                "`command` must be a program and its arguments, one of them with {id}, such as [\"scancel\", \"{id}\"]",
            ))
        } else {
            Ok(())
        }
    }

    /// How far back a monitor is asked: far enough for one idle GPU to reach the floor.
    pub fn look_back(&self) -> Seconds {
        self.idle_for.max(Seconds::HOUR.times(self.min_waste.min(72.0)))
    }

    /// The site's command for one job. No shell reads it, so each word stays one argument.
    pub fn command_for(&self, cluster: &str, job: &RunningJob) -> Vec<String> {
        let filled = |word: &String| {
            word.replace("{id}", &job.id).replace("{cluster}", cluster).replace("{user}", &job.user)
        };
        self.command.iter().map(filled).collect()
    }
}
