//! The annotated example, filled in for this host.

use super::zone;
use crate::scheduler::ClusterSettings;

/// Every key, explained.
const EXAMPLE: &str = include_str!("../../config/config.toml");

/// `self_contained` keeps the state beside the settings, for a trial that needs no privileges.
pub fn starting(cluster: Option<&ClusterSettings>, self_contained: bool) -> String {
    let mut values = Vec::<(&str, toml::Value)>::new();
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
    let Some(cluster) = cluster else {
        return format!("{}#[[cluster]]{rest}", set(general, &values));
    };

    let mut own = vec![("name", cluster.name.as_str().into())];
    own.extend(cluster.format.map(|format| ("format", format.name().into())));
    if !cluster.files.is_empty() {
        let files: Vec<_> = cluster.files.iter().map(|path| path.display().to_string()).collect();
        own.push(("files", files.into()));
    }
    format!("{}[[cluster]]{}", set(general, &values), set(rest, &own))
}

/// Replaces the commented example of each key with its value.
fn set(text: &str, values: &[(&str, toml::Value)]) -> String {
    let line =
        |line: &str| match values.iter().find(|(key, _)| line.starts_with(&format!("#{key} = "))) {
            Some((key, value)) => format!("{key} = {value}\n"),
            None => line.to_owned(),
        };
    text.split_inclusive('\n').map(line).collect()
}
