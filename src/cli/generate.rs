use anyhow::Result;

use super::refuse;
use crate::demo::workload::Workload;
use crate::model::Week;
use crate::report::terminal::Screen;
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
    /// Give every Slurm job a Jobstats summary
    #[arg(long)]
    jobstats: bool,
    /// Print the settings that describe the made-up cluster instead
    #[arg(long)]
    settings: bool,
}

impl Args {
    pub(super) fn run(&self, screen: &mut Screen) -> Result<()> {
        let writer = LogWriter::of(self.format).map_err(refuse)?;
        if self.settings {
            return Ok(std::io::Write::write_all(
                screen,
                format!("timezone = \"UTC\"\n\n{}", writer.cluster_settings()).as_bytes(),
            )?);
        }
        let period = crate::model::Calendar::new(tz::TimeZone::utc())
            .period(self.week - (self.weeks - 1), self.week);
        let jobs = Workload::new(self.seed, self.users, self.jobs, period, self.unique_names);
        writer.write(screen, jobs, self.jobstats)
    }
}
