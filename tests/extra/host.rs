//! A fresh guest of `tests/labs/host-lab`, with our package installed.
//!
//! `JOBAUDIT_DEB` names the package; without it the debug build is packed, with cargo-deb. `LAB_DIR`
//! holds the guest's image from one run to the next.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::support::Ran;

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
/// A Wednesday in 2027-W01.
const FIRST_DAY: &str = "2027-01-06T12:00:00";

/// `load SECONDS BUSY MIB` holds memory for a time. It is idle, whatever BUSY is.
const LOAD: &str = r#"#!/usr/bin/perl
my $held = "x";
$held x= $ARGV[2] << 20;
sleep $ARGV[0];
"#;

pub struct Host {
    folder: PathBuf,
    _only_guest: MutexGuard<'static, ()>,
}

impl Host {
    pub fn up() -> Self {
        Self::up_with(&package())
    }

    pub fn up_with(package: &Path) -> Self {
        static ONE_GUEST: Mutex<()> = Mutex::new(());
        let host = Self {
            folder: std::env::var_os("LAB_DIR").unwrap_or("/var/tmp/host-lab".into()).into(),
            _only_guest: ONE_GUEST.lock().unwrap_or_else(PoisonError::into_inner),
        };
        host.lab(&["down"]).exits(0);
        let _ = fs::remove_file(host.folder.join("disk.qcow2"));
        host.lab(&["up"]).exits(0);

        host.install(package);
        host.must("install -d -m 1777 /var/tmp/jobs");
        host.write("/usr/local/bin/load", "755", LOAD);
        host
    }

    /// Settings that were changed are kept.
    pub fn install(&self, package: &Path) {
        fs::copy(package, self.folder.join("share/jobaudit.deb")).unwrap();
        self.must("dpkg --force-confold -i jobaudit.deb");
    }

    fn lab(&self, words: &[&str]) -> Ran {
        let mut lab = Command::new(format!("{PROJECT}/tests/labs/host-lab"));
        Ran::of(lab.args(words).env("LAB_DIR", &self.folder).env("LAB_DATE", FIRST_DAY))
    }

    /// A shell line, as root.
    pub fn run(&self, line: &str) -> Ran {
        self.lab(&["run", &format!("export SLURM_CONF=/etc/slurm/slurm.conf; {line}")])
    }

    #[track_caller]
    pub fn must(&self, line: &str) -> String {
        self.run(line).exits(0).out.trim().to_owned()
    }

    pub fn run_as(&self, user: &str, line: &str) -> Ran {
        self.run(&format!("cd ~{user} && runuser -u {user} -- {line}"))
    }

    pub fn write(&self, path: &str, mode: &str, text: &str) {
        fs::write(self.folder.join("share/text"), text).unwrap();
        self.must(&format!("install -D -m {mode} text {path}"));
    }

    #[track_caller]
    pub fn wait_for(&self, condition: &str) {
        self.must(&format!(
            "for try in $(seq 300); do {{ {condition}; }} && exit; sleep 2; done; journalctl -n 60; exit 1"
        ));
    }

    /// Timers whose time has then passed fire.
    pub fn set_clock(&self, time: &str) {
        self.must(&format!("date -s '{time}'"));
    }

    /// Writes `NAME.sh` in the user's home.
    pub fn write_job(&self, user: &str, name: &str, options: &str, commands: &str) {
        let options = options.split(' ').map(|option| format!("#SBATCH {option}\n"));
        let script =
            format!("#!/bin/bash\n#SBATCH -J {name}\n{}{commands}\n", String::from_iter(options));
        self.write(&format!("-o {user} /home/{user}/{name}.sh"), "644", &script);
    }

    pub fn submit(&self, user: &str, name: &str) -> String {
        self.run_as(user, &format!("sbatch --parsable {name}.sh")).exits(0).out.trim().to_owned()
    }

    pub fn wait_for_jobs(&self) {
        self.wait_for(
            "[ -z \"$(squeue -h)$(sacct -a -n -S 2027-01-01 -o state | grep 'RUNN\\|PEND')\" ]",
        );
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.lab(&["down"]);
    }
}

pub fn package() -> PathBuf {
    if let Some(given) = std::env::var_os("JOBAUDIT_DEB") {
        return given.into();
    }
    let run = |program: &str, words: &[&str]| {
        Ran::of(Command::new(program).args(words).current_dir(PROJECT)).exits(0);
    };
    let package = format!("{PROJECT}/target/host-lab.deb");
    run(&format!("{PROJECT}/packaging/stage"), &[env!("CARGO_BIN_EXE_jobaudit")]);
    run("strip", &["target/package-files/jobaudit"]);
    run("cargo", &["deb", "--no-build", "--no-strip", "--fast", "--output", &package]);
    package.into()
}
