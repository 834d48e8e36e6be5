//! `stats`: sums by any key.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::{Context, Ending, Selection};
use crate::report::stats::figures::Stats;
use crate::report::write::{Form, Screen};
use crate::report::{stats, words};
use crate::tally::Label;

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
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(&self.selection.into(), &self.by, self.output.form(), context, screen)
    }
}

pub fn run(
    selection: &Selection,
    by: &str,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let settings = selection.settings(context);
    let clusters = selection.open(context)?;

    let mut stats = Stats::new(by);
    let failures = read_each(&clusters, |cluster, query| stats.read(cluster, query, &settings))?;
    let rows = stats.rows(settings.prices.are_set());

    if stats.by.is_a_resource() && matches!(&rows[..], [only] if only.key.is_none()) {
        let mut keys = Label::BUILT_IN.to_vec();
        keys.extend(stats.resources.iter().map(String::as_str));
        let keys = keys.join(", ");
        return Err(refuse(format!("no job has a resource `{by}`; --by can be: {keys}")));
    }

    match form {
        _ if rows.is_empty() => {}
        Form::People => {
            screen.show(stats::document::printout(&stats, &rows, by, &settings.prices))?
        }
        _ => screen.rows(form, rows.iter())?,
    }
    Ok(conclude(&stats.records, failures, words::reading_notes(&stats.records)))
}
