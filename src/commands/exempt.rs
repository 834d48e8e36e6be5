//! `exempt`: keeps some jobs, or all of a user's, from being written about.

use anyhow::{Result, bail};
use chrono::NaiveDate;
use clap::builder::NonEmptyStringValueParser;

use super::context::author;
use super::ending::{check_rule, refuse};
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::model::text::count;
use crate::model::{Exemption, JobScope, NamePattern};
use crate::report::write::{Form, Screen};
use crate::report::{user, words};
use crate::weekly::refresh::{self, Reach};

/// Keep a user, or some jobs, from being written about
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit exempt add ana --reason 'scaling study'")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

/// The jobs that match all that is given.
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct Jobs {
    /// A login name [default: anyone]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    name: Option<String>,
    /// Only jobs with this name, in which * is any text
    #[arg(long, value_name = "GLOB")]
    job_name: Option<NamePattern>,
    /// Only jobs charged to this account
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    account: Option<String>,
    /// Only jobs on this cluster
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
}

impl From<Jobs> for JobScope {
    fn from(Jobs { name, job_name, account, cluster }: Jobs) -> Self {
        Self { user: name, job_name, account, cluster }
    }
}

#[derive(clap::Subcommand)]
enum Action {
    /// Exempt the jobs that match all that is given
    ///
    /// A user who is exempt still has findings on record. Jobs that are exempt by their name or
    /// account give none, and their user's other jobs are judged without them.
    #[command(after_help = "Examples:
  jobaudit exempt add ana --rule low-cpu --until 2027-03-31 --reason 'scaling study'
  jobaudit exempt add ana --job-name 'bench*' --reason benchmarks
  jobaudit exempt add --account teaching --reason 'a course'")]
    Add {
        #[command(flatten)]
        jobs: Jobs,
        /// Only from this rule [default: all]
        #[arg(long)]
        rule: Option<String>,
        /// Its last day. The week that this falls in is still covered
        #[arg(long, value_name = "DATE")]
        until: Option<NaiveDate>,
        /// Why, for whoever reviews it later
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// List the exemptions in force
    #[command(after_help = "Example:\n  jobaudit exempt list --all")]
    List {
        /// Also those that have ended
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        output: Output,
    },
    /// End a user's exemptions, or with no name those for anyone. They stay on record
    #[command(after_help = "Examples:
  jobaudit exempt lift ana
  jobaudit exempt lift --account teaching")]
    Lift {
        #[command(flatten)]
        jobs: Jobs,
        /// Only the one from this rule
        #[arg(long)]
        rule: Option<String>,
    },
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        match self.action {
            Action::Add { jobs, rule, until, reason } => {
                add(jobs.into(), rule.as_deref(), until, &reason, context, screen)
            }
            Action::List { all, output } => list(all, output.form(), context, screen),
            Action::Lift { jobs, rule } => lift(&jobs.into(), rule.as_deref(), context, screen),
        }
    }
}

fn today(context: &Context) -> NaiveDate {
    context.config.calendar.local(context.now).date()
}

pub fn add(
    jobs: JobScope,
    rule: Option<&str>,
    until: Option<NaiveDate>,
    reason: &str,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    check_rule(rule)?;
    if reason.trim().is_empty() {
        return Err(refuse("--reason must say why"));
    }
    let configured: Vec<_> =
        context.config.clusters.iter().map(|cluster| cluster.name.as_str()).collect();
    if !configured.is_empty() && !configured.iter().any(|cluster| jobs.has_cluster(cluster)) {
        return Err(refuse(format!(
            "no cluster of that name is configured; there are: {}",
            configured.join(", ")
        )));
    }

    let exemption = Exemption {
        jobs,
        rule: rule.map(str::to_owned),
        until,
        reason: reason.to_owned(),
        author: author(),
        added_at: context.now,
        lifted_at: None,
    };
    let store = context.store_or_new()?;
    let reach = Reach::of(exemption.jobs.user.as_deref());
    let add = || store.add_exemption(&exemption);
    let withdrawn = refresh::after(&store, &context.config, context.now, reach, add)?;
    if !exemption.holds_on(today(context)) {
        tracing::warn!("that date has passed, so only weeks up to it are covered");
    }
    if !store.weeks()?.is_empty() && !store.has_jobs_in(&exemption.jobs)? {
        tracing::warn!(
            "that matches nobody and no job on record. It will hold for later jobs; check the spelling"
        );
    }

    screen.say(words::exemption(&exemption) + ".")?;
    if withdrawn > 0 {
        screen.say(format!(
            "{} withdrawn, held or not. `jobaudit run --force` writes again about whatever is not exempt.",
            count(withdrawn, "queued message")
        ))?;
    }
    Ok(Ending::Done)
}

pub fn list(ended_too: bool, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let mut exemptions = context.store()?.exemptions()?;
    exemptions.retain(|exemption| ended_too || exemption.holds_on(today(context)));

    let calendar = &context.config.calendar;
    match form {
        Form::People if exemptions.is_empty() => screen.say("Nobody is exempt.")?,
        Form::People => screen.table(user::document::exemptions(&exemptions, calendar))?,
        _ => screen.rows(form, exemptions.iter().map(user::json::Exemption::from))?,
    }
    Ok(Ending::Done)
}

pub fn lift(
    jobs: &JobScope,
    rule: Option<&str>,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let store = context.store()?;
    let reach = Reach::of(jobs.user.as_deref());
    let lift = || store.lift_exemptions(jobs, rule, context.now);
    let lifted = refresh::after(&store, &context.config, context.now, reach, lift)?;
    let whose = jobs.user.as_deref().unwrap_or("those for anyone");
    if lifted == 0 {
        match &jobs.user {
            Some(user) => bail!("{user} has no such exemption; see `jobaudit exempt list`"),
            None => {
                bail!("there is no such exemption that names no user; see `jobaudit exempt list`")
            }
        }
    }
    screen.say(format!("Lifted {} of {whose}.", count(lifted, "exemption")))?;
    Ok(Ending::Done)
}
