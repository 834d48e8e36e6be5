//! Slurm's own programs, as a cluster's settings have them run.

use std::process::Command;

use nix::unistd::{Uid, User};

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

/// What `scontrol show config` prints, or the same from `sacctmgr`.
pub fn shown_config(program: &str, settings: &ClusterSettings) -> Option<String> {
    command::output(slurm(program, settings).args(["show", "config"]), QUICK).ok()
}

/// One value in that.
pub fn find<'t>(shown: &'t str, name: &str) -> Option<&'t str> {
    let mut lines = shown.lines().filter_map(|line| line.split_once('='));
    lines.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}

fn setting(program: &str, name: &str, settings: &ClusterSettings) -> Option<String> {
    find(&shown_config(program, settings)?, name).map(str::to_owned)
}

/// Why this user sees only their own jobs, if the settings that any of these programs shows say so.
pub fn hides_jobs(programs: &[&str], settings: &ClusterSettings) -> Option<String> {
    let me = User::from_uid(Uid::effective()).ok()?.filter(|me| !me.uid.is_root())?;
    let is_private = |program: &&str| {
        setting(program, "PrivateData", settings).is_some_and(|list| list.contains("jobs"))
    };
    if !programs.iter().any(is_private) {
        return None;
    }
    let own_user = setting("scontrol", "SlurmUser", settings).unwrap_or_default();
    if own_user.split('(').next() == Some(&me.name) {
        return None;
    }

    let mut level = slurm("sacctmgr", settings);
    level.args(["-nP", "show", "user", &format!("name={}", me.name), "format=adminlevel"]);
    // With no database to ask, nobody is an operator.
    let level = command::output(&mut level, QUICK).unwrap_or_default();
    matches!(level.trim(), "" | "None").then(|| format!(
        "Slurm has PrivateData=jobs, so {0} sees only their own jobs. Make that user an operator: \
         sacctmgr modify user name={0} set AdminLevel=Operator",
        me.name
    ))
}

/// That of this host, whichever the settings name.
pub fn local_cluster_name(settings: &ClusterSettings) -> Option<String> {
    setting("scontrol", "ClusterName", &ClusterSettings { slurm_cluster: None, ..settings.clone() })
}
