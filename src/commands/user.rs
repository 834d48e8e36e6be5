//! `user`: everything on record about one person.

use anyhow::{Result, bail};

use super::{Context, Ending};
use crate::analysis::user_record::UserRecord;
use crate::render::{Form, Screen};
use crate::view::terminal;
use crate::view::user::{User, UserWeekRow};

pub fn run(user: &str, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let record = UserRecord::of(&store, user)?;
    if record.is_empty() {
        bail!("nothing is on record about {user}; check the name");
    }

    let calendar = &context.config.calendar;
    match form {
        Form::People => {
            screen.show(terminal::user::printout(&record, &store.weeks()?, calendar))?
        }
        Form::Json => screen.json(&User::from(&record))?,
        Form::Csv => {
            screen.rows(form, record.weeks.iter().map(|week| UserWeekRow::new(user, week)))?
        }
    }
    Ok(Ending::Done)
}
