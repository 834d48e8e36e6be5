//! `me`: one person's jobs, as the weekly run would judge them.

use std::path::PathBuf;

use anyhow::Result;

use super::context::login;
use super::ending::refuse;
use super::reading::{read_anything, read_each};
use super::shared_arguments::{Output, SelectionArgs};
use super::sources::Sources;
use super::{Context, Ending, Selection};
use crate::model::{History, Period};
use crate::records::Query;
use crate::report::me::document::{Extent, Own, document};
use crate::report::me::json::{Family, OwnReport};
use crate::report::reading::inspect::{Inspection, JobRecord};
use crate::report::reading::running::from_the_queue;
use crate::report::write::{Form, Screen};
use crate::scheduler::Cluster;

/// Show what to change in your own scripts, and your recent jobs
///
/// With no files and no period, it covers last week and this week so far, and for a page the last
/// eight weeks.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit me
  jobaudit me --from today
  jobaudit me --html jobs.html")]
pub struct Args {
    /// Whose jobs [default: yours]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Write a page to explore them; - is standard output
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    /// Show every script, and not just the worst
    #[arg(long)]
    all: bool,
    /// Also show how near you came to each rule's threshold
    #[arg(long)]
    rules: bool,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let Self { user, html, all, rules, selection, output } = self;
        let (selection, form) = (Selection::from(selection), output.form());
        let Some(user) = user.or_else(login) else {
            return Err(refuse("your login name is unknown; give it with --user"));
        };
        let weeks = if html.is_some() { History::WEEKS } else { 1 };
        let has_files = !selection.input.files.is_empty();
        let period = if has_files { Period::ALWAYS } else { lately(weeks, context) };
        let sources = Sources::open(Some(&user), &selection, context, |_| period)?;
        let read = read(&user, &sources, !has_files, context);

        let is_whole = !sources.clusters.is_empty()
            && read.as_ref().is_ok_and(|(_, failures)| failures.is_empty());
        let (own, failures) = match sources.published {
            Some(own) if !is_whole && (selection.when.is_open() || !sources.closed.is_empty()) => {
                if !selection.when.is_open() {
                    tracing::warn!(
                        "your records cannot be read, so this is what was published, whatever the period"
                    );
                }
                (Inspection::published(own), Vec::new())
            }
            _ => read?,
        };

        let templates = context.templates_for_a_user()?;
        let extent = match html {
            Some(_) => Extent::Page,
            None if all => Extent::AllScripts,
            None => Extent::Screen,
        };
        let document = || {
            let own =
                Own { user: &user, found: &own, failures: &failures, extent, with_rules: rules };
            document(&own, &context.wording_for(Some(&user), &templates), &context.config.calendar)
        };
        match (&html, form) {
            _ if !read_anything(&own.overview.records, &failures) => {}
            (Some(path), _) => screen.page(&templates.page(document()?)?, path, 0o600)?,
            (None, Form::People) => screen.show(document()?)?,
            (None, Form::Json) => screen.json(&OwnReport::new(&user, &own))?,
            (None, Form::Csv) => screen.rows(form, own.scripts.iter().map(Family::from))?,
        }
        Ok(Ending::after(&failures))
    }
}

/// With why some records could not be read.
fn read(
    user: &str,
    sources: &Sources,
    may_ask_the_queue: bool,
    context: &Context,
) -> Result<(Inspection, Vec<String>)> {
    let mut own = Inspection::default();
    let mut failures = read_each(&sources.clusters, |cluster, query| {
        own.read_user(user, sources.asking(cluster, query))
    })?;
    failures.extend(own.overview.records.failures.iter().cloned());
    if own.running.is_empty() && may_ask_the_queue {
        own.running = still_in_the_queue(user, &sources.clusters, context);
    }
    Ok((own, failures))
}

/// Those of the clusters that are read from files. This host need not be able to ask, so a failure is no fault.
fn still_in_the_queue(
    user: &str,
    clusters: &[(Cluster, Query)],
    context: &Context,
) -> Vec<JobRecord> {
    let askable = || {
        clusters
            .iter()
            .map(|(cluster, _)| cluster)
            .filter(|cluster| cluster.settings.watch != Some(false))
    };
    let is_the_only_one = |cluster: &&Cluster| {
        askable().filter(|other| other.settings.has_the_same_queue_as(&cluster.settings)).count()
            == 1
    };

    let mut running = Vec::new();
    for cluster in askable().filter(|cluster| !cluster.settings.is_live()).filter(is_the_only_one) {
        match from_the_queue(user, cluster, context.now) {
            Ok(jobs) => running.extend(jobs),
            Err(error) => tracing::debug!("no running jobs: {error:#}"),
        }
    }
    running
}

/// So many whole weeks, and this week so far.
fn lately(weeks: i32, context: &Context) -> Period {
    let first = context.this_week() - weeks;
    Period { to: context.now + 60, ..context.config.calendar.period(first, first) }
}
