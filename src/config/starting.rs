//! The annotated example, filled in for this host.

use super::zone;
use crate::scheduler::{ClusterSettings, OwnSettings};

/// Every key, explained. A package installs it as it is.
pub const EXAMPLE: &str = include_str!("../../config/config.toml");

type Values = Vec<(&'static str, toml::Value)>;

/// `self_contained` keeps the state beside the settings, for a trial that needs no privileges.
pub fn starting(found: Option<(&ClusterSettings, &OwnSettings)>, self_contained: bool) -> String {
    let mut values = Values::new();
    if let Ok(name) = iana_time_zone::get_timezone()
        && zone::named(&name).is_some()
    {
        values.push(("timezone", name.into()));
    }
    if self_contained {
        values.push(("state_dir", "state".into()));
        values.push(("spool_dir", "spool".into()));
    }

    let (general, rest) = EXAMPLE.split_once("#[[cluster]]").unwrap_or((EXAMPLE, ""));
    let Some((cluster, own)) = found else {
        return format!("{}#[[cluster]]{rest}", set(general, &values));
    };
    let all = format!("{}[[cluster]]{}", set(general, &values), set(rest, &known(cluster, own)));
    let user = own.user.as_deref().unwrap_or("slurm");
    all.replace("-o slurm ", &format!("-o {user} "))
        .replace("\"-u\", \"slurm\"", &format!("\"-u\", \"{user}\""))
}

fn known(cluster: &ClusterSettings, own: &OwnSettings) -> Values {
    let mut values = vec![("name", cluster.name.as_str().into())];
    values.extend(cluster.format.map(|format| ("format", format.name().into())));
    if !cluster.files.is_empty() {
        let files: Vec<_> = cluster.files.iter().map(|path| path.display().to_string()).collect();
        values.push(("files", files.into()));
    }
    values.extend(cluster.memory_unit.map(|unit| ("memory_unit", unit.name().into())));
    let programs = cluster.slurm_bin.as_ref();
    values.extend(programs.map(|folder| ("slurm_bin", folder.display().to_string().into())));
    values.extend(own.mail_domain.as_deref().map(|domain| ("domain", domain.into())));
    values
}

/// Replaces the commented example of each key with its value.
fn set(text: &str, values: &Values) -> String {
    let line =
        |line: &str| match values.iter().find(|(key, _)| line.starts_with(&format!("#{key} = "))) {
            Some((key, value)) => format!("{key} = {value}\n"),
            None => line.to_owned(),
        };
    text.split_inclusive('\n').map(line).collect()
}
