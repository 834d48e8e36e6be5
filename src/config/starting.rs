//! The annotated example, filled in for this host.

use crate::scheduler::ClusterSettings;

/// Every key, explained.
const EXAMPLE: &str = include_str!("../../config/config.toml");

/// `self_contained` keeps the state beside the settings, for a trial that needs no privileges.
pub fn starting(cluster: Option<&ClusterSettings>, self_contained: bool) -> String {
    let mut values = Vec::<(&str, toml::Value)>::new();
    values.extend(
        iana_time_zone::get_timezone()
            .ok()
            .filter(|name| super::zone(name).is_some())
            .map(|name| ("timezone", name.into())),
    );
    values.extend(self_contained.then(|| ("state_dir", "state".into())));
    let (general, rest) = EXAMPLE.split_once("#[[cluster]]").unwrap_or((EXAMPLE, ""));
    let Some(cluster) = cluster else {
        return format!("{}#[[cluster]]{rest}", set(general, &values));
    };

    let mut own = vec![("name", cluster.name.as_str().into())];
    own.extend(cluster.format.map(|format| ("format", format.name().into())));
    if !cluster.files.is_empty() {
        own.push((
            "files",
            cluster
                .files
                .iter()
                .map(|path| path.to_string_lossy().into_owned())
                .collect::<Vec<_>>()
                .into(),
        ));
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
