use anyhow::Result;
use serde_json::json;

use super::Ending;
use crate::model::Seconds;
use crate::probe::{Filesystem, Probe};
use crate::report::listing::json_line;
use crate::report::terminal::Screen;

/// LSF asks for no more than a report every 15 seconds.
const SHORTEST_INTERVAL: Seconds = Seconds(15);

#[derive(Clone, Copy, clap::ValueEnum)]
enum Protocol {
    /// One object for each filesystem, in bytes
    Json,
    /// LSF's eLIM, in MB
    #[value(alias = "lsf")]
    Elim,
    /// Grid Engine's load sensor
    #[value(alias = "gridengine")]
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
    #[arg(value_name = "NAME=PATH", required = true)]
    filesystems: Vec<Filesystem>,
    /// How to report
    #[arg(long, alias = "format", value_enum, default_value = "json")]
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
    pub(super) fn run(&self, screen: &mut Screen) -> Result<Ending> {
        let host = self.host.clone().map_or_else(
            || nix::unistd::gethostname().map(|name| name.to_string_lossy().into_owned()),
            Ok,
        )?;
        let all = self.filesystems.iter().cloned();
        match self.protocol {
            Protocol::LoadSensor => {
                Probe::new(all).load_sensor(&host, std::io::stdin().lock(), screen)?
            }
            Protocol::Elim => {
                let wanted = std::env::var("LSF_RESOURCES").ok();
                let mut probe = Probe::new(all.filter(|one| {
                    wanted
                        .as_ref()
                        .is_none_or(|names| names.split_whitespace().any(|name| name == one.name))
                }));
                if probe.is_empty() {
                    // This status tells LSF that we have nothing for this host and need no restart.
                    std::process::exit(
                        std::env::var("ELIM_ABORT_VALUE")
                            .ok()
                            .and_then(|value| value.parse().ok())
                            .unwrap_or(97),
                    );
                }
                probe.elim(
                    screen,
                    (!self.once).then(|| self.interval.max(SHORTEST_INTERVAL).duration()),
                )?;
            }
            Protocol::Json => {
                let mut problems = Vec::new();
                for (filesystem, space) in Probe::new(all).read() {
                    let (free, total) = space.map_err(|cause| problems.push(cause)).ok().unzip();
                    let path = filesystem.path.to_string_lossy();
                    json_line(
                        screen,
                        &json!({ "host": host, "name": filesystem.name, "path": path, "free_bytes": free, "total_bytes": total }),
                    )?;
                }
                return Ok(Ending::after(&problems));
            }
        }
        Ok(Ending::Done)
    }
}
