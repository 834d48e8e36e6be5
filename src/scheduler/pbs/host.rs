//! PBS as it is installed on this host.

use std::env;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::input::read_text;

const USUAL_HOMES: [&str; 2] = ["/var/spool/pbs", "/var/spool/torque"];

/// As PBS's own commands find it: in the environment, or else in `pbs.conf`.
fn setting(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).or_else(|| {
        let path = env::var_os("PBS_CONF_FILE").unwrap_or("/etc/pbs.conf".into());
        let text = read_text(Path::new(&path)).ok()?;
        let mut values =
            text.lines().filter_map(|line| line.trim().strip_prefix(name)?.strip_prefix('='));
        values.next_back().map(|value| value.trim_matches('"').into())
    })
}

/// A folder that is closed to this user counts, so that reading it can say so.
pub fn accounting_folder() -> Option<PathBuf> {
    let homes = setting("PBS_HOME").into_iter().chain(USUAL_HOMES.map(PathBuf::from));
    homes.map(|home| home.join("server_priv/accounting")).find(|logs| match logs.metadata() {
        Ok(found) => found.is_dir(),
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    })
}

/// A service's `PATH` seldom has PBS's own folder.
pub fn program(name: &str) -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let is_on_path = env::split_paths(&path).any(|folder| folder.join(name).is_file());
    match setting("PBS_EXEC") {
        Some(installed) if !is_on_path => Command::new(installed.join("bin").join(name)),
        _ => Command::new(name),
    }
}
