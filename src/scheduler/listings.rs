//! Gathers what is known of a site, from its scheduler, saved listings and the settings.

use std::collections::BTreeSet;
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::all::ALL;
use super::cluster::Cluster;
use super::local;
use super::settings::ClusterSettings;
use super::site::Site;
use crate::input::{command, read_text};
use crate::model::{Inventory, Limits, NodeSize, Note, Seconds, hostlist};

const LONGEST_WAIT: Seconds = Seconds(120);

impl Site {
    /// Later sources win: the scheduler, then saved listings, then the settings.
    pub(super) fn load(settings: &ClusterSettings) -> Result<Self> {
        let mut site = Self::of(settings);
        site.ask(listing_commands(settings), settings);
        for path in settings.nodes.iter().chain(&settings.complexes) {
            let text = read_text(path)?;
            site.add_listing(&text).with_context(|| format!("cannot read {}", path.display()))?;
        }

        site.inventory.absorb(described_in(settings)?);
        Ok(site)
    }

    pub(super) fn of(settings: &ClusterSettings) -> Self {
        let (gpu_resource, cluster_name) =
            (settings.gpu_resource.clone(), settings.own_name().into());
        Self { gpu_resource, cluster_name, ..Self::default() }
    }

    /// A command that fails leaves a note. One that prints nothing has nothing to list.
    fn ask(&mut self, commands: Vec<Command>, settings: &ClusterSettings) {
        for mut command in commands {
            let outcome =
                match command::output(&mut command, settings.time_limit().min(LONGEST_WAIT)) {
                    Ok(text) if text.trim().is_empty() => Ok(()),
                    Ok(text) => self.add_listing(&text),
                    Err(error) => Err(error),
                };
            if let Err(error) = outcome {
                self.notes.push(Note::ListingFailed(format!("{error:#}")));
            }
        }
    }

    /// Takes in any listing that a scheduler prints, told apart by content.
    pub fn add_listing(&mut self, text: &str) -> Result<()> {
        for scheduler in ALL {
            if scheduler.read_listing(text, self)? {
                return Ok(());
            }
        }
        bail!(
            "it is not a listing of nodes with their cores, or of limits. Save the output of one of: \
             `scontrol -o show nodes`, `show partitions` or `show config`; `sinfo -N -o '%N|%P|%c|%z|%m|%G'`; \
             `sacctmgr -P show qos` or `show assoc`; `pbsnodes -a`; `qstat -Qf` or `-Bf`; `qhost -F`; \
             `qconf -se HOST`, `-sc`, `-sq QUEUE` or `-sp PE`; `lshosts -w`; `bqueues -l`"
        );
    }
}

impl Cluster {
    /// All that is listed of it, with the limits on one user or on all. Only advice needs those,
    /// and a large site has many, so a live scheduler is not asked for them sooner.
    pub fn with_policies(&self, user: Option<&str>, notes: &mut BTreeSet<Note>) -> Inventory {
        let mut asked = Site::of(&self.settings);
        if let Some(live) = self.settings.live()
            && self.site.inventory.policies.may_bind()
            && (user.is_none() || self.site.has_policies_of.as_deref() != user)
        {
            asked.ask(live.policy_commands(&self.settings, user), &self.settings);
        }
        notes.extend(asked.notes);
        asked.inventory.absorb(self.site.inventory.clone());
        asked.inventory
    }
}

fn listing_commands(settings: &ClusterSettings) -> Vec<Command> {
    let mut commands = settings.live().map_or(Vec::new(), |live| live.listing_commands(settings));
    commands.extend(local::listing_commands(settings));
    commands
}

fn described_in(settings: &ClusterSettings) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    for node in &settings.node {
        let size = NodeSize {
            cpus: node.cores,
            threads_per_core: node.threads_per_core,
            memory: node.memory,
            gpus: node.gpus,
            gpu_type: node.gpu_type.clone(),
            ..NodeSize::default()
        };
        hostlist::each(&node.names, |host| inventory.add(host, size.clone()))?;
    }

    for own in &settings.limits {
        inventory.add_limits(own.partition.as_deref(), own.limits());
    }
    for name in &settings.whole_node_partitions {
        inventory.add_limits(Some(name), Limits { whole_nodes: true, ..Limits::default() });
    }
    for (name, limit) in &settings.default_time_limits {
        let limits = Limits { default_time_limit: Some(limit.0), ..Limits::default() };
        inventory.add_limits(Some(name), limits);
    }
    Ok(inventory)
}
