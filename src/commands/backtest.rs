//! `backtest`: how memory advice would have done.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, copy_pipes, read_anything, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::{Context, Ending, Selection};
use crate::report::backtest::json::{AdvisedJob, Score};
use crate::report::backtest::replay::Backtest;
use crate::report::write::{Form, Listing, Screen};
use crate::report::{backtest, words};

/// Measure how safe and how useful the advice would have been on a log
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit backtest last-year.txt.gz
  jobaudit backtest last-year.txt.gz --per-job --csv")]
pub struct Args {
    /// List each advised job, as JSON unless --csv is given
    #[arg(long)]
    per_job: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(&self.selection.into(), self.per_job, self.output.form(), context, screen)
    }
}

pub fn run(
    selection: &Selection,
    per_job: bool,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let settings = selection.settings(context);
    let mut clusters = selection.open(context)?;
    if clusters.iter().any(|(cluster, _)| cluster.settings.is_live()) {
        return Err(refuse(
            "a back-test reads months of records twice, so it needs them in a file; save them with sacct first",
        ));
    }
    let _copies = copy_pipes(&mut clusters)?;

    let mut backtest = Backtest::default();
    let mut listing = Listing::new(form);
    let failures = read_each(&clusters, |cluster, query| {
        backtest.read(cluster, query, &settings, &mut |job| {
            if per_job { listing.row(screen, &AdvisedJob::from(&job)) } else { Ok(()) }
        })
    })?;

    if !per_job && read_anything(&backtest.records, &failures) {
        match form {
            Form::People => screen.show(backtest::document::printout(&backtest))?,
            _ => screen.rows(form, backtest.scores().iter().map(Score::from))?,
        }
    }
    Ok(conclude(&backtest.records, failures, words::reading_notes(&backtest.records)))
}
