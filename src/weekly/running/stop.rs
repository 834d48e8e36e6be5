//! The site's own command, for jobs that stay idle after their warning.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use super::seen::Seen;
use crate::followup::Delivery;
use crate::input::command;
use crate::model::{Audience, IdleJob, Kind, Seconds, Timestamp, Warning};
use crate::report::book::phrases::WatchDecision;
use crate::report::mail::{Reader, StoppedJob, stopped};
use crate::report::words::command_line;
use crate::store::{NewMessage, Store, stop_marks};
use crate::watch::is_due_for_command;
use crate::weekly::{Run, post};

const TIME_LIMIT: Seconds = Seconds(30);
pub const INTERRUPTED: &str = "watch was interrupted, so it may or may not have run";
const TIME_TO_TAKE_EFFECT: i64 = 600;
const RUNS_ON: &str = "it succeeded, and the job runs on";
const RUN_BEFORE: &str = "it was begun for this job before the database was restored";

/// Returns what was done about each of the `warned` jobs, which this pass has seen idle.
pub fn those_due(
    run: &Run,
    store: &Store,
    warned: &[(&IdleJob, Warning)],
    failures: &mut Vec<String>,
) -> Result<Vec<WatchDecision>> {
    let settings = &run.config.watch;
    let mut room = settings.max_commands;

    let mut decisions = Vec::new();
    for (idle, warning) in warned {
        if room == 0 || !is_due_for_command(warning, idle, settings, run.now) {
            decisions.push(WatchDecision::AlreadyWarned);
            continue;
        }
        room -= 1;

        let cluster = run.config.clusters.iter().find(|cluster| cluster.name == idle.cluster);
        let words = settings
            .command_for(cluster.map_or(&idle.cluster, |cluster| cluster.own_name()), &idle.job);
        let line = command_line(&words);
        store.begin_command(warning, &line, run.now)?;
        let outcome = if run.options.dry_run { Ok(()) } else { execute(&words, warning, run) };
        decisions.push(match outcome.map_err(|error| format!("{error:#}")) {
            Ok(()) => {
                store.command_succeeded(warning)?;
                WatchDecision::Stopped
            }
            Err(failure) => {
                store.command_failed(warning, &failure)?;
                failures.push(format!("`{line}` is not tried again: {failure}"));
                WatchDecision::CommandFailed
            }
        });
    }
    Ok(decisions)
}

/// Those whose command an earlier pass began and did not see end. Their owners are told nothing, as
/// we do not know what is true.
pub fn in_doubt(store: &Store, failures: &mut Vec<String>) -> Result<Vec<Warning>> {
    let warnings = store.commands_in_doubt()?;
    for warning in &warnings {
        let job = if warning.ended_at.is_some() { "has ended" } else { "runs on" };
        failures.push(format!(
"`{}` is not tried again: {INTERRUPTED}. The job {job}, and its owner has not been told",
            store.command_of(warning)?
));
    }
    Ok(warnings)
}

/// Returns a note on each job that runs on well after the command succeeded for it, once.
pub fn without_effect(store: &Store, seen: &[Seen], now: Timestamp) -> Result<Vec<String>> {
    let mut notes = Vec::new();
    for warning in store.stops_of_jobs_still_there(now - TIME_TO_TAKE_EFFECT)? {
        let on_its_cluster = seen.iter().filter(|cluster| cluster.settings.name == warning.cluster);
        let mut running = on_its_cluster.flat_map(|cluster| &cluster.running);
        if running.any(|job| warning.is_about(job) && !job.is_suspended) {
            store.command_failed(&warning, RUNS_ON)?;
            notes.push(format!(
                "`{}` is not tried again: {RUNS_ON}. Its owner was told that it was stopped",
                store.command_of(&warning)?
            ));
        }
    }
    Ok(notes)
}

fn execute(words: &[String], warning: &Warning, run: &Run) -> Result<()> {
    ensure!(stop_marks::add(&run.config.state_dir, warning)?, RUN_BEFORE);
    let (program, arguments) = words.split_first().context("the command is empty")?;
    let finished = command::capture(Command::new(program).args(arguments), TIME_LIMIT)?;
    // What it leaves in the background may hold its output open.
    match finished.failure(TIME_LIMIT).filter(|_| !finished.has_succeeded) {
        Some(failure) => bail!("{program} {failure}"),
        None => Ok(()),
    }
}

/// Also of what a pass did before it died. Returns the messages that it queued.
pub fn tell_owners(run: &Run, store: &Store) -> Result<Vec<i64>> {
    let mut by_user = BTreeMap::<String, Vec<(Warning, String)>>::new();
    for warning in
        store.untold_stops()?.into_iter().filter(|_| run.config.mail.delivery() == Delivery::Live)
    {
        let command = store.command_of(&warning)?;
        by_user.entry(warning.user.clone()).or_default().push((warning, command));
    }

    let mut queued = Vec::new();
    for (user, stops) in &by_user {
        let Ok(to) = run.directory.find(user) else { continue };
        let real_name = run.directory.real_name(user);
        let reader = Reader { user, real_name: real_name.as_deref() };
        let jobs = Vec::from_iter(stops.iter().map(|(warning, command)| StoppedJob {
            id: &warning.id,
            cluster: &warning.cluster,
            name: &warning.name,
            warned: run.config.calendar.show(warning.sent_at.unwrap_or(warning.seen_at)),
            command,
        }));
        let word = |whom: Option<&str>| {
            run.templates
                .message(stopped(reader, &jobs, &run.wording_for(&[user])).rehearsed_for(whom))
        };
        let new = NewMessage {
            user: Some(user),
            ..NewMessage::new(Audience::User, Kind::Stopped, run.this_week())
        };
        queued.extend(store.atomically(|| {
            stops.iter().try_for_each(|(warning, _)| store.mark_told(warning))?;
            post(run, store, new, &to, word)
        })?);
    }
    Ok(queued)
}
