//! `cases`, `user` and `impact`.

use anyhow::{Result, bail};
use serde_json::json;

use super::Context;
use super::output::Output;
use crate::analysis::dossier::Dossier;
use crate::analysis::{digest, impact};
use crate::model::Stage;
use crate::report::listing::json_line;
use crate::report::terminal::{Screen, review};

/// List the open cases, with the commands for anyone who is escalated
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit cases
  jobaudit cases --all --csv")]
pub struct Cases {
    /// Also those that are resolved, lapsed or closed
    #[arg(long)]
    all: bool,
    /// Only those at this stage
    #[arg(long)]
    stage: Option<Stage>,
    #[command(flatten)]
    output: Output,
}

impl Cases {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let store = context.store()?;
        let mut cases = store.cases(self.all || self.stage.is_some())?;
        cases.retain(|case| self.stage.is_none_or(|stage| stage == case.stage));
        self.output.list(
            screen,
            &cases,
            if self.all {
                "There are no cases."
            } else {
                "No case is open; --all lists ended ones too."
            },
            |screen, cases| {
                let weeks = store.weeks()?;
                review::cases(
                    screen,
                    cases,
                    &digest::schedulers(&weeks),
                    weeks.last().map(|row| row.week),
                )
            },
        )
    }
}

/// Show one user week by week, with every decision and note
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit user ana")]
pub struct User {
    /// Their login name
    name: String,
    #[command(flatten)]
    output: Output,
}

impl User {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let store = context.store()?;
        let dossier = Dossier::of(&store, &self.name)?;
        match self.output {
            _ if dossier.is_empty() => bail!("nothing is on record about {}; check the name", self.name),
            Output { json: true, .. } => json_line(screen, &dossier),
            Output { csv: true, .. } => self.output.rows(screen, dossier.weeks.iter().map(|week| {
                let decisions: Vec<_> = week.decisions.iter().map(|d| format!("{}:{}", d.rule, d.reason)).collect();
                let messages: Vec<_> = week.messages.iter().map(|m| format!("{}:{}", m.kind, m.status)).collect();
                json!({
                    "user": dossier.user, "week": week.week, "jobs": week.totals.jobs, "core_hours": week.totals.core_hours,
                    "cpu_efficiency": week.totals.cpu_efficiency(), "mem_efficiency": week.totals.memory_efficiency(),
                    "decisions": decisions, "messages": messages,
                })
            })),
            _ => {
                review::dossier(screen, &dossier, &context.config.calendar)?;
                if dossier.cases.is_empty() {
                    return Ok(());
                }
                let weeks = store.weeks()?;
                screen.heading("Cases")?;
                review::cases(screen, &dossier.cases, &digest::schedulers(&weeks), weeks.last().map(|row| row.week))
            }
        }
    }
}

/// Compare waste before and after first contact with that of people who were not written to
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit impact")]
pub struct Impact {
    #[command(flatten)]
    output: Output,
}

impl Impact {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<()> {
        let impacts = impact::impact(&context.store()?)?;
        if !self.output.csv {
            return self.output.list(
                screen,
                &impacts,
                "Too few to compare: nobody who was flagged has a later week on record yet.",
                review::impact,
            );
        }
        self.output.rows(screen, impacts.iter().flat_map(|row| {
            [(true, row.written_to), (false, row.not_written_to)].map(|(written_to, group)| {
                json!({
                    "rule": row.rule, "unit": row.unit, "written_to": written_to, "users": group.users, "before": group.before,
                    "after": group.after, "change": group.change, "too_few_to_compare": row.too_few_to_compare,
                })
            })
        }))
    }
}
