//! `audit`: findings, with no database or mail.

use std::io::Write;

use anyhow::Result;

use super::reading::{conclude, read_anything, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::{Context, Ending, Selection};
use crate::model::text::share;
use crate::report::audit::json::{Audit, FindingRow};
use crate::report::reading::overview::Overview;
use crate::report::write::{Form, Screen};
use crate::report::{audit, words};

/// Show findings, with no settings, database or mail needed
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit audit sacct.txt --nodes nodes.txt
  jobaudit audit /var/spool/pbs/server_priv/accounting --week 2026-W51 --json")]
pub struct Args {
    /// Show every finding and user, not just the worst
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(&self.selection.into(), self.all, self.output.form(), context, screen)
    }
}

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
                screen.show(audit::document::printout(&overview, &settings.prices, all))?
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
