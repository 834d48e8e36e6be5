//! Tests that need what is not in the project: public logs, and scripts that start real schedulers.
//! `.ci/run` runs them where `../shared` has those.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the product's tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

mod corpus;
mod gridengine_lab;
mod slurm_lab;
mod snakemake;

use std::process::Command;

use support::Ran;

fn shared(name: &str) -> String {
    format!("{}/../shared/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A scheduler that runs until this is dropped.
struct Lab {
    script: String,
    variable: &'static str,
    folder: tempfile::TempDir,
}

impl Lab {
    /// `variable` tells the script where to keep its state.
    fn up(name: &str, variable: &'static str) -> Self {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::Builder::new()
            .prefix("lab")
            .permissions(std::fs::Permissions::from_mode(0o755))
            .tempdir_in("/var/tmp")
            .unwrap();
        // The script runs itself again, so it must be executable.
        let script = folder.path().join(name);
        assert!(
            Command::new("install")
                .args(["-m755", &shared(&format!("labs/{name}"))])
                .arg(&script)
                .status()
                .unwrap()
                .success()
        );
        let lab = Self { script: script.display().to_string(), variable, folder };
        lab.run(&["up"]).exits(0);
        lab
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    fn run(&self, words: &[&str]) -> Ran {
        Ran::of(
            Command::new(&self.script)
                .args(words)
                .env(self.variable, self.path("state"))
                .current_dir("/"),
        )
    }

    /// A copy of the binary where any user can run it.
    fn binary(&self) -> String {
        let path = self.path("jobaudit");
        assert!(
            Command::new("install")
                .args(["-m755", env!("CARGO_BIN_EXE_jobaudit"), &path])
                .status()
                .unwrap()
                .success()
        );
        path
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        self.run(&["down"]);
    }
}

fn wait_until(what: &str, mut done: impl FnMut() -> bool) {
    let pause = || std::thread::sleep(std::time::Duration::from_millis(500));
    assert!((0..240).any(|_| done() || (pause(), false).1), "gave up waiting for {what}");
}

/// A zone in which it is now about noon, so that no week can end while the jobs run.
fn zone_at_noon() -> String {
    let hour: i32 = Ran::of(Command::new("date").args(["-u", "+%-H"])).out.trim().parse().unwrap();
    format!("LAB{}", hour - 12)
}

fn this_week(zone: &str) -> String {
    Ran::of(Command::new("date").arg("+%G-W%V").env("TZ", zone)).out.trim().into()
}
