use anyhow::{Result, bail};
use serde_json::json;

use super::audit::WithLines;
use super::output::Output;
use super::selection::{Selection, read_each};
use super::{Context, Ending};
use crate::analysis::inspect::Inspection;
use crate::model::Period;
use crate::notice::Templates;
use crate::report::listing::json_line;
use crate::report::terminal::{Screen, own};
use crate::scheduler::{Keep, Query};

/// Show what one job or array used of what it held, and what to change
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit job 4711
  jobaudit job 4711_3 sacct.txt")]
pub struct Args {
    /// As the scheduler writes it; an array's own id covers all its tasks
    id: String,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut settings = self.selection.settings(context);
        (settings.rules, settings.most_active) = (settings.rules.without_floors(), None);
        // PBS writes an array's own id as `12[].server`.
        let id = self.id.split("[]").next().unwrap_or(&self.id);
        let mut found = Inspection::default();
        let mut failures = read_each(
            &self.selection.sources_with(context, |_| Period::ALWAYS)?,
            |source, query| {
                found.read(
                    source,
                    &Query { keep: Keep::Unfinished, job: Some(id.to_owned()), ..query.clone() },
                    &settings,
                )?;
                found.add_running_usage(source);
                Ok(())
            },
        )?;
        failures.extend(found.overview.records.failures.iter().cloned());
        let jobs: Vec<_> = found.jobs.iter().map(|job| &job.record).collect();
        if jobs.is_empty() && failures.is_empty() {
            bail!(
                "no job {id} was found. Check the id; PBS, Grid Engine and LSF record a job only once it has ended"
            );
        }
        let templates = Templates::load(None)?;
        let topics =
            own::topics(&context.config.wording(&templates), found.findings_on_own_merits())?;
        match self.output {
            _ if jobs.is_empty() => {}
            Output { json: true, .. } => {
                let findings: Vec<_> =
                    topics.iter().map(|(finding, _)| WithLines(finding)).collect();
                json_line(
                    screen,
                    &json!({ "id": id, "verdict": own::verdict(&jobs, &topics), "jobs": jobs, "findings": findings }),
                )?;
            }
            Output { csv: true, .. } => self.output.rows(screen, &jobs)?,
            _ => own::job(screen, id, &jobs, &topics, &context.config.calendar)?,
        }
        Ok(Ending::after(&failures))
    }
}
