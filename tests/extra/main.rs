//! Tests against real schedulers and a real Prometheus, which `tests/labs` starts, and on public logs
//! where `../shared` has those. `.ci/run` runs them.
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the product's tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

mod as_root;
mod corpus;
mod gridengine_lab;
mod host;
mod host_lab;
mod prometheus_lab;
mod slurm_hooks_lab;
mod slurm_lab;
mod slurm_limits_lab;
mod snakemake;

use std::process::Command;

use support::Ran;

fn shared(name: &str) -> String {
    format!("{}/../shared/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// A server that runs until this is dropped.
struct Lab {
    script: String,
    environment: Vec<(String, String)>,
    folder: tempfile::TempDir,
}

impl Lab {
    /// `variable` tells the script where to keep its state.
    fn up(name: &str, variable: &str) -> Self {
        Self::up_with(name, variable, &[])
    }

    fn up_with(name: &str, variable: &str, more: &[(&str, &str)]) -> Self {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::Builder::new()
            .prefix("lab")
            .permissions(std::fs::Permissions::from_mode(0o755))
            .tempdir_in("/var/tmp")
            .unwrap();
        let state = folder.path().join("state").display().to_string();
        let all = [&[(variable, state.as_str())], more].concat();
        let environment = all.iter().map(|&(name, value)| (name.into(), value.into())).collect();

        let script = format!("{}/tests/labs/{name}", env!("CARGO_MANIFEST_DIR"));
        let lab = Self { script, environment, folder };
        lab.run(&["up"]).exits(0);
        lab
    }

    fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.folder.path().display())
    }

    fn run(&self, words: &[&str]) -> Ran {
        Ran::of(
            Command::new(&self.script).args(words).envs(self.environment.clone()).current_dir("/"),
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
