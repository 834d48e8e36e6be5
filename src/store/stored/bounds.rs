//! Part of a finding's advice, and of a setback.

use serde::{Deserialize, Serialize};

use crate::model::{self, Bytes, Seconds};

/// What a workflow tool's setting must keep to.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bounds {
    longest_time_limit_s: Option<Seconds>,
    most_mem_bytes: Option<Bytes>,
    namesakes: Vec<Namesake>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Namesake {
    unit: String,
    cores: Option<u32>,
    mem_bytes: Option<Bytes>,
    time_limit_s: Option<Seconds>,
}

impl Bounds {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Earlier releases stored one namesake, by its name alone.
    pub fn read(self, named: Option<String>) -> model::StepBounds {
        let namesake = |stored: Namesake| model::Namesake {
            unit: stored.unit,
            cores: stored.cores,
            memory: stored.mem_bytes,
            time_limit: stored.time_limit_s,
        };
        let named = named.map(|unit| model::Namesake { unit, ..Default::default() });
        model::StepBounds {
            longest_time_limit: self.longest_time_limit_s,
            most_memory: self.most_mem_bytes,
            namesakes: self.namesakes.into_iter().map(namesake).chain(named).collect(),
        }
    }
}

impl From<&model::StepBounds> for Bounds {
    fn from(bounds: &model::StepBounds) -> Self {
        let namesake = |other: &model::Namesake| Namesake {
            unit: other.unit.clone(),
            cores: other.cores,
            mem_bytes: other.memory,
            time_limit_s: other.time_limit,
        };
        Self {
            longest_time_limit_s: bounds.longest_time_limit,
            most_mem_bytes: bounds.most_memory,
            namesakes: bounds.namesakes.iter().map(namesake).collect(),
        }
    }
}
