//! The arguments of the commands that need neither records nor a database.

use std::path::PathBuf;

use anyhow::Result;

use super::shared::Output;
use crate::commands::probe::Filesystem;
use crate::commands::{Context, Ending, demo, generate, probe, rules};
use crate::model::{Seconds, Week, text};
use crate::render::{Form, Screen};
use crate::scheduler::Format;

/// Play some weeks of a made-up cluster through the real weekly run
///
/// Mail is written to files, and nothing leaves this machine.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit demo")]
pub struct Demo {
    /// A new or empty folder, or that of an earlier demo
    #[arg(value_name = "DIR", default_value = "jobaudit-demo")]
    folder: PathBuf,
}

impl Demo {
    pub fn run(self, now: Option<&str>, screen: &mut Screen) -> Result<Ending> {
        let program = std::env::args_os().next().unwrap_or("jobaudit".into());
        demo::run(&self.folder, &program.to_string_lossy(), now, screen)
    }
}

/// List the rules as they are set, or explain one
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit rules
  jobaudit rules low-memory")]
pub struct Rules {
    /// The rule to explain
    name: Option<String>,
    /// Explain every rule, as the manual's page
    #[arg(long, hide = true)]
    markdown: bool,
    #[command(flatten)]
    output: Output,
}

impl Rules {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        rules::list(self.name.as_deref(), self.output.form(), context, screen)
    }

    /// Whether what is asked for is an explanation, which needs no settings.
    pub fn explains(&self) -> bool {
        self.markdown || (self.name.is_some() && self.output.form() == Form::People)
    }

    pub fn explain(self, screen: &mut Screen) -> Result<Ending> {
        rules::explain(self.name.as_deref(), self.markdown, screen)
    }
}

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
pub struct Probe {
    /// The scheduler's name for the resource, and a path on the filesystem
    #[arg(value_name = "NAME=PATH", required = true, value_parser = filesystem)]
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

impl Probe {
    pub fn run(self, screen: &mut Screen) -> Result<Ending> {
        let host = self.host.as_deref();
        let interval = (!self.once).then_some(self.interval);
        match self.protocol {
            Protocol::Json => probe::json(&self.filesystems, host, screen),
            Protocol::Elim => probe::elim(&self.filesystems, interval, screen),
            Protocol::LoadSensor => probe::load_sensor(&self.filesystems, host, screen),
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

/// Print a made-up log, for benchmarks and trials
///
/// The same seed gives the same jobs in every format. Times are in UTC.
#[derive(clap::Args)]
#[command(after_help = "Example:
  jobaudit generate --settings --format pbs > pbs.toml
  jobaudit generate --format pbs --jobs 1000000 | jobaudit audit - --config pbs.toml")]
pub struct Generate {
    /// slurm, pbs, gridengine or lsf
    #[arg(long, default_value = "slurm")]
    format: Format,
    /// How many jobs
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    jobs: u64,
    /// How many users
    #[arg(long, value_name = "N", default_value = "500", value_parser = clap::value_parser!(u32).range(1..=200_000))]
    users: u32,
    /// How many weeks they end in
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(i32).range(1..=1000))]
    weeks: i32,
    /// The last of those weeks
    #[arg(long, default_value = "2026-W50")]
    week: Week,
    /// What the log is drawn from
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Give every job a name that shares nothing with any other
    #[arg(long)]
    unique_names: bool,
    /// Let about so many jobs share a user, name and request, as in real logs only about ten do
    #[arg(long, value_name = "JOBS")]
    family_size: Option<std::num::NonZeroU32>,
    /// Give every Slurm job a Jobstats summary
    #[arg(long)]
    jobstats: bool,
    /// Print the settings that describe the made-up cluster instead
    #[arg(long)]
    settings: bool,
}

impl Generate {
    pub fn run(self, screen: &mut Screen) -> Result<Ending> {
        if self.settings {
            return generate::settings(self.format, screen);
        }

        let Self {
            format,
            jobs,
            users,
            weeks,
            week,
            seed,
            unique_names,
            family_size,
            jobstats,
            ..
        } = self;
        let options = generate::Options {
            format,
            jobs,
            users,
            weeks,
            last_week: week,
            seed,
            variety: generate::workload::Variety { unique_names, family_size },
            jobstats,
        };
        generate::log(&options, screen)
    }
}
