//! `generate`: a large made-up log.

pub mod workload;

use std::io::Write;

use anyhow::Result;

use super::ending::{Ending, refuse};
use crate::model::{Calendar, Week};
use crate::render::Screen;
use crate::scheduler::Format;
use crate::scheduler::made_up::LogWriter;
use workload::{Variety, Workload};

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
