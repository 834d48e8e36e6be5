//! `job`: jobs or arrays, each judged on its own.

mod running;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;

use super::context::login;
use super::reading::read_each;
use super::shared_arguments::{Output, SelectionArgs};
use super::sources::Sources;
use super::{Context, Ending, Selection};
use crate::model::Period;
use crate::records::{Keep, Query};
use crate::report::job;
use crate::report::job::json::{Job, JobReport};
use crate::report::published::Own;
use crate::report::reading::inspect::Inspection;
use crate::report::write::{Form, Listing, Screen};
use crate::scheduler::Cluster;

/// Show what jobs or arrays used of what they held, and what to change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit job
  jobaudit job 4711 4712
  jobaudit job 4711_3 sacct.txt")]
pub struct Args {
    /// As the scheduler writes it; an array's own id covers all its tasks. More ids may follow
    /// [default: the job that this runs in, or else your latest]
    id: Option<String>,
    #[command(flatten)]
    selection: SelectionArgs,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut selection = Selection::from(self.selection);
        let is_an_id = |word: &mut PathBuf| {
            let text = word.to_string_lossy();
            let (number, rest) =
                text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
            let goes_on_like_one = rest.is_empty() || rest.starts_with(['_', '.', '[', '+', ',']);
            !number.is_empty()
                && goes_on_like_one
                && !text.contains(['/', '*', '?'])
                && !word.exists()
        };
        let more =
            selection.input.files.extract_if(.., is_an_id).map(|id| id.display().to_string());
        let lists: Vec<_> = self.id.into_iter().chain(more).collect();
        let ids: Vec<_> = lists.iter().flat_map(|list| each_id(list)).map(str::to_owned).collect();
        let Some(own) = the_job_around().filter(|_| ids.is_empty()) else {
            return run(&ids, &selection, self.output.form(), context, screen);
        };
        // As a script's last line, its status would be that of the job.
        if let Err(error) = run(&[own], &selection, self.output.form(), context, screen) {
            tracing::warn!("{error:#}");
        }
        Ok(Ending::Done)
    }
}

/// A comma in brackets is part of an array's range.
fn each_id(list: &str) -> impl Iterator<Item = &str> {
    let mut in_brackets = false;
    list.split_terminator(move |sign| {
        in_brackets = sign == '[' || (in_brackets && sign != ']');
        sign == ',' && !in_brackets
    })
}

/// One that is not found does not keep the others from being shown.
pub fn run(
    ids: &[String],
    selection: &Selection,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let sources = Sources::open(login().as_deref(), selection, context, |_| Period::ALWAYS)?;
    let own = if ids.is_empty() { vec![latest_job(&sources, context)?] } else { Vec::new() };
    let templates = context.templates_for_a_user()?;
    let book = context.wording_for(login().as_deref(), &templates).book;

    let (mut listing, mut failures, mut is_first) = (Listing::new(form), Vec::new(), true);
    let mut asked = BTreeSet::new();
    // PBS writes an array's own id as `12[].server`.
    for id in ids
        .iter()
        .chain(&own)
        .map(|id| id.split("[]").next().unwrap_or(id))
        .filter(|id| asked.insert(*id))
    {
        let (on_each, mut unread) = find(id, &sources, selection.input.files.is_empty(), context)?;
        unread.retain(|failure| !failures.contains(failure));
        failures.extend(unread);

        for found in &on_each {
            let cluster = found
                .jobs
                .first()
                .filter(|_| on_each.len() > 1)
                .map(|job| job.record.cluster.as_str());
            match form {
                Form::People => {
                    if !std::mem::take(&mut is_first) {
                        screen.line("")?;
                    }
                    screen.show(job::document::document(
                        id,
                        cluster,
                        found,
                        &context.config.calendar,
                        book,
                    ))?
                }
                Form::Json => listing.row(screen, &JobReport::new(id, found))?,
                Form::Csv => found
                    .records()
                    .into_iter()
                    .try_for_each(|job| listing.row(screen, &Job::from(job)))?,
            }
        }
    }
    Ok(Ending::after(&failures))
}

