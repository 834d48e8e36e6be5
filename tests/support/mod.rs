//! A folder with settings and logs in it, and the real binary run there.

pub mod cluster;
pub mod letter;
pub mod others;
pub mod relay;
pub mod request;
pub mod running;
pub mod sacct;
pub mod work;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

pub const GIB: u64 = 1 << 30;
pub const MIB: u64 = 1 << 20;

/// Nodes with 4 GiB a core, and nodes with 16 cores and 128 GiB a GPU.
pub const CLUSTER: &str = r#"
[[cluster]]
name = "tiger"
files = ["logs"]
node = [
  { names = "cpu[1-8]", cores = 64, memory = "256G" },
  { names = "gpu[1-2]", cores = 64, memory = "512G", gpus = 4, gpu_type = "a100" },
]
"#;

pub const TO_FILES: &str =
    "\n[mail]\ntransport = \"files\"\nfrom = \"hpc@example.org\"\ndomain = \"example.org\"\n";

pub fn data(name: &str) -> String {
    format!("{}/tests/data/{name}", env!("CARGO_MANIFEST_DIR"))
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.out, self.err);
        self
    }

    /// On either stream, however it was wrapped.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert_has(&format!("{} {}", self.out, self.err), words);
        self
    }

    pub fn rows(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(
        text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words),
        "no `{words}` in:\n{text}"
    );
}

#[track_caller]
pub fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!(
        value.as_f64().is_some_and(|value| (value - expected).abs() <= tolerance),
        "{value} is not {expected}"
    );
}

/// The named fields of each row, joined by blanks.
pub fn pick<'v>(rows: impl IntoIterator<Item = &'v Value>, fields: &[&str]) -> Vec<String> {
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    rows.into_iter()
        .map(|row| fields.iter().map(|field| plain(&row[field])).collect::<Vec<_>>().join(" "))
        .collect()
}

#[track_caller]
pub fn by_id<'v>(jobs: &'v [Value], id: &str) -> &'v Value {
    jobs.iter().rfind(|job| job["id"] == id).unwrap_or_else(|| panic!("no job {id}"))
}

pub struct Site {
    folder: tempfile::TempDir,
}

impl Site {
    pub fn new(settings: &str) -> Self {
        let site = Self { folder: tempfile::tempdir().unwrap() };
        site.configure(settings);
        site
    }

    pub fn configure(&self, settings: &str) {
        let zone = if settings.contains("timezone") { "" } else { "timezone = \"UTC\"\n" };
        self.write("config.toml", format!("{zone}state_dir = \"state\"\n{settings}"));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// A shell of its own writes it, since a file that any thread has open for writing cannot be run.
    pub fn script(&self, name: &str, body: &str) {
        self.write(&format!("{name}.text"), format!("#!/bin/sh\n{body}\n"));
        assert!(
            Command::new("cp")
                .arg(self.path(&format!("{name}.text")))
                .arg(self.path(name))
                .status()
                .unwrap()
                .success()
        );
        self.set_mode(name, 0o755);
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `words` are split at blanks.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_jobaudit"));
        command.args(words.split_whitespace()).current_dir(self.folder.path()).stdin(Stdio::null());
        command
            .env("JOBAUDIT_CONFIG", self.path("config.toml"))
            // A real Slurm client on this host would otherwise look for a controller in DNS.
            .env("SLURM_CONF", "/dev/null")
            .env_remove("COLUMNS")
            .env_remove("SUDO_USER");
        command
    }

    /// Root sees everything, so under root this is someone else, with a binary that they can reach.
    pub fn as_a_user(&self, words: &str) -> Command {
        let binary = self.path("jobaudit");
        if !binary.exists() {
            Ran::of(Command::new("cp").arg(env!("CARGO_BIN_EXE_jobaudit")).arg(&binary)).exits(0);
        }
        self.set_mode("", 0o777);
        let mut command = Command::new(binary);
        command.args(words.split_whitespace()).args(["--config", "config.toml"]);
        command.current_dir(self.folder.path()).stdin(Stdio::null());
        command.env("SLURM_CONF", "/dev/null");
        if nix::unistd::Uid::effective().is_root() {
            command.uid(65_534).gid(65_534);
        }
        command
    }

    pub fn set_mode(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    pub fn run(&self, words: &str) -> Ran {
        Ran::of(&mut self.command(words))
    }

    #[track_caller]
    pub fn json(&self, words: &str) -> Vec<Value> {
        self.run(&format!("{words} --json")).exits(0).rows()
    }

    #[track_caller]
    pub fn audit(&self, words: &str) -> Value {
        self.json(&format!("audit {words}")).remove(0)
    }

    #[track_caller]
    pub fn findings(&self, words: &str) -> Vec<Value> {
        self.audit(words)["findings"].as_array().unwrap().clone()
    }

    /// Runs the weekly job as the timer would, on the Monday after the week.
    pub fn weekly(&self, week: i64, words: &str) -> Ran {
        self.run(&format!("run --now {} {words}", sacct::monday(week + 1) + 7 * 3600))
    }

    /// Writes a week's log, and runs the weekly job on it.
    #[track_caller]
    pub fn play(&self, week: i64, jobs: &[sacct::Jobs]) {
        self.write(&format!("logs/week{week}"), sacct::log(week, jobs));
        self.weekly(week, "").exits(0);
    }

    pub fn contacts(&self) -> Vec<String> {
        pick(&self.json("contacts"), &["user", "week", "kind", "status"])
    }

    /// The text of the last message to a user.
    pub fn last_message(&self, user: &str) -> String {
        let id = self.json(&format!("contacts --user {user}")).pop().unwrap()["id"].clone();
        self.run(&format!("contacts --show {id}")).exits(0).out
    }

    pub fn database(&self) -> rusqlite::Connection {
        rusqlite::Connection::open(self.path("state/jobaudit.db")).unwrap()
    }

    pub fn sql(&self, query: &str) -> Vec<String> {
        let database = self.database();
        let mut statement = database.prepare(query).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}
