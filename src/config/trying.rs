//! The settings with one of them changed, for `tune`.

use anyhow::{Result, anyhow, bail};
use toml::{Table, Value};

use super::Config;
use crate::input::read_text;

/// The first parts of the keys that bear on findings or on who is written to.
const TUNABLE: [&str; 5] = ["rules", "followup", "cluster", "min_runtime", "most_active"];

impl Config {
    /// `key` is a dotted path, and `value` is as in TOML, where text needs no quotes.
    pub fn trying(&self, key: &str, value: &str) -> Result<Self> {
        let path: Vec<_> = key.split('.').collect();
        if !TUNABLE.contains(&path[0]) {
            let known = TUNABLE.join(", ");
            bail!(
                "`{key}` changes no finding. Give a key such as rules.low-cpu.min_waste, that starts with one of: {known}"
            );
        }

        let text = self.path.as_deref().map(read_text).transpose()?.unwrap_or_default();
        let mut table: Table = text.parse()?;
        let changed = set(&mut table, &path, &value.parse().unwrap_or_else(|_| value.into()))
            .and_then(|()| {
                let file = toml::from_str(&table.to_string())
                    .map_err(|error| error.message().to_owned())?;
                Self::build(file, self.path.as_deref()).map_err(|mistake| mistake.cause)
            });
        changed.map_err(|cause| {
            anyhow!("{key}={value}: {}", cause.replace("unknown field", "unknown key"))
        })
    }
}

/// `cluster.KEY` is set for every cluster, and `cluster.NAME.KEY` for one.
fn set(table: &mut Table, path: &[&str], value: &Value) -> Result<(), String> {
    let [first, rest @ ..] = path else { return Ok(()) };
    if rest.is_empty() {
        table.insert((*first).to_owned(), value.clone());
        return Ok(());
    }

    let blank =
        if *first == "cluster" { vec![Table::new()].into() } else { Value::from(Table::new()) };
    match table.entry(*first).or_insert(blank) {
        Value::Table(inner) => set(inner, rest, value),
        Value::Array(all) if *first == "cluster" => {
            let is_named =
                |cluster: &Value| cluster.get("name").and_then(Value::as_str) == Some(rest[0]);
            let (clusters, rest) = match all.iter().position(is_named) {
                Some(at) if rest.len() > 1 => (&mut all[at..=at], &rest[1..]),
                _ => (&mut all[..], rest),
            };
            clusters
                .iter_mut()
                .filter_map(Value::as_table_mut)
                .try_for_each(|own| set(own, rest, value))
        }
        _ => Err(format!("`{first}` has no keys of its own to set")),
    }
}
