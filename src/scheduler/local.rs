//! Finds the scheduler of this host, for use without settings.

use super::all::ALL;
use super::settings::ClusterSettings;

/// One that can be asked comes first, since a log's folder may be left over from an earlier one.
pub fn find() -> Option<ClusterSettings> {
    let found = ALL.iter().filter_map(|scheduler| scheduler.on_this_host());
    found.min_by_key(|cluster| (!cluster.loaded_by_shell, !cluster.is_live()))
}

/// The commands that list a cluster's nodes: none, unless it is this host's own and the settings
/// give no sizes.
pub(super) fn listings_for(cluster: &ClusterSettings) -> &'static [&'static [&'static str]] {
    let needs_them = !cluster.has_node_sizes() && !cluster.is_live();
    let own = needs_them.then(find).flatten().filter(|found| found.files == cluster.files);
    own.map_or(cluster.listing_commands, |found| found.listing_commands)
}

/// Gives a cluster the name that its scheduler has for it, or else that of its format.
pub fn named(cluster: ClusterSettings) -> ClusterSettings {
    let own_name = cluster.live().and_then(|live| live.cluster_name(&cluster));
    let name = own_name.or(cluster.format.map(|format| format.to_string())).unwrap_or_default();
    ClusterSettings { name, ..cluster }
}
