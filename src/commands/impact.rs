//! `impact`: whether writing to people changes anything.

use anyhow::Result;

use super::{Context, Ending};
use crate::analysis::impact::impact;
use crate::render::{Form, Screen};
use crate::view::impact::{Impact, ImpactRow};
use crate::view::terminal;

pub fn run(form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let impacts = impact(&context.store()?)?;
    match form {
        Form::People => screen.show(terminal::impact::printout(&impacts))?,
        Form::Json => screen.rows(form, impacts.iter().map(Impact::from))?,
        Form::Csv => screen.rows(form, impacts.iter().flat_map(ImpactRow::both_of))?,
    }
    Ok(Ending::Done)
}
