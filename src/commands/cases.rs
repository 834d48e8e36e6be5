//! `cases`: who is being followed up.

use anyhow::Result;

use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::model::Stage;
use crate::report::cases::{self, CaseRow};
use crate::report::coverage::Coverage;
use crate::report::write::{Form, Screen};

/// List the open cases, with the commands for anyone who is escalated
#[derive(clap::Args)]
#[command(after_help = "Examples:
  jobaudit cases
  jobaudit cases --all --csv")]
pub struct Args {
    /// Also those that are resolved, lapsed or closed
    #[arg(long)]
    all: bool,
    /// Only those at this stage
    #[arg(long)]
    stage: Option<Stage>,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.all, self.stage, self.output.form(), context, screen)
    }
}

pub fn run(
    all: bool,
    stage: Option<Stage>,
    form: Form,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let store = context.store()?;
    let mut cases = store.cases(all || stage.is_some())?;
    cases.retain(|case| stage.is_none_or(|stage| stage == case.stage));

    match form {
        Form::People if cases.is_empty() && all => screen.say("There are no cases.")?,
        Form::People if cases.is_empty() => {
            screen.say("No case is open; --all lists ended ones too.")?
        }
        Form::People => screen.show(cases::document(&cases, &Coverage::of(&store)?))?,
        _ => screen.rows(form, cases.iter().map(CaseRow::from))?,
    }
    Ok(Ending::Done)
}
