use anyhow::Result;

use super::output::Output;
use super::selection::{Selection, conclude, read_each};
use super::{Context, Ending, refuse};
use crate::analysis::stats::{KEYS, Stats};
use crate::report::terminal::{self, Screen};

/// Sum up jobs, run time, wait, slots, efficiency and cost
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit stats accounting --by user
  jobaudit stats /var/spool/pbs/server_priv/accounting --by instancetype --from 2026-12-01")]
pub struct Args {
    /// user, account, partition, qos, cluster, state, day, week, month, or a site resource
    #[arg(long, value_name = "KEY", default_value = "all")]
    by: String,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let (settings, mut stats) = (self.selection.settings(context), Stats::new(&self.by));
        let failures = read_each(&self.selection.sources(context)?, |source, query| {
            stats.read(source, query, &settings)
        })?;
        let rows = stats.rows(settings.prices.are_set());
        if stats.is_by_resource() && matches!(&rows[..], [only] if only.key.is_none()) {
            let keys: Vec<_> =
                KEYS.into_iter().chain(stats.resources.iter().map(String::as_str)).collect();
            return Err(refuse(format!(
                "no job has a resource `{}`; --by can be: {}",
                self.by,
                keys.join(", ")
            )));
        }
        if !rows.is_empty() {
            self.output.list(screen, &rows, "", |screen, rows| {
                terminal::records::stats(screen, &stats, rows, &self.by, &settings.prices)
            })?;
        }
        Ok(conclude(&stats.records, failures, stats.records.notes.iter().cloned()))
    }
}
