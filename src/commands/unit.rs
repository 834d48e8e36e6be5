//! One of our systemd services, as this host has it with its drop-ins.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::config::DEFAULT_PATH;
use crate::input::command;
use crate::model::{Seconds, named};

const LONGEST_ANSWER: Seconds = Seconds(30);

named! {
    Service {
        Weekly = "jobaudit.service",
        Send = "jobaudit-send.service",
        Watch = "jobaudit-watch.service",
        Publish = "jobaudit-publish.service",
    }
}

pub struct Unit {
    pub service: Service,
    /// The keys and values under `[Service]`, in the order in which they apply.
    pub lines: Vec<(String, String)>,
}

impl Unit {
    /// `None` without systemd, or if the service is not installed or is masked.
    pub fn installed(service: Service) -> Option<Self> {
        let text = systemctl(&["cat", service.name()])?;
        let unit = Self { service, lines: service_lines(&text) };
        unit.value("ExecStart").is_some().then_some(unit)
    }

    /// Of a key that has one.
    pub fn value(&self, key: &str) -> Option<&str> {
        self.values(key).pop()
    }

    /// Of a key that may be repeated. An empty value forgets those before it.
    pub fn values(&self, key: &str) -> Vec<&str> {
        let given = self.lines.iter().filter(|(name, _)| name == key);
        let all: Vec<_> = given.map(|(_, value)| value.as_str()).collect();
        all.rsplit(|value| value.is_empty()).next().unwrap_or_default().to_vec()
    }

    /// Of a key that has a list.
    pub fn words(&self, key: &str) -> Vec<String> {
        self.values(key).into_iter().filter_map(shlex::split).flatten().collect()
    }

    /// Whether it has any value but a no.
    pub fn is_on(&self, key: &str) -> bool {
        self.value(key).is_some_and(|value| !["no", "false", "off", "0"].contains(&value))
    }

    /// The file that its jobaudit reads.
    pub fn settings(&self) -> PathBuf {
        let (command, environment) = (self.words("ExecStart"), self.words("Environment"));
        let after_the_flag =
            command.iter().skip_while(|word| !["-c", "--config"].contains(&&***word));
        let named = after_the_flag.map(String::as_str).nth(1);
        let joined = command.iter().find_map(|word| word.strip_prefix("--config="));
        let variable =
            environment.iter().rev().find_map(|word| word.strip_prefix("JOBAUDIT_CONFIG="));
        named.or(joined).or(variable).unwrap_or(DEFAULT_PATH).into()
    }

    pub fn reads(&self, settings: &Path) -> bool {
        let own = self.settings().canonicalize();
        own.is_ok_and(|own| settings.canonicalize().is_ok_and(|settings| settings == own))
    }
}

impl Service {
    /// As the running systemd has it.
    pub fn property(self, name: &str) -> Option<String> {
        Some(systemctl(&["show", "--value", "-p", name, self.name()])?.trim().to_owned())
    }
}

/// Of a timer or a path unit.
pub fn is_installed_but_off(name: &str) -> bool {
    let state = systemctl(&["show", "--value", "-p", "UnitFileState", name]);
    state.is_some_and(|state| state.trim() == "disabled")
}

pub fn systemd_version() -> Option<u32> {
    systemctl(&["--version"])?.split_whitespace().nth(1)?.parse().ok()
}

/// What an exit status means that systemd gave, and not jobaudit. They are listed in systemd.exec(5).
pub fn why_it_did_not_start(status: i32) -> Option<&'static str> {
    Some(match status {
        203 => "its program cannot be run",
        216 | 217 => "its user or one of its groups does not exist",
        226 => "a path in ReadWritePaths= or the like does not exist",
        243 => "a credential cannot be loaded",
        200..=245 => "systemd could not set it up",
        _ => return None,
    })
}

fn systemctl(arguments: &[&str]) -> Option<String> {
    let answer = command::output(Command::new("systemctl").args(arguments), LONGEST_ANSWER);
    answer.inspect_err(|error| tracing::debug!("{error:#}")).ok()
}

/// The syntax is that of systemd.syntax(7).
fn service_lines(text: &str) -> Vec<(String, String)> {
    let kept = text.lines().map(str::trim).filter(|line| !line.starts_with(['#', ';']));
    let joined = Vec::from_iter(kept).join("\n").replace("\\\n", " ");

    let (mut section, mut lines) = ("", Vec::new());
    for line in joined.lines() {
        if line.starts_with('[') {
            section = line;
        } else if section == "[Service]"
            && let Some((key, value)) = line.split_once('=')
        {
            lines.push((key.trim().to_owned(), value.trim().to_owned()));
        }
    }
    lines
}
