//! `user`: everything on record about one person.

use anyhow::{Result, bail};

use super::ending::refuse;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::report::site::report::Report;
use crate::report::user;
use crate::report::user::json::{Export, User, UserWeekRow};
use crate::report::user::record::UserRecord;
use crate::report::write::{Form, Screen};
use crate::store::Store;

/// Show one user week by week, with every decision and note
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  jobaudit user ana\n  jobaudit user ana --export > ana.json")]
pub struct Args {
    /// Their login name
    name: String,
    /// Print all that is stored about them, as one JSON object
    #[arg(long, conflicts_with = "csv")]
    export: bool,
    #[command(flatten)]
    output: Output,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        if self.export {
            return export(&self.name, context, screen);
        }
        run(&self.name, self.output.form(), context, screen)
    }
}

pub fn run(user: &str, form: Form, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let store = context.store()?;
    let record = on_record(&store, user)?;

    match form {
        Form::People => {
            let Context { config, now, .. } = context;
            let templates = config.templates().map_err(refuse)?;
            let report = Report::new(&store, config.wording(&templates), &config.calendar, *now)?;
            screen.show(user::document::document(&report, &record)?)?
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
