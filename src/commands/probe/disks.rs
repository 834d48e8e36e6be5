//! Free space, from filesystems that may never answer.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use crate::model::Bytes;

/// A dead file server never answers, and must not hold up the other readings.
const PATIENCE: Duration = Duration::from_secs(5);

/// A filesystem, under the name that the scheduler has for its free space.
#[derive(Clone)]
pub struct Filesystem {
    pub name: String,
    pub path: PathBuf,
}

#[derive(Clone, Copy)]
pub struct Space {
    /// What an ordinary user can have, which leaves out the blocks kept for root.
    pub free: Bytes,
    pub total: Bytes,
}

type Answer = Result<Space, String>;

pub struct Disk {
    pub filesystem: Filesystem,
    /// The question that is still unanswered, so that only one is ever waiting.
    waiting: Option<Receiver<Answer>>,
}

impl Disk {
    pub fn new(filesystem: &Filesystem) -> Self {
        Self { filesystem: filesystem.clone(), waiting: None }
    }

    pub fn measure(&mut self) -> Answer {
        let path = &self.filesystem.path;
        let question = self.waiting.take().unwrap_or_else(|| ask(path.clone()));

        let answer = question.recv_timeout(PATIENCE);
        if matches!(answer, Err(RecvTimeoutError::Timeout)) {
            self.waiting = Some(question);
        }
        answer.unwrap_or_else(|_| Err(format!("{} does not answer", path.display())))
    }
}

fn ask(path: PathBuf) -> Receiver<Answer> {
    let (answer, answered) = mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || answer.send(space_at(&path)));
    answered
}

fn space_at(path: &std::path::Path) -> Answer {
    let found = nix::sys::statvfs::statvfs(path).map_err(|error| {
        format!("cannot measure {}: {}; check the path", path.display(), error.desc())
    })?;
    let bytes = |blocks: u64| Bytes(blocks.saturating_mul(found.fragment_size()));
    Ok(Space { free: bytes(found.blocks_available()), total: bytes(found.blocks()) })
}
