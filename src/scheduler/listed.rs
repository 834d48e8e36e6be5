//! What a live scheduler lists of its cluster, in the form in which it is published.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::cluster::Cluster;
use super::settings::ClusterSettings;
use super::site::Site;
use crate::model::{Association, Calendar, Inventory, Limits, NodeSize, Peaks, Policies};

#[derive(Serialize, Deserialize)]
pub struct Listed {
    version: Option<String>,
    /// Each size, with the names of the nodes that have it.
    nodes: Vec<(NodeSize, Vec<String>)>,
    partitions: Vec<(String, Limits)>,
    everywhere: Limits,
    policies: Policies,
    qos_names: BTreeMap<String, String>,
    peaks: Peaks,
    /// Whose associations have been added.
    #[serde(skip)]
    user: Option<String>,
}

impl Listed {
    pub fn naming_nobody(settings: &ClusterSettings, inventory: &Inventory) -> Self {
        Self {
            version: settings.slurm_version.clone(),
            nodes: inventory.nodes_by_size(),
            partitions: inventory.partitions.clone().into_iter().collect(),
            everywhere: inventory.everywhere,
            policies: Policies { associations: Default::default(), ..inventory.policies.clone() },
            qos_names: settings.live().map(|live| live.qos_names(settings)).unwrap_or_default(),
            peaks: inventory.peaks,
            user: None,
        }
    }

    pub fn add_associations(&mut self, user: &str, associations: &[(Association, Limits)]) {
        self.policies.associations.extend(associations.iter().cloned());
        self.user = Some(user.to_owned());
    }
}

impl Cluster {
    /// Its scheduler is asked nothing.
    pub fn as_listed(mut settings: ClusterSettings, calendar: &Calendar, listed: Listed) -> Self {
        settings.slurm_version = settings.slurm_version.or(listed.version);
        let (has_policies_of, qos_names) = (listed.user, listed.qos_names);
        let mut site = Site { has_policies_of, qos_names, ..Site::of(&settings) };

        let inventory = &mut site.inventory;
        for (size, names) in listed.nodes {
            names.iter().for_each(|name| inventory.add(name, size.clone()));
        }
        inventory.partitions.extend(listed.partitions);
        (inventory.everywhere, inventory.peaks) = (listed.everywhere, listed.peaks);
        inventory.policies = listed.policies;
        Self::new(settings, site, calendar)
    }
}
