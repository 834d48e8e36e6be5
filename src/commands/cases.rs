//! `cases`: who is being followed up.

use anyhow::Result;

use super::{Context, Ending};
use crate::model::Stage;
use crate::render::{Form, Screen};
use crate::view::case::Case;
use crate::view::terminal;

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
        Form::People => screen.show(terminal::cases::printout(&cases, &store.weeks()?))?,
        _ => screen.rows(form, cases.iter().map(Case::from))?,
    }
    Ok(Ending::Done)
}
