//! Made-up logs in each scheduler's format.

use std::io::Write;

use anyhow::{Context, Result};

use super::all;
use super::interface::MadeUpLog;
use super::settings::Format;
use crate::model::made_up::MadeUpJob;

/// The format of the demo's logs.
pub const DEMO_FORMAT: Format = Format::Slurm;

const NODES: &str = r#"node = [
  { names = "cpu[001-200]", cores = 64, memory = "256G" },
  { names = "gpu[001-016]", cores = 64, memory = "512G", gpus = 4, gpu_type = "a100" },
]
"#;

pub struct LogWriter {
    format: Format,
    log: MadeUpLog,
}

impl LogWriter {
    pub fn of(format: Format) -> Result<Self> {
        let log = all::of_format(format).and_then(|scheduler| scheduler.made_up_log());
        Ok(Self {
            format,
            log: log.context("logs can be made for slurm, pbs, gridengine and lsf")?,
        })
    }

    /// The `[[cluster]]` table that goes with these logs.
    pub fn cluster_settings(&self) -> String {
        let (format, keys) = (self.format, self.log.cluster_keys);
        format!("[[cluster]]\nname = \"tiger\"\nformat = \"{format}\"\n{keys}{NODES}")
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        jobs: impl IntoIterator<Item = MadeUpJob>,
        jobstats: bool,
    ) -> Result<()> {
        out.write_all(self.log.header.as_bytes())?;
        jobs.into_iter().try_for_each(|job| (self.log.write_job)(out, &job, jobstats))
    }
}
