//! What a standing answer is for.

use serde::{Deserialize, Serialize};

use super::{Request, Size};

/// One person's script on one cluster, with one of its requests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ScriptId {
    pub stem: String,
    pub partition: String,
    /// With no time limit, as one answer covers them all.
    pub size: Size,
    pub gpu_model: String,
    pub ranks: Option<u32>,
}

impl ScriptId {
    pub fn new(stem: &str, partition: &str, request: &Request) -> Self {
        Self {
            stem: stem.to_owned(),
            partition: partition.to_owned(),
            size: request.size().amounts(),
            gpu_model: request.gpu_model.to_string(),
            ranks: request.ranks,
        }
    }

    /// Whether they differ at most in their ranks, which a run that failed may never have started.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.stem, &self.partition, self.size, &self.gpu_model)
            == (&other.stem, &other.partition, other.size, &other.gpu_model)
    }
}
