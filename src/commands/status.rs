//! `status`: whether all is well.

use std::io::Write;

use anyhow::Result;

use super::alarm::Failure;
use super::shared_arguments::Output;
use super::{Context, Ending};
use crate::report::status::health::{Expected, Health};
use crate::report::status::json::Status;
use crate::report::write::{Form, Screen};

/// Say whether all is well, and exit with 1 if not
///
/// It is not if a week is overdue, unread or not believed, if mail is stuck, refused or lost, or if
/// a held message has used up half its time.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  jobaudit status --json")]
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
    let Context { config, now, .. } = context;
    let expected = Expected {
        clusters: config.clusters.iter().map(|cluster| cluster.name.as_str()).collect(),
        calendar: &config.calendar,
        expire_after: config.mail.expire_after(),
        watches: config.watches,
        now: *now,
    };
    let health = context.store_if_any()?.map(|store| Health::of(&store, &expected)).transpose()?;
    let failure = Failure::slip(&config.state_dir).read().map(|failure| failure.cause);
    let status = Status::from(&Health { failure, ..health.unwrap_or_default() });

    let shown = match form {
        Form::People => screen.show(status.printout()),
        _ => screen.rows(form, [&status]),
    };
    // A monitor goes by the exit status, whether or not it reads on.
    if status.ok {
        shown.and(Ok(screen.flush()?)).map(|()| Ending::Done)
    } else {
        Ok(Ending::NeedsAdministrator)
    }
}
