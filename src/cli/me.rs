use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::audit::WithLines;
use super::context::login;
use super::output::Output;
use super::selection::{Selection, read_anything, read_each};
use super::{Context, Ending, refuse};
use crate::analysis::inspect::Inspection;
use crate::model::Period;
use crate::notice::Templates;
use crate::report::listing::json_line;
use crate::report::terminal::{Screen, own};
use crate::report::{html, write_file};
use crate::scheduler::Query;

/// Show your own jobs as the weekly run would judge them
///
/// With no files and no period, it covers last week and this week so far.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit me
  jobaudit me --from 2026-11-01 --html jobs.html")]
pub struct Args {
    /// Whose jobs [default: yours]
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// Write a page to explore them
    #[arg(long, value_name = "FILE", conflicts_with_all = ["json", "csv"])]
    html: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let config = &context.config;
        let user = self
            .user
            .clone()
            .or_else(login)
            .ok_or_else(|| refuse("your login name is unknown; give it with --user"))?;
        let lately = Period {
            to: context.now + 60,
            ..config.calendar.period(context.this_week() - 1, context.this_week())
        };
        let default = if self.selection.input.files.is_empty() { lately } else { Period::ALWAYS };
        let (settings, mut mine) = (self.selection.settings(context), Inspection::default());
        let mut failures =
            read_each(&self.selection.sources_with(context, |_| default)?, |source, query| {
                mine.read(source, &Query { user: Some(user.clone()), ..query.clone() }, &settings)
            })?;
        let templates = Templates::load(None)?;
        let wording = config.wording(&templates);
        match (&self.html, self.output) {
            _ if !read_anything(&mine.overview.records, &failures) => {}
            (Some(path), _) => {
                write_file(
                    path,
                    &html::own_page(&user, &mine, &wording, &config.calendar)?,
                    0o600,
                )?;
                screen.line(format!("Open {} in a browser.", path.display()))?;
            }
            (_, Output { json: true, .. }) => {
                let weeks = mine.user_weeks.iter().map(|(cluster, own)| json!({ "cluster": cluster, "week": own.week, "totals": own.totals, "standings": own.standings }));
                let findings: Vec<_> = mine
                    .user_weeks
                    .iter()
                    .flat_map(|(_, own)| &own.findings)
                    .map(WithLines)
                    .collect();
                let (totals, mut notes) = (mine.totals(), mine.overview.notes());
                notes.push(own::BLIND_SPOTS.into());
                json_line(
                    screen,
                    &json!({
                        "user": user, "jobs": totals.jobs, "core_hours": totals.core_hours, "judged_share": totals.judged_share(),
                        "weeks": weeks.collect::<Vec<_>>(), "findings": findings, "families": mine.families, "notes": notes,
                    }),
                )?;
            }
            (_, Output { csv: true, .. }) => self.output.rows(screen, &mine.families)?,
            _ => own::me(screen, &user, &mine, &wording)?,
        }
        failures.extend(mine.overview.records.failures.iter().cloned());
        Ok(Ending::after(&failures))
    }
}
