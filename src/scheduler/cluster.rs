//! One cluster, ready to be read.

use std::sync::{Arc, Mutex};

use super::settings::ClusterSettings;
use super::site::Site;
use crate::model::{Calendar, Job};

pub struct Cluster {
    pub settings: ClusterSettings,
    pub site: Site,
    pub calendar: Calendar,
    /// A live scheduler's last answer about a few runs, with the question.
    pub(super) last_reply: Mutex<Option<(String, Arc<[u8]>)>>,
}

impl Cluster {
    pub fn new(settings: ClusterSettings, site: Site, calendar: &Calendar) -> Self {
        Self { settings, site, calendar: calendar.clone(), last_reply: Mutex::default() }
    }
    /// A configured cluster has its name. Otherwise the records name it, or else their format does.
    #[inline]
    pub fn name_for<'a>(&'a self, job: &Job<'a>) -> &'a str {
        match (self.settings.name.as_str(), job.cluster) {
            ("", "") => job.request.dialect.name(),
            ("", named) | (named, _) => named,
        }
    }
}
