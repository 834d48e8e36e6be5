//! Runs another program: no shell, a time limit, and its complaints kept.
//!
//! The limit does not rest on the program's ending. One that runs through sudo is out of our reach,
//! and its children hold its pipes open.

use std::io::{self, ErrorKind, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::model::{Seconds, text};

const MOST_STDERR: u64 = 16 << 10;
const MOST_CAPTURED: u64 = 256 << 20;
const BETWEEN_LOOKS: Duration = Duration::from_micros(200);
/// For sudo to pass a signal on, and for a killed program to go.
const TIME_TO_END: Duration = Duration::from_millis(500);

pub struct Finished<T> {
    pub output: T,
    /// `None` if it was given up on at the time limit.
    pub status: Option<ExitStatus>,
    /// The program itself did, even if its output never ended.
    pub has_succeeded: bool,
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

/// A program's output, which ends at the deadline.
pub struct Until<P> {
    pipe: P,
    deadline: Instant,
}

impl<P: Read + AsFd> Read for Until<P> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(left) = self.deadline.checked_duration_since(Instant::now()) {
            let mut pipe = [PollFd::new(self.pipe.as_fd(), PollFlags::POLLIN)];
            if poll(&mut pipe, PollTimeout::try_from(left).unwrap_or(PollTimeout::MAX))? > 0 {
                return self.pipe.read(buffer);
            }
        }
        Ok(0)
    }
}

pub type Output = Until<ChildStdout>;

/// Hands the program's output to `read` while it runs.
pub fn run<T>(
    command: &mut Command,
    limit: Seconds,
    read: impl FnOnce(Output) -> T,
) -> Result<Finished<T>> {
    let program = command.get_program().to_string_lossy().into_owned();
    tracing::debug!("running {command:?}");
    // A group of its own lets the limit also end the children of a wrapper script.
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!("cannot run {program}: it is not installed, or not on PATH")
        }
        Err(error) => bail!("cannot run {program}: {error}"),
    };
    let (Some(stdout), Some(stderr)) = (child.stdout.take(), child.stderr.take()) else {
        bail!("cannot run {program}: its pipes could not be opened")
    };

    let deadline = Instant::now() + limit.duration();
    std::thread::scope(|scope| {
        let complaints = scope.spawn(move || start_of(Until { pipe: stderr, deadline }));
        let output = read(Until { pipe: stdout, deadline });
        let is_whole = Instant::now() < deadline;
        let stderr = complaints.join().unwrap_or_default();

        let exit = wait(&mut child, deadline)?;
        let status = exit.filter(|_| is_whole);
        if status.is_none() {
            end(&mut child)?;
        }
        Ok(Finished {
            output,
            status,
            has_succeeded: exit.is_some_and(|exit| exit.success()),
            stderr,
        })
    })
}

fn start_of(mut complaints: impl Read) -> String {
    let mut kept = Vec::new();
    let _ = complaints.by_ref().take(MOST_STDERR).read_to_end(&mut kept);
    let _ = io::copy(&mut complaints, &mut io::sink());
    super::open::text(&kept).into_owned()
}

fn wait(child: &mut Child, deadline: Instant) -> io::Result<Option<ExitStatus>> {
    loop {
        match child.try_wait()? {
            None if Instant::now() < deadline => std::thread::sleep(BETWEEN_LOOKS),
            status => return Ok(status),
        }
    }
}

fn end(child: &mut Child) -> Result<()> {
    let group = Pid::from_raw(i32::try_from(child.id())?);
    for signal in [Signal::SIGTERM, Signal::SIGKILL] {
        let _ = killpg(group, signal);
        wait(child, Instant::now() + TIME_TO_END)?;
    }
    Ok(())
}

/// Runs a program to its end and keeps what it printed.
pub fn capture(command: &mut Command, limit: Seconds) -> Result<Finished<String>> {
    run(command, limit, |stdout| {
        let mut bytes = Vec::new();
        let _ = stdout.take(MOST_CAPTURED).read_to_end(&mut bytes);
        super::open::text(&bytes).into_owned()
    })
}

/// The output of a program that must succeed.
pub fn output(command: &mut Command, limit: Seconds) -> Result<String> {
    let finished = capture(command, limit)?;
    match finished.failure(limit) {
        Some(failure) => bail!("{} {failure}", command.get_program().to_string_lossy()),
        None => Ok(finished.output),
    }
}
