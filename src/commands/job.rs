//! `job`: one job or array, judged on its own.

use anyhow::{Result, bail};

use super::reading::{copy_pipes, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::inspect::Inspection;
use crate::model::Period;
use crate::render::{Form, Screen};
use crate::scheduler::{Keep, Query};
use crate::view::job::{Job, JobReport};
use crate::view::terminal;

pub fn run(
    id: &str,
    selection: &Selection,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    // PBS writes an array's own id as `12[].server`.
    let id = id.split("[]").next().unwrap_or(id);

    let settings = selection.settings(context);

    let mut clusters = selection.open_with(context, |_| Period::ALWAYS)?;
    let _copies = copy_pipes(&mut clusters)?;

    let mut found = Inspection::default();
    let mut failures = read_each(&clusters, |cluster, query| {
        let query = Query { keep: Keep::Unfinished, job: Some(id.to_owned()), ..query.clone() };
        found.read_job(cluster, &query, &settings, context.now)?;
        found.add_running_usage(cluster);
        Ok(())
    })?;
    failures.extend(found.overview.records.failures.iter().cloned());

    if !found.jobs.is_empty() {
        show(id, &found, form, context, screen)?;
    } else if failures.is_empty() {
        bail!(
            "no job {id} was found. Check the id; PBS, Grid Engine and LSF record a job only once it has ended"
        );
    }
    Ok(Ending::after(&failures))
}

fn show(
    id: &str,
    found: &Inspection,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<()> {
    let jobs: Vec<_> = found.jobs.iter().map(|job| &job.record).collect();
    let findings: Vec<_> = found.findings_on_own_merits().collect();

    let templates = context.templates_for_a_user()?;
    let worded =
        context.config.wording(&templates).findings(findings.iter().copied(), usize::MAX)?;

    let calendar = &context.config.calendar;
    match form {
        Form::People => {
            screen.show(terminal::job::printout(id, &jobs, &findings, &worded, calendar))
        }
        Form::Json => screen.json(&JobReport::new(id, &jobs, &findings, &worded)),
        Form::Csv => screen.rows(form, jobs.into_iter().map(Job::from)),
    }
}
