//! Readings taken on a compute node, in the protocols that schedulers ask for them in.

use std::io::{BufRead, Write};
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::Result;

use crate::model::{Bytes, text};

/// A dead file server never answers, and must not hold up the other readings.
const PATIENCE: Duration = Duration::from_secs(5);

/// A filesystem, under the name that the scheduler has for its free space.
#[derive(Clone)]
pub struct Filesystem {
    pub name: String,
    pub path: PathBuf,
}

impl std::str::FromStr for Filesystem {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('=') {
            Some((name, path)) if text::is_plain_name(name) && !path.is_empty() => {
                Ok(Self { name: name.into(), path: path.into() })
            }
            _ => Err(
                "write NAME=PATH, such as scratch=/scratch, with a name of letters, digits and _"
                    .into(),
            ),
        }
    }
}

/// Free and total space.
type Space = Result<(Bytes, Bytes), String>;

pub struct Probe {
    /// Each with the question that is still unanswered, so that only one is ever waiting.
    filesystems: Vec<(Filesystem, Option<Receiver<Space>>)>,
}

fn ask(path: PathBuf) -> Receiver<Space> {
    let (answer, answered) = mpsc::channel();
    let _ = std::thread::Builder::new().spawn(move || {
        let space = nix::sys::statvfs::statvfs(&path).map(|found| {
            let bytes = |blocks: u64| Bytes(blocks.saturating_mul(found.fragment_size()));
            // What an ordinary user can have, which leaves out the blocks kept for root.
            (bytes(found.blocks_available()), bytes(found.blocks()))
        });
        answer.send(space.map_err(|error| {
            format!("cannot measure {}: {}; check the path", path.display(), error.desc())
        }))
    });
    answered
}

impl Probe {
    pub fn new(filesystems: impl IntoIterator<Item = Filesystem>) -> Self {
        Self { filesystems: filesystems.into_iter().map(|filesystem| (filesystem, None)).collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.filesystems.is_empty()
    }

    pub fn read(&mut self) -> Vec<(&Filesystem, Space)> {
        let mut readings = Vec::new();
        for (filesystem, waiting) in &mut self.filesystems {
            let answered = waiting.take().unwrap_or_else(|| ask(filesystem.path.clone()));
            let answer = answered.recv_timeout(PATIENCE);
            *waiting = matches!(answer, Err(RecvTimeoutError::Timeout)).then_some(answered);
            readings.push((
                &*filesystem,
                answer.unwrap_or_else(|_| {
                    Err(format!("{} does not answer", filesystem.path.display()))
                }),
            ));
        }
        readings
    }

    /// Names and free MiB. One that cannot be measured is left out, since 0 would be a reading.
    fn free_mib(&mut self) -> Vec<(String, u64)> {
        let readings = self.read().into_iter().filter_map(|(filesystem, space)| {
            let (free, _) = space.inspect_err(|cause| tracing::warn!("{cause}")).ok()?;
            Some((filesystem.name.clone(), free.0 / Bytes::MIB.0))
        });
        readings.collect()
    }

    /// LSF's eLIM: `count name value ...`, until the write fails or, with no interval, once.
    pub fn elim(&mut self, out: &mut impl Write, interval: Option<Duration>) -> Result<()> {
        loop {
            let readings = self.free_mib();
            let pairs: String =
                readings.iter().map(|(name, free)| format!(" {name} {free}")).collect();
            writeln!(out, "{}{pairs}", readings.len())?;
            out.flush()?;
            let Some(interval) = interval else { return Ok(()) };
            std::thread::sleep(interval);
        }
    }

    /// Grid Engine's load sensor: a report for each line of input, until `quit`.
    pub fn load_sensor(
        &mut self,
        host: &str,
        input: impl BufRead,
        out: &mut impl Write,
    ) -> Result<()> {
        for line in input.split(b'\n') {
            if line?.trim_ascii() == b"quit" {
                break;
            }
            writeln!(out, "begin")?;
            self.free_mib()
                .iter()
                .try_for_each(|(name, free)| writeln!(out, "{host}:{name}:{free}M"))?;
            writeln!(out, "end")?;
            out.flush()?;
        }
        Ok(())
    }
}
