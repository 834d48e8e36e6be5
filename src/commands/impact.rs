//! `impact`: whether writing to people changes anything.

use anyhow::Result;

use super::{Context, Ending};
use crate::analysis::impact::impact;
use crate::analysis::trial::Trial;
use crate::render::{Form, Screen};
use crate::view::impact::{Impact, ImpactRow};
use crate::view::terminal;

pub fn run(form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let trial = Trial::of(&store)?;
    let impacts = impact(&store, &trial)?;
    match form {
        Form::People => screen.show(terminal::impact::printout(
            &trial,
            &impacts,
            &context.config.audit.prices,
        ))?,
        Form::Json => screen.rows(form, impacts.iter().map(Impact::from))?,
        Form::Csv => screen.rows(form, impacts.iter().flat_map(ImpactRow::both_of))?,
    }
    Ok(Ending::Done)
}
