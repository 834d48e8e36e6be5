use anyhow::{Context as _, Result};

use super::output::Output;
use super::selection::{Selection, conclude, read_anything, read_each};
use super::{Context, Ending, refuse};
use crate::analysis::backtest::Backtest;
use crate::report::listing::Csv;
use crate::report::terminal::{self, Screen};

/// Measure how safe and how useful memory advice would have been on a log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit backtest last-year.txt.gz
  jobaudit backtest last-year.txt.gz --per-job --csv")]
pub struct Args {
    /// List each advised job, as JSON unless --csv is given
    #[arg(long)]
    per_job: bool,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut sources = self.selection.sources(context)?;
        if sources.iter().any(|(source, _)| source.settings.is_live()) {
            return Err(refuse(
                "a back-test reads months of records twice, so it needs them in a file; save them with sacct first",
            ));
        }
        // The log is read twice, and a pipe can be read only once.
        let mut copies = Vec::new();
        for path in sources.iter_mut().flat_map(|(source, _)| &mut source.settings.files) {
            if let Some(copy) = crate::input::copy_if_pipe(path)
                .context("cannot copy the input to a temporary file; set TMPDIR")?
            {
                copy.path().clone_into(path);
                copies.push(copy);
            }
        }
        let (settings, mut backtest, mut csv) =
            (self.selection.settings(context), Backtest::default(), Csv::default());
        let failures = read_each(&sources, |source, query| {
            backtest.read(source, query, &settings, &mut |job| {
                if self.per_job { self.output.row(screen, &mut csv, &job) } else { Ok(()) }
            })
        })?;
        if !self.per_job && read_anything(&backtest.records, &failures) {
            self.output.list(screen, &backtest.scores(), "", |screen, _| {
                terminal::records::backtest(screen, &backtest)
            })?;
        }
        Ok(conclude(&backtest.records, failures, backtest.records.notes.iter().cloned()))
    }
}
