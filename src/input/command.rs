//! Runs another program: no shell, a time limit, and its complaints kept.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{ChildStdout, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};

use anyhow::{Result, bail};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::model::{Seconds, text};

const MOST_STDERR: u64 = 16 << 10;
const MOST_CAPTURED: u64 = 256 << 20;

pub struct Finished<T> {
    pub output: T,
    /// `None` if it was stopped at the time limit.
    pub status: Option<ExitStatus>,
    pub stderr: String,
}

impl<T> Finished<T> {
    /// What went wrong, if anything did.
    pub fn failure(&self, limit: Seconds) -> Option<String> {
        let said = text::brief(self.stderr.trim(), 600);
        let said = if said.is_empty() { said } else { format!(": {said}") };
        match self.status {
            Some(status) if status.success() => None,
            Some(status) => Some(format!("failed ({status}){said}")),
            None => Some(format!("did not finish within {limit} and was stopped{said}")),
        }
    }
}

/// Feeds `input` to the program and hands its output to `read` while it runs.
pub fn run<T>(
    command: &mut Command,
    input: &[u8],
    limit: Seconds,
    read: impl FnOnce(ChildStdout) -> T,
) -> Result<Finished<T>> {
    let program = command.get_program().to_string_lossy().into_owned();
    tracing::debug!("running {command:?}");
    // A group of its own lets the limit also end the children of a wrapper script.
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("cannot run {program}: it is not installed, or not on PATH")
        }
        Err(error) => bail!("cannot run {program}: {error}"),
    };
    let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) = pipes else {
        bail!("cannot run {program}: its pipes could not be opened")
    };
    let group = Pid::from_raw(i32::try_from(child.id())?);
    let (done, wait_for_done) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            let late =
                wait_for_done.recv_timeout(limit.duration()) == Err(RecvTimeoutError::Timeout);
            late && killpg(group, Signal::SIGKILL).is_ok()
        });
        // A program that exits without reading says so through its status.
        scope.spawn(move || stdin.write_all(input).is_ok());
        let complaints = scope.spawn(move || {
            let mut kept = Vec::new();
            let _ = stderr.by_ref().take(MOST_STDERR).read_to_end(&mut kept);
            let _ = std::io::copy(&mut stderr, &mut std::io::sink());
            super::open::text(&kept).into_owned()
        });
        let output = read(stdout);
        let stderr = complaints.join().unwrap_or_default();
        let status = child.wait()?;
        drop(done);
        let stopped = watchdog.join().unwrap_or(false) && !status.success();
        Ok(Finished { output, status: (!stopped).then_some(status), stderr })
    })
}

/// Runs a program to its end and keeps what it printed.
pub fn capture(command: &mut Command, input: &[u8], limit: Seconds) -> Result<Finished<String>> {
    run(command, input, limit, |stdout| {
        let mut bytes = Vec::new();
        let _ = stdout.take(MOST_CAPTURED).read_to_end(&mut bytes);
        super::open::text(&bytes).into_owned()
    })
}

/// The output of a program that must succeed.
pub fn output(command: &mut Command, limit: Seconds) -> Result<String> {
    let finished = capture(command, &[], limit)?;
    match finished.failure(limit) {
        Some(failure) => bail!("{} {failure}", command.get_program().to_string_lossy()),
        None => Ok(finished.output),
    }
}
