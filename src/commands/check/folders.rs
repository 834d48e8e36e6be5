//! The folders that the services write in.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::commands::unit::Service;
use crate::config::Config;
use crate::mail::TransportKind;
use crate::report::site::links::{ACCOUNTS, USERS};

pub struct Folder {
    /// The setting that puts something there.
    pub key: &'static str,
    pub path: PathBuf,
    /// Whether jobaudit makes it if it is missing.
    is_made: bool,
}

pub fn written_by(service: Service, config: &Config) -> Vec<Folder> {
    let made = |key, path| Folder { key, path, is_made: true };
    let mut folders = vec![Folder::state(config)];

    let mail = config.state_dir.join("mail");
    if matches!(config.mail.transport(), None | Some(TransportKind::Files)) && mail.exists() {
        folders.push(made("state_dir", mail));
    }
    if service == Service::Send && config.spool_dir.exists() {
        folders.push(Folder::spool(config));
    }
    if matches!(service, Service::Weekly | Service::Publish) {
        folders.extend(config.publish_dir.clone().map(|path| made("publish_dir", path)));
    }
    if service == Service::Weekly {
        folders.extend(config.report_dir.clone().map(|path| made("report_dir", path)));
        if let Some(path) = config.metrics_file.as_deref().and_then(Path::parent) {
            let is_made = folders.iter().any(|folder| folder.path.starts_with(path));
            folders.push(Folder { key: "metrics_file", path: path.to_owned(), is_made });
        }
    }
    folders
}

impl Folder {
    pub fn state(config: &Config) -> Self {
        Self { key: "state_dir", path: config.state_dir.clone(), is_made: true }
    }

    pub fn spool(config: &Config) -> Self {
        Self { key: "spool_dir", path: config.spool_dir.clone(), is_made: false }
    }

    /// With no link or `..` in the part that exists.
    pub fn real_path(&self) -> PathBuf {
        real_path(&self.path)
    }

    /// Asks the kernel, and leaves nothing behind.
    pub fn try_writing(&self) -> Result<String> {
        let (key, path) = (self.key, self.real_path());
        if !self.is_made && !path.exists() {
            bail!("there is no folder {} for `{key}`; make it", path.display());
        }

        let mut folders = Vec::from_iter(path.ancestors().find(|folder| folder.exists()));
        let of_pages = [USERS, ACCOUNTS].map(|name| path.join(name));
        if key == "report_dir" {
            folders.extend(of_pages.iter().map(PathBuf::as_path).filter(|folder| folder.exists()));
        }
        for folder in folders {
            let name = folder.display();
            match access(folder, AccessFlags::W_OK | AccessFlags::X_OK) {
                _ if !folder.is_dir() => bail!("{name} is not a folder; change `{key}`"),
                Ok(()) => {}
                Err(Errno::EROFS) => bail!("{name} is read-only here, and `{key}` needs it"),
                Err(_) => bail!(
                    "this user cannot write in {name}; run as the service's user, give that user the \
                     folder, or set `{key}`"
                ),
            }
        }
        if key == "publish_dir" && path.exists() {
            crate::store::published::Published(&path).can_keep_people_apart()?;
        }
        Ok(format!("{} can be written, for `{key}`", path.display()))
    }
}

pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(Path::new(".").join(path)).unwrap_or(path.to_owned());
    let resolve = |start: &Path| {
        let mut real = start.canonicalize().ok()?;
        real.extend(path.strip_prefix(start).ok()?);
        Some(real)
    };
    let real = path.ancestors().find_map(resolve);
    real.unwrap_or(path)
}
