//! `backtest`: how memory advice would have done.

use anyhow::{Context as _, Result};
use tempfile::NamedTempFile;

use super::ending::refuse;
use super::reading::{conclude, read_anything, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::backtest::Backtest;
use crate::input::copy_if_pipe;
use crate::render::{Form, Listing, Screen};
use crate::scheduler::{Query, Source};
use crate::view::backtest::{AdvisedJob, Score};
use crate::view::terminal;

pub fn run(
    selection: &Selection,
    per_job: bool,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let settings = selection.settings(context);
    let mut sources = selection.sources(context)?;
    if sources.iter().any(|(source, _)| source.settings.is_live()) {
        return Err(refuse(
            "a back-test reads months of records twice, so it needs them in a file; save them with sacct first",
        ));
    }
    let _copies = replace_pipes(&mut sources)?;

    let mut backtest = Backtest::default();
    let mut listing = Listing::new(form);
    let failures = read_each(&sources, |source, query| {
        backtest.read(source, query, &settings, &mut |job| {
            if per_job { listing.row(screen, &AdvisedJob::from(&job)) } else { Ok(()) }
        })
    })?;

    if !per_job && read_anything(&backtest.records, &failures) {
        match form {
            Form::People => screen.show(terminal::backtest::printout(&backtest))?,
            _ => screen.rows(form, backtest.scores().iter().map(Score::from))?,
        }
    }
    Ok(conclude(&backtest.records, failures, backtest.records.notes.iter().cloned()))
}

/// The log is read twice, and a pipe can be read only once. The copies last until they are dropped.
fn replace_pipes(sources: &mut [(Source, Query)]) -> Result<Vec<NamedTempFile>> {
    let mut copies = Vec::new();
    for path in sources.iter_mut().flat_map(|(source, _)| &mut source.settings.files) {
        let copy =
            copy_if_pipe(path).context("cannot copy the input to a temporary file; set TMPDIR")?;
        if let Some(copy) = copy {
            copy.path().clone_into(path);
            copies.push(copy);
        }
    }
    Ok(copies)
}
