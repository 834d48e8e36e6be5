//! What a site's listings and settings say of its nodes, partitions and resources.

use std::process::Command;

use anyhow::{Context, Result, bail};

use super::gridengine::{self, Complexes};
use super::{ClusterSettings, lsf, pbs, slurm};
use crate::input::{command, read_text};
use crate::model::{Inventory, NodeSize, Seconds, hostlist};

#[derive(Default)]
pub struct Site {
    pub inventory: Inventory,
    pub(super) complexes: Complexes,
    /// The site's word for a GPU in Grid Engine's and PBS's listings, if it is not the usual one.
    gpu_resource: Option<String>,
    /// Listings that could not be had.
    pub warnings: Vec<String>,
}

impl Site {
    /// Later sources win: the scheduler, then saved listings, then the settings.
    pub(super) fn load(settings: &ClusterSettings) -> Result<Self> {
        let mut site = Self { gpu_resource: settings.gpu_resource.clone(), ..Self::default() };
        let mut commands: Vec<Command> = Vec::new();
        if settings.is_live() {
            commands = slurm::live::listing_commands(settings);
        }
        for words in super::local::listings_for(settings) {
            let mut command = Command::new(words[0]);
            command.args(&words[1..]);
            commands.push(command);
        }
        for mut command in commands {
            let listing = command::output(&mut command, settings.time_limit().min(Seconds(120)));
            if let Err(error) = listing.and_then(|text| site.add_listing(&text)) {
                let warning = format!("a listing could not be had: {error:#}");
                if !site.warnings.contains(&warning) {
                    site.warnings.push(warning);
                }
            }
        }
        for path in settings.nodes.iter().chain(&settings.complexes) {
            site.add_listing(&read_text(path)?)
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        for node in &settings.node {
            let size = NodeSize {
                cpus: node.cores,
                threads_per_core: node.threads_per_core,
                memory: node.memory,
                gpus: node.gpus,
                gpu_type: node.gpu_type.clone(),
            };
            hostlist::each(&node.names, |host| site.inventory.add(host, size.clone()))?;
        }
        let partitions = &mut site.inventory.partitions;
        for name in &settings.whole_node_partitions {
            partitions.entry(name.clone()).or_default().whole_nodes = true;
        }
        for (name, limit) in &settings.default_time_limits {
            partitions.entry(name.clone()).or_default().default_time_limit = Some(limit.0);
        }
        Ok(site)
    }

    /// Takes in any listing that a scheduler prints, told apart by content.
    pub(super) fn add_listing(&mut self, text: &str) -> Result<()> {
        let gpu = self.gpu_resource.as_deref();
        let readers: [&dyn Fn(&mut Inventory); 5] = [
            &|found| slurm::nodes::read_scontrol(text, found),
            &|found| pbs::nodes::read(text, gpu, found),
            &|found| gridengine::nodes::read(text, gpu, found),
            &|found| lsf::nodes::read(text, found),
            &|found| slurm::nodes::read_sinfo(text, found),
        ];
        let has_complexes = self.complexes.read(text);
        for read in readers {
            let mut found = Inventory::default();
            read(&mut found);
            if found.node_count() > 0 || !found.partitions.is_empty() {
                self.inventory.absorb(found);
                return Ok(());
            }
        }
        if !has_complexes {
            bail!(
                "it is not a listing of nodes with their cores. Save the output of one of: \
                 `scontrol -o show nodes`, `sinfo -N -o '%N|%P|%c|%z|%m|%G'`, `pbsnodes -a`, \
                 `qhost -F`, `qconf -se HOST`, `qconf -sc`, `qconf -sp PE`, `lshosts -w`"
            );
        }
        Ok(())
    }
}
