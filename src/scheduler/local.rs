//! Finds the scheduler of this host, for use without settings.

use std::env;
use std::path::{Path, PathBuf};

use super::{ClusterSettings, Format};

pub fn find() -> Option<ClusterSettings> {
    let cluster = |format, files, listing_commands| {
        Some(ClusterSettings {
            format: Some(format),
            files,
            listing_commands,
            ..Default::default()
        })
    };
    let path = env::var_os("PATH").unwrap_or_default();
    // Slurm's clients may be installed unused, while a shell that has loaded a cell means it.
    let in_a_cell = env::var_os("SGE_ROOT").is_some_and(|root| Path::new(&root).is_dir())
        && env::var_os("SLURM_CONF").is_none()
        && !Path::new("/etc/slurm/slurm.conf").exists();
    if !in_a_cell && env::split_paths(&path).any(|folder| folder.join("sacct").is_file()) {
        return cluster(Format::Slurm, Vec::new(), &[]);
    }
    if let Some(root) = env::var_os("SGE_ROOT") {
        let cell = env::var_os("SGE_CELL").unwrap_or_else(|| "default".into());
        let logs = Path::new(&root).join(cell).join("common/accounting*");
        let listings: &[&[&str]] = &[&["qhost", "-F"], &["qconf", "-sc"]];
        return cluster(Format::GridEngine, vec![logs], listings);
    }
    let homes = env::var_os("PBS_HOME").map(PathBuf::from).into_iter();
    let homes = homes.chain(["/var/spool/pbs", "/var/spool/torque"].map(PathBuf::from));
    if let Some(logs) = homes.map(|home| home.join("server_priv/accounting")).find(|p| p.is_dir()) {
        return cluster(Format::Pbs, vec![logs], &[&["pbsnodes", "-a"]]);
    }
    let settings = std::fs::read_to_string(Path::new(&env::var_os("LSF_ENVDIR")?).join("lsf.conf"));
    let settings = settings.ok()?;
    let shared = settings.lines().find_map(|line| line.trim().strip_prefix("LSB_SHAREDIR="))?;
    let logs = Path::new(shared.trim_matches('"')).join("**/logdir/lsb.acct*");
    cluster(Format::Lsf, vec![logs], &[&["lshosts", "-w"]])
}

/// The commands that list a cluster's nodes: none, unless it is this host's own and the settings
/// give no sizes.
pub(super) fn listings_for(cluster: &ClusterSettings) -> &'static [&'static [&'static str]] {
    let unsized_log = cluster.nodes.is_empty() && cluster.node.is_empty() && !cluster.is_live();
    let own = unsized_log.then(find).flatten().filter(|found| found.files == cluster.files);
    own.map_or(cluster.listing_commands, |found| found.listing_commands)
}

/// Gives a cluster the name that Slurm has for it, or else that of its format.
pub fn named(cluster: ClusterSettings) -> ClusterSettings {
    let from_slurm =
        cluster.asks_slurm().then(|| super::slurm::live::cluster_name(&cluster)).flatten();
    let name = from_slurm.or(cluster.format.map(|format| format.to_string())).unwrap_or_default();
    ClusterSettings { name, ..cluster }
}
