//! Compares the settings with what a service's unit allows. Any user can read both.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folders::{self, Folder, real_path};
use super::results::Results;
use super::sendmail::Needs;
use crate::commands::unit::{Service, Unit};
use crate::config::Config;
use crate::mail::{self, CREDENTIAL, TransportKind};

const PRIVATE_TMP: [&str; 2] = ["/tmp", "/var/tmp"];
const HOMES: [&str; 3] = ["/home", "/root", "/run/user"];
const SYSTEM: [&str; 3] = ["/usr", "/boot", "/efi"];
const SENDMAIL_DROP_IN: &str = "/usr/share/jobaudit/sendmail.conf";

/// The installed services that read these settings, and have work under them.
pub fn using(config: &Config, results: &mut Results) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    let Some(path) = &config.path else { return Ok(units) };
    let has_work = |service: &&Service| match service {
        Service::Weekly | Service::Send => true,
        Service::Watch => config.watches,
        Service::Publish => config.publish_dir.is_some(),
    };
    for &service in Service::ALL.iter().filter(has_work) {
        match Unit::installed(service) {
            Some(unit) if unit.reads(path) => units.push(unit),
            None if service.property("LoadState").as_deref() == Some("loaded") => {
                let note =
                    format!("this user cannot read all of {service}; run `sudo jobaudit check`");
                results.note("service", &note)?;
            }
            _ => {}
        }
    }
    Ok(units)
}

pub fn compare(unit: &Unit, config: &Config, results: &mut Results) -> Result<()> {
    let service = unit.service;
    let mut faults = missing_paths(unit);
    for folder in folders::written_by(service, config) {
        faults.extend(closed_folder(unit, &folder));
    }
    let sends_mail = service != Service::Publish;
    if sends_mail && config.mail.needs_the_credential() {
        faults.extend(missing_credential(unit));
    }
    if sends_mail && config.mail.transport() == Some(TransportKind::Sendmail) {
        faults.extend(hindered_sendmail(unit, &mail::sendmail_program(&config.mail)));
    }
    if service.property("NeedDaemonReload").as_deref() == Some("yes") {
        faults.push(
            "has been edited, and systemd does not know; run `systemctl daemon-reload`".into(),
        );
    }

    if faults.is_empty() {
        return results.fine("service", &format!("{service} allows what the settings need"));
    }
    faults.iter().try_for_each(|fault| results.failed("service", &format!("{service} {fault}")))
}

fn how_to_add(unit: &Unit, line: &str) -> String {
    format!("Run `systemctl edit {}`, and add under [Service]: {line}", unit.service)
}

/// A leading `-` lets a path be missing.
fn missing_paths(unit: &Unit) -> Vec<String> {
    let is_missing = |path: &String| path.starts_with('/') && is_known_missing(Path::new(path));
    let missing = unit.words("ReadWritePaths").into_iter().filter(is_missing);
    missing
        .map(|path| format!("cannot start, as {path} in ReadWritePaths= does not exist"))
        .collect()
}

fn is_known_missing(path: &Path) -> bool {
    !path.try_exists().unwrap_or(true) && !path.to_string_lossy().contains('%')
}

fn closed_folder(unit: &Unit, folder: &Folder) -> Option<String> {
    let (key, path) = (folder.key, folder.real_path());
    let name = path.display();
    if is_hidden(unit, &path) {
        return Some(format!(
            "cannot see {name}, under PrivateTmp= or ProtectHome=; change `{key}`"
        ));
    }
    let quote = if path.to_string_lossy().contains(' ') { "\"" } else { "" };
    let remedy = how_to_add(unit, &format!("ReadWritePaths={quote}{name}{quote}"));
    (!may_write(unit, &path)).then(|| format!("cannot write in {name}, for `{key}`. {remedy}"))
}

