//! Made-up logs in each scheduler's format.

use std::io::Write;

use anyhow::{Result, bail};

use super::{Format, gridengine, lsf, pbs, slurm};
use crate::model::made_up::MadeUpJob;

/// The format of the demo's logs.
pub const DEMO_FORMAT: Format = Format::Slurm;

const NODES: &str = r#"node = [
  { names = "cpu[001-200]", cores = 64, memory = "256G" },
  { names = "gpu[001-016]", cores = 64, memory = "512G", gpus = 4, gpu_type = "a100" },
]
"#;

/// Writes one job's records. The flag asks for a Jobstats summary, where the format has a place.
type WriteJob = fn(&mut dyn Write, &MadeUpJob, bool) -> Result<()>;

/// What it takes to write a log in one format.
pub struct LogWriter {
    format: Format,
    cluster_keys: &'static str,
    header: &'static str,
    write_job: WriteJob,
}

impl LogWriter {
    pub fn of(format: Format) -> Result<Self> {
        let writer = |cluster_keys, header, write_job: WriteJob| Self {
            format,
            cluster_keys,
            header,
            write_job,
        };
        Ok(match format {
            Format::Slurm => {
                writer(slurm::made_up::CLUSTER_KEYS, slurm::made_up::HEADER, slurm::made_up::write)
            }
            Format::Pbs => {
                writer(pbs::made_up::CLUSTER_KEYS, "", |out, job, _| pbs::made_up::write(out, job))
            }
            Format::GridEngine => writer(
                gridengine::made_up::CLUSTER_KEYS,
                gridengine::made_up::HEADER,
                |out, job, _| gridengine::made_up::write(out, job),
            ),
            Format::Lsf => {
                writer(lsf::made_up::CLUSTER_KEYS, "", |out, job, _| lsf::made_up::write(out, job))
            }
            Format::Swf => bail!("logs can be made for slurm, pbs, gridengine and lsf"),
        })
    }

    /// The `[[cluster]]` table that goes with these logs.
    pub fn cluster_settings(&self) -> String {
        let Self { format, cluster_keys, .. } = self;
        format!("[[cluster]]\nname = \"tiger\"\nformat = \"{format}\"\n{cluster_keys}{NODES}")
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        jobs: impl IntoIterator<Item = MadeUpJob>,
        jobstats: bool,
    ) -> Result<()> {
        out.write_all(self.header.as_bytes())?;
        jobs.into_iter().try_for_each(|job| (self.write_job)(out, &job, jobstats))
    }
}
