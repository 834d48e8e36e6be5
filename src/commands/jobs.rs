//! `jobs`: the records as they were understood.

use std::io::Write;
use std::mem;

use anyhow::Result;

use super::reading::{conclude, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::inspect::JobRecord;
use crate::render::{Form, Listing, Screen};
use crate::scheduler::{Keep, Query, Records};
use crate::tally::Run;
use crate::view::job::Job;
use crate::view::terminal::jobs::{empty_table, row};
use crate::view::words;

/// A table must see its rows to size its columns, so a long list is several tables.
const ROWS_A_TABLE: usize = 5000;

pub fn run(
    selection: &Selection,
    user: Option<&str>,
    keep: Keep,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let scheme = selection.settings(context).scheme();
    let clusters = selection.open(context)?;

    let mut table = empty_table();
    let mut listing = Listing::new(form);
    let mut show = |job: &JobRecord| {
        if form != Form::People {
            return listing.row(screen, &Job::from(job));
        }
        table.add(row(job, &context.config.calendar));
        if table.rows.len() == ROWS_A_TABLE {
            screen.table(mem::replace(&mut table, empty_table()))?;
        }
        Ok(())
    };

    let mut records = Records::default();
    let failures = read_each(&clusters, |cluster, query| {
        let resources = form != Form::People;
        let query = Query { keep, resources, user: user.map(str::to_owned), ..query.clone() };
        let read = cluster.read(&query, &mut |job| {
            let run = Run::of(job, &cluster.site.inventory, &scheme);
            show(&JobRecord::new(cluster.name_for(job), &run))
        })?;
        records.absorb(read);
        Ok(())
    })?;

    if !table.is_empty() {
        screen.table(table)?;
    }
    screen.flush()?;

    let mut notes = words::reading_notes(&records);
    if records.read > records.used && records.unreadable() == 0 {
        notes.push(records.summary());
    }
    Ok(conclude(&records, failures, notes))
}
