//! Finds the scheduler of this host, for use without settings.

use std::process::Command;

use anyhow::{Context, Result};

use super::all::{ALL, of_format};
use super::own_settings::OwnSettings;
use super::running::Queue;
use super::settings::{ClusterSettings, Format};

/// One that can be asked comes first, since a log's folder may be left over from an earlier one.
pub fn find() -> Option<ClusterSettings> {
    let found = ALL.iter().filter_map(|scheduler| scheduler.on_this_host());
    found.min_by_key(|cluster| (!cluster.loaded_by_shell, !cluster.is_live()))
}

/// The commands that list a cluster's nodes: none, unless it is this host's own and the settings
/// give no sizes.
pub(super) fn listing_commands(cluster: &ClusterSettings) -> Vec<Command> {
    let needs_them = !cluster.has_node_sizes() && !cluster.is_live();
    let found = needs_them.then(find).flatten().filter(|found| found.files == cluster.files);
    let own = found.as_ref().unwrap_or(cluster);
    let command = |words: &&[&str]| {
        let (program, arguments) = words.split_first()?;
        let mut command = of_format(own.format?)?.program(program);
        command.args(arguments);
        Some(command)
    };
    own.listing_commands.iter().filter_map(command).collect()
}

impl ClusterSettings {
    /// The scheduler of its running jobs. Where its files alone say which, that of this host.
    fn running_under(&self) -> Option<Format> {
        let asked = self.can_be_asked().then_some(Format::Slurm);
        self.format.or(asked).or_else(|| find()?.format)
    }

    pub fn own_settings(&self) -> OwnSettings {
        let scheduler = self.running_under().and_then(of_format);
        scheduler.map(|it| it.own_settings(self)).unwrap_or_default()
    }

    pub fn queue(&self) -> Result<&'static dyn Queue> {
        let queue =
            self.running_under().and_then(of_format).and_then(|scheduler| scheduler.queue());
        queue.context("it is not known which scheduler to ask; set `format` under [[cluster]]")
    }

    pub fn has_the_same_queue_as(&self, other: &Self) -> bool {
        self.running_under() == other.running_under()
            && (&self.slurm_cluster, &self.slurm_bin) == (&other.slurm_cluster, &other.slurm_bin)
    }
}
