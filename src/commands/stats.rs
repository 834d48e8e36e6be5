//! `stats`: sums by any key.

use anyhow::Result;

use super::ending::refuse;
use super::reading::{conclude, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::stats::Stats;
use crate::render::{Form, Screen};
use crate::tally::Label;
use crate::view::stats::StatsRow;
use crate::view::terminal;
use crate::view::words;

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
            screen.show(terminal::stats::printout(&stats, &rows, by, &settings.prices))?
        }
        _ => screen.rows(form, rows.iter().map(StatsRow::from))?,
    }
    Ok(conclude(&stats.records, failures, words::reading_notes(&stats.records)))
}
