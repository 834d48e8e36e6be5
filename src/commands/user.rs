//! `user`: everything on record about one person.

use anyhow::{Result, bail};

use super::{Context, Ending};
use crate::analysis::user_record::UserRecord;
use crate::render::{Form, Screen};
use crate::store::Store;
use crate::view::terminal;
use crate::view::user::{Export, User, UserWeekRow};

pub fn run(user: &str, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let record = on_record(&store, user)?;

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

pub fn export(user: &str, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let record = User::from(&on_record(&store, user)?);
    screen.json(&Export { record, stored: store.export(user)? })?;
    Ok(Ending::Done)
}

fn on_record(store: &Store, user: &str) -> Result<UserRecord> {
    let record = UserRecord::of(store, user)?;
    if record.is_empty() {
        bail!("nothing is on record about {user}; check the name");
    }
    Ok(record)
}
