//! `audit`: findings, with no database or mail.

use std::io::Write;

use anyhow::Result;

use super::reading::{conclude, read_anything, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::overview::Overview;
use crate::model::text::share;
use crate::render::{Form, Screen};
use crate::view::audit::{Audit, FindingRow};
use crate::view::terminal;
use crate::view::words;

pub fn run(
    selection: &Selection,
    all: bool,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let settings = selection.settings(context);
    let clusters = selection.open(context)?;

    let mut overview = Overview::default();
    let failures = read_each(&clusters, |cluster, query| overview.read(cluster, query, &settings))?;

    if read_anything(&overview.records, &failures) {
        match form {
            Form::People => {
                screen.show(terminal::audit::printout(&overview, &settings.prices, all))?
            }
            Form::Json => screen.json(&Audit::from(&overview))?,
            Form::Csv => screen.rows(form, overview.findings.iter().map(FindingRow::from))?,
        }
    }
    screen.flush()?;

    let mut notes =
        if form == Form::People { Vec::new() } else { words::overview_notes(&overview) };
    if form == Form::Csv {
        let judged = share(overview.summary.totals.judged_share());
        notes.push(format!("{judged} of core-hours were judged"));
    }
    Ok(conclude(&overview.records, failures, notes))
}

#[cfg(test)]
mod tests;