/// The one that this runs in.
fn the_job_around() -> Option<String> {
    let variables = ["SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "JOB_ID"];
    variables.iter().find_map(|name| std::env::var(name).ok())
}

/// Of the caller's that have ended.
fn latest_job(sources: &Sources, context: &Context) -> Result<String> {
    let first = context.this_week() - 1;
    let period = Period { to: context.now + 60, ..context.config.calendar.period(first, first) };
    let published = sources.published.iter().flat_map(Own::jobs);
    let mut latest = published.filter_map(|job| Some((job.end?, job.id.clone()))).max();
    for (cluster, query) in &sources.clusters {
        let query = Query { user: login(), period, ..query.clone() };
        let read = cluster.read(&query, &mut |job| {
            latest = latest.take().max(Some((job.end, job.full_id().into())));
            Ok(())
        });
        if sources.published.is_none() {
            read?;
        }
    }
    latest.map(|(_, id)| id).ok_or_else(|| {
        anyhow::anyhow!("no job of yours has ended since the start of last week; give a job's id")
    })
}

/// The runs with this id on each cluster that has any, and what went wrong.
fn find(
    id: &str,
    sources: &Sources,
    may_ask: bool,
    context: &Context,
) -> Result<(Vec<Inspection>, Vec<String>)> {
    let recorded = in_the_records(id, sources, may_ask, context);
    if recorded.as_ref().is_ok_and(|(on_each, _)| !on_each.is_empty()) {
        return recorded;
    }
    let published = sources.published.iter().map(|own| Inspection::published_job(own, id));
    let in_the_queue = std::iter::once_with(|| behind_closed_logs(id, sources, context)).flatten();
    if let Some(found) = published.chain(in_the_queue).find(|found| !found.jobs.is_empty()) {
        return Ok((vec![found], Vec::new()));
    }

    let (_, mut failures) = recorded?;
    if sources.clusters.is_empty() {
        failures.push(format!(
            "job {id} is not among your published jobs. Those are your latest, and are brought up to date each morning"
        ));
    } else if failures.is_empty() {
        failures.push(format!(
            "no job {id} was found. Give the id of a job, an array, a task or a range of tasks. A log has a job only once it has ended"
        ));
    }
    Ok((Vec::new(), failures))
}

fn in_the_records(
    id: &str,
    sources: &Sources,
    may_ask: bool,
    context: &Context,
) -> Result<(Vec<Inspection>, Vec<String>)> {
    let is_one_of_many = std::env::var_os("SLURM_ARRAY_TASK_ID").is_some();
    let (mut on_each, clusters) = (Vec::new(), &sources.clusters);
    let mut failures = read_each(clusters, |cluster, query| {
        let query = Query { keep: Keep::Unfinished, job: Some(id.to_owned()), ..query.clone() };
        let mut found = Inspection::default();
        found.read_job(sources.asking(cluster, &query), is_one_of_many)?;

        // Only Slurm's records have a job before it ends.
        let may_look = may_ask && cluster.settings.watch != Some(false);
        if may_look && found.jobs.iter().any(|job| running::may_be_idle(&job.record, context)) {
            running::add_what_watch_sees(&mut found, id, cluster, context);
        } else if may_look
            && found.jobs.is_empty()
            && !cluster.settings.is_live()
            && clusters.len() == 1
        {
            running::add_what_watch_sees(&mut found, id, cluster, context);
            running::add_its_answer(&mut found, cluster, Some(&query), sources, context);
        }
        on_each.push(found);
        Ok(())
    })?;
    failures.extend(on_each.iter().flat_map(|found| found.overview.records.failures.clone()));
    on_each.retain(|found| !found.jobs.is_empty());
    Ok((on_each, failures))
}

/// Anyone can ask the queue about a job that is running.
fn behind_closed_logs(id: &str, sources: &Sources, context: &Context) -> Option<Inspection> {
    let [settings] = &sources.closed[..] else { return None };
    let cluster = Cluster::open(settings.clone(), &context.config.calendar).ok();
    let cluster = cluster.filter(|it| it.settings.watch != Some(false))?;
    let mut found = Inspection::default();
    running::add_what_watch_sees(&mut found, id, &cluster, context);
    running::add_its_answer(&mut found, &cluster, None, sources, context);
    Some(found)
}
