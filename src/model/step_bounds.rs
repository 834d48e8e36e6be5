//! What a workflow tool's setting for one step must keep to, beyond that step's own figures.

use serde::{Deserialize, Serialize};

use super::{Bytes, Seconds};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepBounds {
    /// The most that a retry may ask for, as is the next. `None` is no limit.
    pub longest_time_limit: Option<Seconds>,
    pub most_memory: Option<Bytes>,
    pub namesakes: Vec<Namesake>,
}

/// Another step that the setting may reach, and the request that it is to keep. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Namesake {
    pub unit: String,
    pub cores: Option<u32>,
    pub memory: Option<Bytes>,
    pub time_limit: Option<Seconds>,
}
