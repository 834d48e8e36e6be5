//! Has systemd run `check` with a service's own user, sandbox, environment and credentials. Only root may.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use tracing::subscriber::NoSubscriber;

use super::results::Results;
use crate::commands::context::Context;
use crate::commands::unit::{Unit, why_it_did_not_start};
use crate::input::command::{self, Finished};
use crate::model::Seconds;
use crate::report::write::Screen;

const LONGEST_CHECK: Seconds = Seconds(3600);
const UNKNOWN: &str = "Unknown assignment: ";
/// Keys that start so say what runs and for how long, and not what it may do.
const NOT_COPIED: [&str; 8] =
    ["Exec", "Type", "Restart", "Remain", "Timeout", "Standard", "Syslog", "SuccessExit"];

pub fn check_inside(unit: &Unit, context: &Context, results: &mut Results) -> Result<()> {
    let service = unit.service;
    results.screen.line(format!("Inside {service}:"))?;
    results.screen.flush()?;

    let mut properties = properties(unit);
    let finished = loop {
        let finished = match run(unit, &properties, context, results.screen) {
            Ok(finished) => finished,
            Err(error) => return results.of("service", Err(error)),
        };
        // systemd ignores a key of a unit that it does not know, but systemd-run refuses it.
        let is_unknown = |line: &String| finished.stderr.contains(&format!("{UNKNOWN}{line}"));
        match properties.iter().position(is_unknown) {
            Some(place) => properties.remove(place),
            None => break finished,
        };
    };

    let Some(failure) = finished.failure(LONGEST_CHECK) else { return Ok(()) };
    if finished.output.any_failed {
        results.failures.push(format!("a test failed inside {service}"));
        return Ok(());
    }
    match finished.status.and_then(|status| status.code()).and_then(why_it_did_not_start) {
        Some(why) => results.failed("service", &format!("{service} cannot start: {why}")),
        None => results.failed("service", &format!("inside {service}, `check` {failure}")),
    }
}

struct Shown {
    any_failed: bool,
}

/// Passes on each line as it comes.
fn run(
    unit: &Unit,
    properties: &[String],
    context: &Context,
    screen: &mut Screen,
) -> Result<Finished<Shown>> {
    let mut systemd_run = Command::new("systemd-run");
    systemd_run.args(["--quiet", "--pipe", "--wait", "--collect"]);
    systemd_run.arg(format!("--property=RuntimeMaxSec={}", LONGEST_CHECK.0));
    systemd_run.args(properties.iter().map(|line| format!("--property={line}")));
    systemd_run.arg("--").arg(program(unit)?).args(["check", "--inside", unit.service.name()]);
    systemd_run.args(["--now", &context.now.to_string(), "--config"]).arg(unit.settings());

    let show = |output| {
        let mut any_failed = false;
        for line in BufReader::new(output).lines().map_while(Result::ok) {
            any_failed |= line.starts_with("FAIL");
            let _ = screen.line(line);
            let _ = screen.flush();
        }
        Shown { any_failed }
    };
    // A unit may hold a secret, so the command is kept out of the log.
    let unlogged = || command::run(&mut systemd_run, LONGEST_CHECK, show);
    tracing::subscriber::with_default(NoSubscriber::default(), unlogged)
}

/// systemd-run does not add lines up as a unit does. An empty `RestrictAddressFamilies=` would allow
/// none in place of all, and a second list of capabilities would replace the first.
fn properties(unit: &Unit) -> Vec<String> {
    let keys: BTreeSet<_> = unit.lines.iter().map(|(key, _)| key.as_str()).collect();
    let mut properties = Vec::new();
    for key in keys {
        let values = unit.values(key);
        if key == "CapabilityBoundingSet" && !values.concat().contains('~') {
            properties.push(format!("{key}={}", values.join(" ")));
        } else if !NOT_COPIED.iter().any(|start| key.starts_with(start)) {
            properties.extend(values.iter().map(|value| format!("{key}={value}")));
        }
    }
    properties
}

/// The unit's own, unless that is a site's wrapper.
fn program(unit: &Unit) -> Result<PathBuf> {
    match unit.words("ExecStart").first() {
        Some(own) if own.starts_with('/') && own.ends_with("/jobaudit") => Ok(own.into()),
        _ => Ok(std::env::current_exe()?),
    }
}
