//! `job`: jobs or arrays, each judged on its own.

use std::collections::BTreeSet;

use anyhow::Result;

use super::reading::{copy_pipes, read_each};
use super::{Context, Ending, Selection};
use crate::analysis::inspect::Inspection;
use crate::audit;
use crate::model::{Period, Timestamp};
use crate::render::{Form, Listing, Screen};
use crate::scheduler::{Cluster, Keep, Query};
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

    let (mut listing, mut failures, mut is_first) = (Listing::new(form), Vec::new(), true);
    let mut asked = BTreeSet::new();
    // PBS writes an array's own id as `12[].server`.
    for id in
        ids.iter().map(|id| id.split("[]").next().unwrap_or(id)).filter(|id| asked.insert(*id))
    {
        let (on_each, mut unread) = find(id, &clusters, &settings, context.now)?;
        unread.retain(|failure| !failures.contains(failure));
        failures.extend(unread);

        for found in &on_each {
            let worded = wording.findings(found.findings_on_own_merits(), usize::MAX)?;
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
                    screen.show(terminal::job::printout(
                        id,
                        cluster,
                        found,
                        &worded,
                        &context.config.calendar,
                    ))?
                }
                Form::Json => listing.row(screen, &JobReport::new(id, found, &worded))?,
                Form::Csv => found
                    .records()
                    .into_iter()
                    .try_for_each(|job| listing.row(screen, &Job::from(job)))?,
            }
        }
    }
    Ok(Ending::after(&failures))
}

/// The runs with this id on each cluster that has any, and what went wrong.
fn find(
    id: &str,
    clusters: &[(Cluster, Query)],
    settings: &audit::Settings,
    now: Timestamp,
) -> Result<(Vec<Inspection>, Vec<String>)> {
    let mut on_each = Vec::new();
    let mut failures = read_each(clusters, |cluster, query| {
        let query = Query { keep: Keep::Unfinished, job: Some(id.to_owned()), ..query.clone() };
        let mut found = Inspection::default();
        found.read_job(cluster, &query, settings, now)?;
        on_each.push(found);
        Ok(())
    })?;
    failures.extend(on_each.iter().flat_map(|found| found.overview.records.failures.clone()));

    on_each.retain(|found| !found.jobs.is_empty());
    if on_each.is_empty() && failures.is_empty() {
        failures.push(format!(
            "no job {id} was found. Give the id of a job, an array, a task or a range of tasks. A log has a job only once it has ended"
        ));
    }
    Ok((on_each, failures))
}
