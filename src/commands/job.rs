//! `job`: jobs or arrays, each judged on its own.

use anyhow::Result;

use super::reading::{copy_pipes, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::inspect::Inspection;
use crate::model::Period;
use crate::render::{Form, Listing, Screen};
use crate::scheduler::{Keep, Query};
use crate::view::job::{Job, JobReport};
use crate::view::terminal;

/// One that is not found does not keep the others from being shown.
pub fn run(
    ids: &[String],
    selection: &Selection,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let settings = selection.settings(context);
    let mut clusters = selection.open_with(context, |_| Period::ALWAYS)?;
    let _copies = copy_pipes(&mut clusters)?;
    let templates = context.templates_for_a_user()?;
    let wording = context.config.wording(&templates);

    let (mut listing, mut failures, mut shown) = (Listing::new(form), Vec::new(), 0);
    for id in ids {
        // PBS writes an array's own id as `12[].server`.
        let id = id.split("[]").next().unwrap_or(id);
        let mut found = Inspection::default();
        let mut unread = read_each(&clusters, |cluster, query| {
            let query = Query { keep: Keep::Unfinished, job: Some(id.to_owned()), ..query.clone() };
            found.read_job(cluster, &query, &settings, context.now)
        })?;
        unread.extend(found.overview.records.failures.iter().cloned());
        if found.jobs.is_empty() && unread.is_empty() {
            unread.push(format!(
                "no job {id} was found. Check the id; PBS, Grid Engine and LSF record a job only once it has ended"
            ));
        }
        unread.retain(|failure| !failures.contains(failure));
        failures.extend(unread);

        let jobs: Vec<_> = found.jobs.iter().map(|job| &job.record).collect();
        let findings: Vec<_> = found.findings_on_own_merits().collect();
        let worded = wording.findings(findings.iter().copied(), usize::MAX)?;
        match form {
            _ if jobs.is_empty() => continue,
            Form::People => {
                (shown > 0).then(|| screen.line("")).transpose()?;
                screen.show(terminal::job::printout(
                    id,
                    &jobs,
                    &findings,
                    &worded,
                    &context.config.calendar,
                ))?
            }
            Form::Json => listing.row(screen, &JobReport::new(id, &jobs, &findings, &worded))?,
            Form::Csv => {
                jobs.into_iter().try_for_each(|job| listing.row(screen, &Job::from(job)))?
            }
        }
        shown += 1;
    }
    Ok(Ending::after(&failures))
}
