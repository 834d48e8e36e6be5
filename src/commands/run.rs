//! `run`: starts the weekly run, and says what it did.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;

use anyhow::Result;

use super::alarm::{self, Failure};
use super::dates::WeekName;
use super::ending::refuse;
use super::reading::warn_of_skips;
use super::shared_arguments::InputArgs;
use super::{Context, Ending, Input};
use crate::config;
use crate::followup::Delivery;
use crate::model::text::{count, share};
use crate::model::{Audience, Status};
use crate::report::book::phrases::{MailOutcome, Phrase};
use crate::report::write::Screen;
use crate::report::{contacts, words};
use crate::scheduler::ClusterSettings;
use crate::store::{AnotherRun, Store};
use crate::weekly::{self, Options, Outcome, Recorded, Run};

/// Do the weekly job: read, audit, decide, record and send
///
/// It audits every complete week that is not yet recorded (on a first run, only the last), and
/// writes to people about the newest. Repeating it sends nothing twice.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit run --dry-run
  jobaudit run --since 2026-W40 --no-mail
  jobaudit run --week 2026-W51 --force")]
pub struct Args {
    /// The week to audit: this, last, or one such as 2026-W51. An unfinished week is audited again
    /// when it is over
    #[arg(long)]
    week: Option<WeekName>,
    /// Also audit the weeks from this one on, to load history
    #[arg(long, value_name = "WEEK")]
    since: Option<WeekName>,
    /// Show the mail, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Record the weeks, and write to nobody
    #[arg(long)]
    no_mail: bool,
    /// Audit the week again although it is recorded. Nobody gets a second message
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    fn options(&self, context: &Context) -> Options {
        let Self { week, since, dry_run, no_mail, force, .. } = *self;
        let [week, since] = [week, since].map(|name| Some(name?.week(context)));
        Options { week, since, dry_run, no_mail, force }
    }

    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let options = self.options(context);
        run(&self.input.into(), options, context, screen)
    }
}

pub fn run(
    input: &Input,
    options: Options,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let last_week = options.week.unwrap_or(context.this_week() - 1);
    if options.since > Some(last_week) {
        return Err(refuse("--since must not be after the last week to audit"));
    }
    if last_week > context.this_week() {
        let this_week = context.this_week();
        return Err(refuse(format!(
            "{last_week} has not begun: it is now {this_week}. Check --week, and the clock"
        )));
    }

    let told = |error| tell_administrators(error, options, context);
    let names_its_input = input.cluster.is_some() || !input.files.is_empty();
    let clusters = input.clusters(context);
    let mut clusters = if names_its_input { clusters? } else { clusters.map_err(told)? };
    for unnamed in clusters.iter_mut().filter(|cluster| cluster.name.is_empty()) {
        unnamed.name = ClusterSettings::UNNAMED.into();
    }

    let config = &context.config;
    let templates = config.templates().map_err(refuse).map_err(told)?;
    let run = Run::new(config, &templates, options, input.threads(), context.now);
    let run = run.map_err(refuse).map_err(told)?;
    run.owners.faults().for_each(|fault| tracing::warn!("{fault}"));

    let (outcome, store) = weekly::run(&run, &clusters).map_err(told)?;
    if !options.dry_run {
        Failure::slip(&config.state_dir).remove();
    }
    log_notes(&outcome);
    let printed = print(&run, &outcome, &store, screen);

    // What went wrong matters more than a reader who has closed the pipe.
    match Ending::after(&[outcome.failures, outcome.problems].concat()) {
        Ending::Done => printed.map(|()| Ending::Done),
        troubled => Ok(troubled),
    }
}

/// Of an error that ends a run before it can queue word of it. Nobody may be watching the timer.
fn tell_administrators(error: anyhow::Error, options: Options, context: &Context) -> anyhow::Error {
    if !options.dry_run && options.picks_its_weeks() {
        weekly::keep_the_week_due(&context.config, context.now);
    }
    let error = context.explain(error);
    if !(options.dry_run || options.no_mail || error.is::<AnotherRun>()) {
        alarm::tell(alarm::keep(&format!("{error:#}"), context), context);
    }
    error
}

/// For a run whose settings cannot be loaded. What is left of them says whom to tell.
pub fn with_broken_settings(
    error: anyhow::Error,
    args: &Args,
    settings: Option<&Path>,
    now: Option<&str>,
) -> anyhow::Error {
    let Ok(context) = config::salvage(settings).and_then(|config| Context::new(config, now)) else {
        return error;
    };
    // Without it the site is still being set up, and whoever does that is reading the error.
    if !context.config.state_dir.exists() {
        return error;
    }
    tell_administrators(error, args.options(&context), &context)
}

/// Those of each cluster's newest week.
fn log_notes(outcome: &Outcome) {
    let mut told = BTreeSet::new();
    for Recorded { row, .. } in outcome.weeks.iter().rev() {
        if told.insert(&row.cluster) {
            warn_of_skips(&row.records);
            words::week_notes(row)
                .iter()
                .for_each(|note| tracing::info!("{}: {note}", row.cluster));
        }
    }
}

fn print(run: &Run, outcome: &Outcome, store: &Store, screen: &mut Screen) -> Result<()> {
    let (mut for_users, mut sent, mut held) = (0, 0, 0);
    for id in &outcome.messages {
        let Some(message) = store.message(&id.to_string())? else { continue };
        let Some((text, _raw)) = store.body(*id)? else { continue };

        let is_for_a_user = message.user.is_some() && message.audience != Audience::Owner;
        for_users += usize::from(is_for_a_user);
        sent += usize::from(is_for_a_user && message.status == Status::Sent);
        held += usize::from(message.status == Status::Held && message.audience == Audience::User);
        if run.options.dry_run {
            screen.show(contacts::document::unsent(&message, &text))?;
        }
    }

    for recorded in &outcome.weeks {
        screen.say(week_in_brief(recorded))?;
    }
    if outcome.weeks.is_empty() && outcome.failures.is_empty() {
        screen.say("Nothing to audit: that is already recorded. --force audits it again.")?;
    }

    screen.say(mail_outcome(run, outcome).phrase_with(&[
        ("written", &for_users),
        ("messages", &count(for_users, "message")),
        ("sent", &sent),
        ("folder", &run.config.state_dir.join("mail").display()),
    ]))?;
    if held > 0 && !run.options.dry_run {
        screen.say(words::held_for_review(held))?;
    }
    Ok(screen.flush()?)
}

fn week_in_brief(Recorded { row, findings }: &Recorded) -> String {
    let jobs = count(row.summary.totals.jobs, "job");
    let users = count(row.summary.users, "user");
    let judged = share(row.summary.totals.judged_share());
    let findings = count(*findings, "finding");
    format!(
        "{} on {} ({}): {jobs} by {users}, {judged} of core-hours judged, {findings}.",
        row.week, row.cluster, row.status
    )
}

fn mail_outcome(run: &Run, outcome: &Outcome) -> MailOutcome {
    let is_past = |recorded: &Recorded| recorded.row.delivery == Delivery::Past;
    let only_past = !outcome.weeks.is_empty() && outcome.weeks.iter().all(is_past);

    match run.config.mail.delivery() {
        _ if run.options.dry_run => MailOutcome::DryRun,
        _ if run.options.no_mail => MailOutcome::NoMail,
        _ if only_past => MailOutcome::Past,
        Delivery::Preview => MailOutcome::Preview,
        Delivery::Rehearsal => MailOutcome::Rehearsal,
        _ => MailOutcome::Live,
    }
}
