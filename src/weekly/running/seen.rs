//! One cluster, as it is now.

use crate::model::RunningJob;
use crate::scheduler::{ClusterSettings, Queue};
use crate::watch::Judged;

pub struct Seen {
    pub settings: ClusterSettings,
    pub queue: &'static dyn Queue,
    pub running: Vec<RunningJob>,
    pub judged: Judged,
}
