//! `impact`: whether writing to people changes anything.

use anyhow::Result;

use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::report::book::phrases::{Phrase, TrialResult};
use crate::report::impact;
use crate::report::impact::figures::impact;
use crate::report::impact::json::{Impact, ImpactRow};
use crate::report::impact::trial::Trial;
use crate::report::write::{Form, Screen};

/// Show what the mail has saved, by a trial against people who were drawn to wait
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit impact")]
pub struct Args {
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(self.output.form(), context, screen)
    }
}

pub fn run(form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let trial = Trial::of(&store)?;
    let impacts = impact(&store, &trial)?;
    match form {
        Form::People => {
            let prices = &context.config.audit.prices;
            let mut document = impact::document::document(&trial, &impacts, prices);
            if trial.overall().is_none() {
                document.blank();
                document.say(TrialResult::HowToBegin.phrase());
            }
            screen.show(document)?
        }
        Form::Json => screen.rows(form, impacts.iter().map(Impact::from))?,
        Form::Csv => screen.rows(form, impacts.iter().flat_map(ImpactRow::both_of))?,
    }
    Ok(Ending::Done)
}
