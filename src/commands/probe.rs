//! `probe`: readings taken on a compute node, in the protocols that schedulers ask for them in.

mod disks;

use std::io::{BufRead, Write};

use anyhow::Result;

pub use disks::Filesystem;

use super::Ending;
use crate::model::text;
use crate::model::{Bytes, Seconds};
use crate::report::probe::DiskSpace;
use crate::report::write::Screen;
use disks::Disk;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Protocol {
    /// One object for each filesystem, in bytes
    Json,
    /// LSF's eLIM, in MB
    Elim,
    /// Grid Engine's load sensor
    LoadSensor,
}

/// Report a node's free disk space to its scheduler
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit probe scratch=/scratch tmp=/tmp
  jobaudit probe --protocol elim localscratch=/scratch
  jobaudit probe --protocol load-sensor scratch=/scratch")]
pub struct Args {
    /// The scheduler's name for the resource, and a path on the filesystem
    #[arg(value_name = "NAME=PATH", required = true, value_parser = filesystem)]
    filesystems: Vec<Filesystem>,
    /// How to report
    #[arg(long, value_enum, default_value = "json")]
    protocol: Protocol,
    /// The same as --protocol json
    #[arg(long, conflicts_with = "protocol")]
    json: bool,
    /// Between eLIM reports; at least 15s
    #[arg(long, value_name = "TIME", default_value = "30s")]
    interval: Seconds,
    /// Make one eLIM report and stop
    #[arg(long)]
    once: bool,
    /// The host that a load sensor reports for, or global [default: this one]
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
}

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Ending> {
        let host = self.host.as_deref();
        let interval = (!self.once).then_some(self.interval);
        match self.protocol {
            Protocol::Json => json(&self.filesystems, host, screen),
            Protocol::Elim => elim(&self.filesystems, interval, screen),
            Protocol::LoadSensor => load_sensor(&self.filesystems, host, screen),
        }
    }
}

fn filesystem(text: &str) -> Result<Filesystem, String> {
    match text.split_once('=') {
        Some((name, path)) if text::is_plain_name(name) && !path.is_empty() => {
            Ok(Filesystem { name: name.into(), path: path.into() })
        }
        _ => Err("write NAME=PATH, such as scratch=/scratch, with a name of letters, digits and _"
            .into()),
    }
}

/// LSF asks for no more than a report every 15 seconds.
const SHORTEST_INTERVAL: Seconds = Seconds(15);

fn host_name(given: Option<&str>) -> Result<String> {
    match given {
        Some(name) => Ok(name.to_owned()),
        None => Ok(nix::unistd::gethostname()?.to_string_lossy().into_owned()),
    }
}

pub fn json(filesystems: &[Filesystem], host: Option<&str>, screen: &mut Screen) -> Result<Ending> {
    let host = host_name(host)?;
    let mut problems = Vec::new();

    for filesystem in filesystems {
        let space = Disk::new(filesystem).measure().map_err(|cause| problems.push(cause)).ok();
        screen.json(&DiskSpace {
            host: host.clone(),
            name: filesystem.name.clone(),
            path: filesystem.path.to_string_lossy().into_owned(),
            free_bytes: space.map(|space| space.free),
            total_bytes: space.map(|space| space.total),
        })?;
    }
    Ok(Ending::after(&problems))
}

/// LSF's eLIM: `count name value ...`, until the write fails or, with no interval, once.
pub fn elim(
    filesystems: &[Filesystem],
    interval: Option<Seconds>,
    screen: &mut Screen,
) -> Result<Ending> {
    let mut disks: Vec<_> = filesystems.iter().map(Disk::new).collect();
    if let Ok(wanted) = std::env::var("LSF_RESOURCES") {
        disks.retain(|disk| wanted.split_whitespace().any(|name| name == disk.filesystem.name));
    }
    if disks.is_empty() {
        return Ok(Ending::NothingToReport);
    }

    loop {
        let readings = free_mib(&mut disks);
        let pairs: String = readings.iter().map(|(name, free)| format!(" {name} {free}")).collect();
        writeln!(screen, "{}{pairs}", readings.len())?;
        screen.flush()?;

        let Some(interval) = interval else { return Ok(Ending::Done) };
        std::thread::sleep(interval.max(SHORTEST_INTERVAL).duration());
    }
}

/// Grid Engine's load sensor: a report for each line of input, until `quit`.
pub fn load_sensor(
    filesystems: &[Filesystem],
    host: Option<&str>,
    screen: &mut Screen,
) -> Result<Ending> {
    let host = host_name(host)?;
    let mut disks: Vec<_> = filesystems.iter().map(Disk::new).collect();

    for line in std::io::stdin().lock().split(b'\n') {
        if line?.trim_ascii() == b"quit" {
            break;
        }

        writeln!(screen, "begin")?;
        for (name, free) in free_mib(&mut disks) {
            writeln!(screen, "{host}:{name}:{free}M")?;
        }
        writeln!(screen, "end")?;
        screen.flush()?;
    }
    Ok(Ending::Done)
}

/// Names and free MiB. One that cannot be measured is left out, since 0 would be a reading.
fn free_mib(disks: &mut [Disk]) -> Vec<(&str, u64)> {
    let mut readings = Vec::new();
    for disk in disks {
        match disk.measure() {
            Ok(space) => {
                readings.push((disk.filesystem.name.as_str(), space.free.0 / Bytes::MIB.0))
            }
            Err(cause) => tracing::warn!("{cause}"),
        }
    }
    readings
}
