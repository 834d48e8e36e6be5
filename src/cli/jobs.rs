use anyhow::Result;

use super::output::Output;
use super::selection::{Selection, conclude, read_each};
use super::{Context, Ending};
use crate::analysis::inspect::JobRecord;
use crate::analysis::read::{cluster_of, lens};
use crate::report::listing::Csv;
use crate::report::terminal::Screen;
use crate::report::terminal::records::{job_row, job_table};
use crate::scheduler::{Keep, Query, Records};

/// A table must see its rows to size its columns, so a long list is several tables.
const ROWS_A_TABLE: usize = 5000;

/// List the jobs as they were understood
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit jobs sacct.txt --user ana
  zcat accounting.gz | jobaudit jobs - --csv > jobs.csv")]
pub struct Args {
    /// Only this user's
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Also list repeats, and jobs that never started or have not ended
    #[arg(long)]
    every_record: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let settings = self.selection.settings(context);
        let (mut records, mut table, mut csv) = (Records::default(), job_table(), Csv::default());
        let failures = read_each(&self.selection.sources(context)?, |source, query| {
            let keep = if self.every_record { Keep::EveryRecord } else { Keep::Finished };
            let query = Query {
                keep,
                resources: !self.output.is_for_people(),
                user: self.user.clone(),
                ..query.clone()
            };
            let lens = lens(source, &settings);
            records.absorb(source.read(&query, &mut |job| {
                let record = JobRecord::new(cluster_of(source, job), &lens.look(job));
                if !self.output.is_for_people() {
                    return self.output.row(screen, &mut csv, &record);
                }
                table.add(job_row(&record, &source.calendar));
                if table.row_count() == ROWS_A_TABLE {
                    screen.table(&table)?;
                    table.clear();
                }
                Ok(())
            })?);
            Ok(())
        })?;
        if table.row_count() > 0 {
            screen.table(&table)?;
        }
        std::io::Write::flush(screen)?;
        let summary =
            (records.read > records.used && records.unreadable() == 0).then(|| records.summary());
        Ok(conclude(&records, failures, records.notes.iter().cloned().chain(summary)))
    }
}
