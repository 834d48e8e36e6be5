//! `watch`: samples running jobs, and warns the owners of those that are idle.

mod look;
mod one_job;

use std::io::Write;

use anyhow::Result;

pub use look::check;
pub use one_job::look_at;

use super::ending::refuse;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::report::write::{Form, Screen};
use crate::report::{contacts, watch};
use crate::store::{Lock, Store};
use crate::weekly;
use crate::weekly::running::{Pass, Seen, stop};
use crate::weekly::{Options, Run};

/// Sample running jobs, and warn the owners of those that are idle
///
/// Run it every 15 minutes: a job is idle once its samples have shown no work for `idle_for`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit watch
  jobaudit watch --dry-run --json")]
pub struct Args {
    /// Show the idle jobs and the mail, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Only this configured cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.dry_run, self.cluster.as_deref(), self.output.form(), context, screen)
    }
}

pub fn run(
    dry_run: bool,
    only: Option<&str>,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let config = &context.config;
    let clusters = look::clusters(config, only)?;
    let templates = config.templates().map_err(refuse)?;
    let options = Options { dry_run, ..Options::default() };
    let run = Run::new(config, &templates, options, 1, context.now).map_err(refuse)?;

    // A lock of its own, so that a slow scheduler keeps out the next pass and not the weekly run.
    let (store, _only_pass) = if dry_run {
        (Store::scratch_copy(&config.state_dir)?, None)
    } else if let Some(lock) = Lock::try_watch(&config.state_dir)? {
        (context.store_or_new()?, Some(lock))
    } else {
        tracing::warn!("an earlier `jobaudit watch` is still running, so this one does nothing");
        return Ok(Ending::Done);
    };

    run.directory.recall(&store)?;
    let mut pass = Pass::new(&run, &store);
    let seen = look::at_each(&clusters, &mut pass)?;
    pass.act_on(&seen)?;
    let in_doubt = stop::in_doubt(&store, &mut pass.failures)?;
    pass.notes.iter().for_each(|note| tracing::warn!("{note}"));
    let faults = [&pass.failures[..], &pass.notes].concat();
    store.keep_watch_faults(&faults)?;
    if !faults.is_empty() {
        pass.messages.extend(weekly::alert(&run, &store, &faults, true)?);
    }
    in_doubt.iter().try_for_each(|warning| store.command_failed(warning, stop::INTERRUPTED))?;
    let undelivered = pass.deliver()?;
    pass.start_clocks(&seen, || context.elapsed())?;

    let printed = print(&pass, &seen, form, screen);
    match Ending::after(&[pass.failures, undelivered].concat()) {
        Ending::Done => printed.map(|()| Ending::Done),
        troubled => Ok(troubled),
    }
}

fn print(pass: &Pass, seen: &[Seen], form: Form, screen: &mut Screen) -> Result<()> {
    if form != Form::People {
        return screen.rows(
            form,
            pass.decided.iter().map(|(idle, decision)| watch::IdleJob::new(idle, *decision)),
        );
    }

    for id in pass.messages.iter().filter(|_| pass.run.options.dry_run) {
        if let Some((message, (text, _))) =
            pass.store.message(&id.to_string())?.zip(pass.store.body(*id)?)
        {
            screen.show(contacts::document::unsent(&message, &text))?;
        }
    }
    if !pass.decided.is_empty() {
        screen.table(watch::table(&pass.decided))?;
    }
    for Seen { settings, running, judged, .. } in seen {
        screen.say(watch::in_brief(&settings.name, running.len(), judged))?;
    }
    if pass.run.options.dry_run {
        screen.say("Dry run: nothing was recorded, sent or run.")?;
    }
    Ok(screen.flush()?)
}
