//! Slurm's own programs, as a cluster's settings have them run.

use std::process::Command;

use crate::input::command;
use crate::model::Seconds;
use crate::scheduler::settings::ClusterSettings;

/// For a question that needs no records.
pub const QUICK: Seconds = Seconds(10);

pub fn slurm(program: &str, settings: &ClusterSettings) -> Command {
    let mut command = Command::new(settings.slurm_bin.clone().unwrap_or_default().join(program));
    command.env("SLURM_TIME_FORMAT", "%s");
    if let Some(cluster) = settings
        .slurm_cluster
        .as_ref()
        .filter(|_| matches!(program, "sacct" | "scontrol" | "squeue"))
    {
        command.args(["-M", cluster]);
    }
    command
}

/// One line of `scontrol show config`, or of the same from `sacctmgr`.
pub fn setting(program: &str, name: &str, settings: &ClusterSettings) -> Option<String> {
    let printed = command::output(slurm(program, settings).args(["show", "config"]), QUICK).ok()?;
    let mut lines = printed.lines().filter_map(|line| line.split_once('='));
    lines.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim().to_owned())
}

/// That of this host, whichever the settings name.
pub fn local_cluster_name(settings: &ClusterSettings) -> Option<String> {
    setting("scontrol", "ClusterName", &ClusterSettings { slurm_cluster: None, ..settings.clone() })
}