fn is_under(path: &Path, folders: &[impl AsRef<Path>]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

fn paths(unit: &Unit, key: &str) -> Vec<PathBuf> {
    let path = |word: &String| {
        let inside = word.rsplit(':').find(|part| part.contains('/')).unwrap_or(word);
        real_path(Path::new(inside.trim_start_matches(['-', '+'])))
    };
    unit.words(key).iter().map(path).collect()
}

fn is_hidden(unit: &Unit, path: &Path) -> bool {
    let hides_homes = unit.is_on("ProtectHome") && unit.value("ProtectHome") != Some("read-only");
    let is_covered = (unit.is_on("PrivateTmp") && is_under(path, &PRIVATE_TMP))
        || (hides_homes && is_under(path, &HOMES));
    is_covered && !is_under(path, &paths(unit, "BindPaths"))
}

/// As systemd.exec(5) has it: of the paths that are named, the nearest decides.
fn may_write(unit: &Unit, path: &Path) -> bool {
    let mut open = [paths(unit, "ReadWritePaths"), paths(unit, "BindPaths")].concat();
    for (key, root) in [("StateDirectory", "/var/lib"), ("RuntimeDirectory", "/run")] {
        open.extend(unit.words(key).iter().map(|name| real_path(&Path::new(root).join(name))));
    }

    let mut closed = [paths(unit, "ReadOnlyPaths"), paths(unit, "InaccessiblePaths")].concat();
    match unit.value("ProtectSystem") {
        Some("strict") => closed.push("/".into()),
        Some("full") => closed.extend(SYSTEM.iter().chain(&["/etc"]).map(PathBuf::from)),
        _ if unit.is_on("ProtectSystem") => closed.extend(SYSTEM.map(PathBuf::from)),
        _ => {}
    }
    if unit.is_on("ProtectHome") {
        closed.extend(HOMES.map(PathBuf::from));
    }

    let nearest = |folders: &[PathBuf]| {
        let around = folders.iter().filter(|folder| path.starts_with(folder));
        around.map(|folder| folder.components().count()).max()
    };
    nearest(&open) >= nearest(&closed)
}

/// The file from which systemd takes the password.
pub fn password_file(unit: &Unit) -> Option<PathBuf> {
    let named = |line: &str| Some(PathBuf::from(line.strip_prefix(CREDENTIAL)?.strip_prefix(':')?));
    unit.values("LoadCredential").into_iter().rev().find_map(named)
}

fn missing_credential(unit: &Unit) -> Option<String> {
    if let Some(file) = password_file(unit) {
        let is_missing = file.is_absolute() && is_known_missing(&file);
        return is_missing
            .then(|| format!("cannot start, as its credential {} does not exist", file.display()));
    }
    let names_it = |(key, value): &(String, String)| {
        key.contains("Credential") && (value.starts_with(CREDENTIAL) || value.ends_with('*'))
    };
    let remedy =
        how_to_add(unit, &format!("LoadCredential={CREDENTIAL}:/etc/jobaudit/{CREDENTIAL}"));
    (!unit.lines.iter().any(names_it)).then(|| format!("has no password for the relay. {remedy}"))
}

fn hindered_sendmail(unit: &Unit, program: &Path) -> Option<String> {
    let needs = Needs::of(program)?;
    let helper = needs.helper.display();
    let closed_queue = needs.queue.as_ref().filter(|queue| !may_write(unit, queue));
    let hindrance = match (needs.setting_in_the_way(unit), closed_queue) {
        (Some(key), _) => format!("{key}= keeps {helper} from its privileges"),
        (None, Some(queue)) => format!("{} is read-only to it", queue.display()),
        (None, None) => return None,
    };
    Some(format!(
        "cannot use sendmail, as {hindrance}. Send by SMTP to localhost, or run `install -D -m 644 -t \
         /etc/systemd/system/{}.d {SENDMAIL_DROP_IN}` and `systemctl daemon-reload`",
        unit.service
    ))
}
