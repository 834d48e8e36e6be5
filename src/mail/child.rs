//! A program that is handed a message. If it hangs, what it has read shows whether it can have sent it.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{self, Command, ExitStatus, Stdio};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use crate::model::{Seconds, text};

const BETWEEN_LOOKS: Duration = Duration::from_millis(2);
/// For removing a queue file that was begun.
const TIME_TO_TIDY: Seconds = Seconds(1);

pub struct Child {
    process: process::Child,
    group: Pid,
    /// Our own handle on the program's input.
    unread: PipeReader,
    writer: JoinHandle<io::Result<()>>,
    /// While this is open, the program has not seen the message's end.
    input: Option<PipeWriter>,
    /// Not a pipe, which a delivery in the background would hold open.
    complaints: File,
}

pub struct Ended {
    /// `None` if it had to be stopped.
    pub status: Option<ExitStatus>,
    pub read_it_all: bool,
    pub complaints: String,
}

impl Child {
    pub fn start(mut command: Command, message: Vec<u8>) -> Result<Self> {
        let (unread, input) = io::pipe()?;
        let mut to_write = input.try_clone()?;
        let complaints = File::from(memfd_create("complaints", MFdFlags::MFD_CLOEXEC)?);
        command.stdin(unread.try_clone()?).stdout(Stdio::null()).stderr(complaints.try_clone()?);

        let process = command.process_group(0).spawn()?;
        let group = Pid::from_raw(i32::try_from(process.id())?);
        let writer = std::thread::spawn(move || to_write.write_all(&message));
        Ok(Self { process, group, unread, writer, input: Some(input), complaints })
    }

    /// Whether it read the message, or ended, in time.
    pub fn reads_within(&mut self, limit: Seconds) -> bool {
        wait(limit, || self.has_read_it_all() || self.status().is_some())
    }

    /// Ends the message, which lets the program send it.
    pub fn let_it_send(&mut self, limit: Seconds) {
        self.input = None;
        wait(limit, || self.status().is_some());
    }

    /// Stops it if it still runs.
    pub fn end(mut self) -> Ended {
        let status = self.status();
        if status.is_none() {
            let _ = killpg(self.group, Signal::SIGTERM);
            wait(TIME_TO_TIDY, || self.status().is_some() && killpg(self.group, None).is_err());
            let _ = killpg(self.group, Signal::SIGKILL);
            wait(TIME_TO_TIDY, || self.status().is_some());
        }

        self.input = None;
        let left = io::copy(&mut self.unread, &mut io::sink()).unwrap_or(0);
        let mut said = Vec::new();
        let _ = self.complaints.rewind();
        let _ = self.complaints.take(4096).read_to_end(&mut said);
        let complaints = text::brief(String::from_utf8_lossy(&said).trim(), 200);
        Ended { status, read_it_all: left == 0, complaints }
    }

    fn status(&mut self) -> Option<ExitStatus> {
        self.process.try_wait().ok().flatten()
    }

    fn has_read_it_all(&self) -> bool {
        let mut pipe = [PollFd::new(self.unread.as_fd(), PollFlags::POLLIN)];
        self.writer.is_finished() && poll(&mut pipe, PollTimeout::ZERO) == Ok(0)
    }
}

fn wait(limit: Seconds, mut is_done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        if began.elapsed() > limit.duration() {
            return false;
        }
        std::thread::sleep(BETWEEN_LOOKS);
    }
    true
}
