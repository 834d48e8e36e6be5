//! `backtest`: how memory advice would have done.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, copy_pipes, read_anything, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::backtest::Backtest;
use crate::render::{Form, Listing, Screen};
use crate::view::backtest::{AdvisedJob, Score};
use crate::view::terminal;
use crate::view::words;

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
            Form::People => screen.show(terminal::backtest::printout(&backtest))?,
            _ => screen.rows(form, backtest.scores().iter().map(Score::from))?,
        }
    }
    Ok(conclude(&backtest.records, failures, words::reading_notes(&backtest.records)))
}
