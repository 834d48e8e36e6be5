//! `generate`: a large made-up log.

use std::io::Write;

use anyhow::Result;

use super::ending::{Ending, refuse};
use crate::demo::workload::{Variety, Workload};
use crate::model::{Calendar, Week};
use crate::report::write::Screen;
use crate::scheduler::Format;
use crate::scheduler::made_up::LogWriter;

/// Print a made-up log, for benchmarks and trials
///
/// The same seed gives the same jobs in every format. Times are in UTC.
#[derive(clap::Args)]
#[command(after_help = "Example:
  jobaudit generate --settings --format pbs > pbs.toml
  jobaudit generate --format pbs --jobs 1000000 | jobaudit audit - --config pbs.toml")]
pub struct Args {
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

impl Args {
    pub fn run(self, screen: &mut Screen) -> Result<Ending> {
        if self.settings {
            return settings(self.format, screen);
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
        let options = Options {
            format,
            jobs,
            users,
            weeks,
            last_week: week,
            seed,
            variety: Variety { unique_names, family_size },
            jobstats,
        };
        log(&options, screen)
    }
}

pub struct Options {
    pub format: Format,
    pub jobs: u64,
    pub users: u32,
    pub weeks: i32,
    pub last_week: Week,
    pub seed: u64,
    pub variety: Variety,
    pub jobstats: bool,
}

pub fn log(options: &Options, screen: &mut Screen) -> Result<Ending> {
    let writer = LogWriter::of(options.format).map_err(refuse)?;
    let first_week = options.last_week - (options.weeks - 1);
    let period = Calendar::new(tz::TimeZone::utc()).period(first_week, options.last_week);

    let jobs = Workload::new(options.seed, options.users, options.jobs, period, options.variety);
    writer.write(screen, jobs, options.jobstats)?;
    Ok(Ending::Done)
}

/// The settings that describe the made-up cluster.
pub fn settings(format: Format, screen: &mut Screen) -> Result<Ending> {
    let cluster = LogWriter::of(format).map_err(refuse)?.cluster_settings();
    write!(screen, "timezone = \"UTC\"\n\n{cluster}")?;
    Ok(Ending::Done)
}
