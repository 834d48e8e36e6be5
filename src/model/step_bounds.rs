//! What a workflow tool's setting for one step must keep to, beyond that step's own figures.

use super::{Bytes, Seconds};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StepBounds {
    /// The most that a retry may ask for, as is the next. `None` is no limit.
    pub longest_time_limit: Option<Seconds>,
    pub most_memory: Option<Bytes>,
    pub namesakes: Vec<Namesake>,
}

/// Another step that the setting may reach, and the request that it is to keep. `None` is unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Namesake {
    pub unit: String,
    pub cores: Option<u32>,
    pub memory: Option<Bytes>,
    pub time_limit: Option<Seconds>,
}
