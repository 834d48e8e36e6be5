//! What a sendmail program needs of the service that runs it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use nix::unistd::{Gid, Group};

use crate::commands::unit::{Unit, systemd_version};

const SETUID: u32 = 0o4000;
const SETGID: u32 = 0o2000;
/// Those of Postfix, Exim, Sendmail and dma, by the start of the privileged program's name.
const QUEUES: [(&str, &str); 6] = [
    ("postdrop", "/var/spool/postfix/maildrop"),
    ("exim", "/var/spool/exim4"),
    ("exim", "/var/spool/exim"),
    ("sendmail", "/var/spool/clientmqueue"),
    ("sendmail", "/var/spool/mqueue-client"),
    ("dma", "/var/spool/dma"),
];
/// Before this release, each of the settings below implies NoNewPrivileges=.
const NO_LONGER_IMPLIED: u32 = 255;
const IMPLYING: [&str; 14] = [
    "LockPersonality",
    "MemoryDenyWriteExecute",
    "PrivateDevices",
    "ProtectClock",
    "ProtectHostname",
    "ProtectKernelLogs",
    "ProtectKernelModules",
    "ProtectKernelTunables",
    "RestrictAddressFamilies",
    "RestrictNamespaces",
    "RestrictRealtime",
    "RestrictSUIDSGID",
    "SystemCallArchitectures",
    "SystemCallFilter",
];

pub struct Needs {
    /// The setuid or setgid program that writes to the queue.
    pub helper: PathBuf,
    /// Where belonging to this group does as well.
    group: Option<String>,
    pub queue: Option<PathBuf>,
}

impl Needs {
    /// `None` for a program that needs no privileges, such as msmtp.
    pub fn of(program: &Path) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        let is_privileged =
            |path: &PathBuf| path.metadata().is_ok_and(|it| it.mode() & (SETUID | SETGID) != 0);
        let mut helpers = vec![program.clone()];
        if program.file_stem()? == "sendmail" {
            helpers.push(program.with_file_name("postdrop"));
        }
        let helper = helpers.into_iter().find(is_privileged)?;

        let found = helper.metadata().ok()?;
        let group = match found.mode() & SETUID {
            0 => Group::from_gid(Gid::from_raw(found.gid())).ok().flatten().map(|it| it.name),
            _ => None,
        };
        let name = helper.file_name()?.to_string_lossy();
        let queues = QUEUES.iter().filter(|(start, _)| name.starts_with(start));
        let queue = queues.map(|(_, queue)| PathBuf::from(queue)).find(|queue| queue.exists());
        Some(Self { helper, group, queue })
    }

    pub fn setting_in_the_way(&self, unit: &Unit) -> Option<&'static str> {
        let groups = unit.words("SupplementaryGroups");
        if self.group.as_ref().is_some_and(|group| groups.contains(group)) {
            return None;
        }
        let mut keys = vec!["NoNewPrivileges", "DynamicUser"];
        if systemd_version() < Some(NO_LONGER_IMPLIED) {
            keys.extend(IMPLYING);
        }
        keys.into_iter().find(|key| unit.is_on(key))
    }
}
