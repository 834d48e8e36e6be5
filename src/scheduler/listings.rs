//! Gathers what is known of a site, from its scheduler, saved listings and the settings.

use std::process::Command;

use anyhow::{Context, Result, bail};

use super::all::ALL;
use super::local;
use super::settings::ClusterSettings;
use super::site::Site;
use crate::input::{command, read_text};
use crate::model::{Inventory, Limits, NodeSize, Note, Seconds, hostlist};

const LONGEST_WAIT: Seconds = Seconds(120);

impl Site {
    /// Later sources win: the scheduler, then saved listings, then the settings.
    pub(super) fn load(settings: &ClusterSettings) -> Result<Self> {
        let mut site = Self { gpu_resource: settings.gpu_resource.clone(), ..Self::default() };

        for mut command in listing_commands(settings) {
            let listing = command::output(&mut command, settings.time_limit().min(LONGEST_WAIT));
            if let Err(error) = listing.and_then(|text| site.add_listing(&text)) {
                site.notes.push(Note::ListingFailed(format!("{error:#}")));
            }
        }

        for path in settings.nodes.iter().chain(&settings.complexes) {
            let text = read_text(path)?;
            site.add_listing(&text).with_context(|| format!("cannot read {}", path.display()))?;
        }

        site.inventory.absorb(described_in(settings)?);
        Ok(site)
    }

    /// Takes in any listing that a scheduler prints, told apart by content.
    pub fn add_listing(&mut self, text: &str) -> Result<()> {
        if !ALL.iter().any(|scheduler| scheduler.read_listing(text, self)) {
            bail!(
                "it is not a listing of nodes with their cores. Save the output of one of: \
                 `scontrol -o show nodes`, `sinfo -N -o '%N|%P|%c|%z|%m|%G'`, `pbsnodes -a`, \
                 `qhost -F`, `qconf -se HOST`, `qconf -sc`, `qconf -sp PE`, `lshosts -w`"
            );
        }
        Ok(())
    }
}

fn listing_commands(settings: &ClusterSettings) -> Vec<Command> {
    let mut commands = settings.live().map_or(Vec::new(), |live| live.listing_commands(settings));
    for words in local::listings_for(settings) {
        if let [program, arguments @ ..] = words {
            let mut command = Command::new(program);
            command.args(arguments);
            commands.push(command);
        }
    }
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
