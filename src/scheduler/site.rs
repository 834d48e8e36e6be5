//! What a site's listings and settings say of its nodes, partitions and resources.

use std::collections::BTreeMap;

use super::settings::Scope;
use crate::model::{Bytes, Inventory, Note, Observed};

/// A resource that the site has defined.
#[derive(Debug)]
pub struct Consumable {
    pub is_size: bool,
    /// `None` if it reserves nothing.
    pub scope: Option<Scope>,
    /// What a job holds without asking. No record shows it.
    pub default: Option<Bytes>,
}

#[derive(Default)]
pub struct Site {
    pub inventory: Inventory,
    pub(super) consumables: BTreeMap<String, Consumable>,
    /// For each parallel environment, whether accounting sees all of a job: it stays on one host,
    /// or its tasks are started through the scheduler.
    pub(super) fully_measured: BTreeMap<String, bool>,
    /// The site's word for a GPU, if it is not the usual one.
    pub(super) gpu_resource: Option<String>,
    /// What its scheduler calls it, to find its rows in a listing of several clusters.
    pub(super) cluster_name: String,
    /// Its scheduler's, if a listing gives that.
    pub(super) version: Option<String>,
    /// By their numbers, from what is published.
    pub(super) qos_names: BTreeMap<String, String>,
    /// The user whose limits it has already, from what is published.
    pub(super) has_policies_of: Option<String>,
    /// What everyone's jobs show, for someone who can see only their own.
    pub seen_by_everyone: Option<Observed>,
    /// Listings that could not be had.
    pub notes: Vec<Note>,
}

impl Site {
    /// Takes in whatever `read` finds, and returns whether there was anything.
    pub(super) fn add_found(&mut self, read: impl FnOnce(Option<&str>, &mut Inventory)) -> bool {
        let mut found = Inventory::default();
        read(self.gpu_resource.as_deref(), &mut found);
        let any = !found.is_empty();
        self.inventory.absorb(found);
        any
    }
}
