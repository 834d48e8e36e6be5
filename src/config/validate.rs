//! What the types of the settings cannot rule out by themselves.

use super::file::File;
use super::mistake::Mistake;
use super::zone;
use crate::audit::Rulebook;
use crate::followup;
use crate::model::{Seconds, hostlist};
use crate::scheduler::ClusterSettings;

/// Follow-up looks back 12 weeks.
const SHORTEST_RETENTION: Seconds = Seconds(16 * 7 * 86_400);

pub fn rules(file: &File) -> Result<Rulebook, Mistake> {
    Rulebook::new(&file.rules).map_err(|error| {
        let inside: Vec<_> = error.path.iter().map(String::as_str).collect();
        Mistake::new(&["rules", &error.rule], &inside, error.cause)
    })
}

pub fn mail(file: &File) -> Result<(), Mistake> {
    file.mail.validate().map_err(|(key, cause)| Mistake::new(&["mail"], &[key], cause))
}

pub fn watch(file: &mut File) -> Result<(), Mistake> {
    let Some(watch) = &mut file.watch else { return Ok(()) };
    watch.exclude.expand_nodes().map_err(|cause| Mistake::new(&["watch"], &["exclude"], cause))?;
    let mut watched = file.cluster.iter().filter(|cluster| cluster.watch != Some(false));
    let may_be_elsewhere =
        watched.clone().count() > 1 || watched.any(|cluster| cluster.slurm_cluster.is_some());
    if may_be_elsewhere
        && !watch.command.is_empty()
        && !watch.command.iter().any(|word| word.contains("{cluster}"))
    {
        let cause = "`command` could hit a job of the same number on another cluster; add {cluster}, as in \
                     [\"scancel\", \"-M\", \"{cluster}\", \"{id}\"]";
        return Err(Mistake::new(&["watch"], &["command"], cause));
    }
    watch.validate().map_err(|(key, cause)| Mistake::new(&["watch"], &[key], cause))
}

pub fn clusters(file: &File) -> Result<(), Mistake> {
    for (position, cluster) in file.cluster.iter().enumerate() {
        let earlier = &file.cluster[..position];
        one_cluster(cluster, &position.to_string(), earlier)?;
    }
    Ok(())
}

fn one_cluster(
    cluster: &ClusterSettings,
    position: &str,
    earlier: &[ClusterSettings],
) -> Result<(), Mistake> {
    let mistake = |inside: &[&str], cause: &str| {
        let inside = [&[position], inside].concat();
        Err(Mistake::new(&["cluster"], &inside, cause))
    };

    if cluster.name.is_empty() || earlier.iter().any(|other| other.name == cluster.name) {
        return mistake(&["name"], "each [[cluster]] needs a `name` of its own");
    }

    for (at, node) in cluster.node.iter().enumerate() {
        let at = at.to_string();
        if let Err(error) = hostlist::count(&node.names) {
            return mistake(
                &["node", &at, "names"],
                &format!("`names` is `{}`: {error}", node.names),
            );
        }
        if node.cores == 0 {
            return mistake(&["node", &at, "cores"], "a node's `cores` must be 1 or more");
        }
    }

    if let Some(Err(cause)) = cluster.prometheus.as_ref().map(|server| server.validate()) {
        return mistake(&["prometheus"], &format!("`prometheus`: {cause}"));
    }
    if cluster.gpu_use.as_ref().is_some_and(|gpu| gpu.full <= 0.0 || gpu.full.is_nan()) {
        return mistake(&["gpu_use", "full"], "`full` must be more than 0");
    }
    Ok(())
}

/// With no `[[cluster]]`, the records name the clusters, and an override may name any.
pub fn overrides(file: &File, rules: &Rulebook) -> Result<(), Mistake> {
    let is_known = |name: &str| {
        file.cluster.is_empty() || file.cluster.iter().any(|cluster| cluster.name == name)
    };
    let Some(unknown) = rules.clusters().find(|name| !is_known(name)) else { return Ok(()) };

    let cause =
        format!("an override names the cluster `{unknown}`, and no [[cluster]] has that name");
    for (rule, table) in &file.rules {
        if let Some(position) = override_for(table, unknown) {
            return Err(Mistake::new(
                &["rules"],
                &[rule, "override", &position.to_string()],
                cause,
            ));
        }
    }
    Err(Mistake::new(&["rules"], &[], cause))
}

fn override_for(rule: &toml::Table, cluster: &str) -> Option<usize> {
    let overrides = rule.get("override")?.as_array()?;
    overrides
        .iter()
        .position(|one| one.get("cluster").and_then(toml::Value::as_str) == Some(cluster))
}

pub fn ranges(file: &File) -> Result<(), Mistake> {
    if file.followup.grace_weeks == 0 {
        let cause = "`grace_weeks` must be 1 or more";
        return Err(Mistake::new(&["followup"], &["grace_weeks"], cause));
    }
    if !(1..=followup::WEEKS_TO_CONFIRM_IN).contains(&file.followup.confirm_weeks) {
        let cause = format!("`confirm_weeks` must be from 1 to {}", followup::WEEKS_TO_CONFIRM_IN);
        return Err(Mistake::new(&["followup"], &["confirm_weeks"], cause));
    }
    if !(0.0..=1.0).contains(&file.followup.holdout) {
        let cause = "`holdout` must be from 0 to 1, such as 0.3 for three people in ten";
        return Err(Mistake::new(&["followup"], &["holdout"], cause));
    }
    if !(1..=12).contains(&file.followup.holdout_weeks) {
        let cause = "`holdout_weeks` must be from 1 to 12";
        return Err(Mistake::new(&["followup"], &["holdout_weeks"], cause));
    }
    if !(0.0..=1.0).contains(&file.followup.fuse_share) {
        let cause = "`fuse_share` must be from 0 to 1; 1 turns this part of the fuse off";
        return Err(Mistake::new(&["followup"], &["fuse_share"], cause));
    }
    if file.prices.all().any(|price| !(price >= 0.0 && price.is_finite())) {
        return Err(Mistake::new(&["prices"], &[], "a price must be 0 or more"));
    }
    if file.retention.is_some_and(|kept| kept < SHORTEST_RETENTION) {
        let cause = "`retention` must be at least \"16weeks\", or follow-up would lose its history";
        return Err(Mistake::new(&[], &["retention"], cause));
    }
    Ok(())
}

pub fn time_zone(file: &File) -> Result<tz::TimeZone, Mistake> {
    let Some(name) = &file.timezone else { return Ok(zone::of_host()) };
    zone::named(name).ok_or_else(|| {
        let cause = format!(
            "this host knows no time zone `{name}`; write one such as \"Europe/Zurich\", and install tzdata"
        );
        Mistake::new(&[], &["timezone"], cause)
    })
}
