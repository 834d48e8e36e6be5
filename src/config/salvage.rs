//! What can still be read of broken settings: enough to tell administrators that they are broken.

use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::{DeTable, Deserializer};
use toml::{Table, Value};

use super::file::File;
use super::settings::{Config, DEFAULT_PATH};
use super::validate;
use crate::input::read_text;
use crate::model::Calendar;

/// Has the zone, `state_dir`, `spool_dir`, `[site]` and `[mail]`, less any key that is at fault.
pub fn salvage(given: Option<&Path>) -> Result<Config> {
    let path = given.unwrap_or(Path::new(DEFAULT_PATH));
    let text = read_text(path)?;
    let (readable, _faults) = DeTable::parse_recoverable(&text);
    let all = Table::deserialize(Deserializer::from(readable))?;

    let text_of = |key: &str| all.get(key).and_then(Value::as_str);
    let mut file = File {
        timezone: text_of("timezone").map(Into::into),
        state_dir: text_of("state_dir").map(Into::into),
        spool_dir: text_of("spool_dir").map(Into::into),
        site: sound_keys(all.get("site")),
        mail: sound_keys(all.get("mail")),
        ..File::default()
    };
    file.start_paths_at(path.parent().unwrap_or(Path::new("")));
    if file.mail.exposes_the_login() {
        file.mail.username = None;
    }

    let defaults = Config::parse("", Some(path))?;
    Ok(Config {
        calendar: validate::time_zone(&file).map_or(defaults.calendar, Calendar::new),
        state_dir: file.state_dir.unwrap_or(defaults.state_dir),
        spool_dir: file.spool_dir.unwrap_or(defaults.spool_dir),
        site: file.site,
        mail: file.mail,
        ..defaults
    })
}

fn sound_keys<T: DeserializeOwned + Default>(table: Option<&Value>) -> T {
    let mut table = table.and_then(Value::as_table).cloned().unwrap_or_default();
    table.retain(|key, value| {
        let alone = Table::from_iter([(key.to_owned(), value.clone())]);
        toml::from_str::<T>(&alone.to_string()).is_ok()
    });
    toml::from_str(&table.to_string()).unwrap_or_default()
}
