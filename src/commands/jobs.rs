//! `jobs`: the records as they were understood.

use std::io::Write;
use std::mem;

use anyhow::Result;

use super::reading::{conclude, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::{Context, Ending, Selection};
use crate::records::{Keep, Query, Records};
use crate::report::job::json::Job;
use crate::report::job::list::{empty_table, row};
use crate::report::reading::inspect::JobRecord;
use crate::report::words;
use crate::report::write::{Form, Listing, Screen};
use crate::tally::Run;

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
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let keep = if self.every_record { Keep::EveryRecord } else { Keep::Finished };
        run(&self.selection.into(), self.user.as_deref(), keep, self.output.form(), context, screen)
    }
}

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
