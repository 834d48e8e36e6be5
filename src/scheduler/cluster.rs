//! One cluster, ready to be read.

use super::settings::ClusterSettings;
use super::site::Site;
use crate::model::{Calendar, Job};

pub struct Cluster {
    pub settings: ClusterSettings,
    pub site: Site,
    pub calendar: Calendar,
}

impl Cluster {
    /// A configured cluster has its name. Otherwise the records name it, or else their format does.
    #[inline]
    pub fn name_for<'a>(&'a self, job: &Job<'a>) -> &'a str {
        match (self.settings.name.as_str(), job.cluster) {
            ("", "") => job.request.dialect.name(),
            ("", named) | (named, _) => named,
        }
    }
}
