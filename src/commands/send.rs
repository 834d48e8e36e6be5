//! `send`: delivers what is still queued.

use anyhow::Result;

use super::alarm::{self, Failure};
use super::{Context, Ending, Input, Service};
use crate::model::Status;
use crate::model::text::count;
use crate::report::write::Screen;
use crate::store::Lock;
use crate::store::spool::Spool;
use crate::weekly::job_ends;
use crate::weekly::refresh::{self, Reach};
use crate::{mail, store};

/// Deliver the mail that is still queued, and the reports on jobs that have ended
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("retry").multiple(true), after_help = "Examples:
  jobaudit send
  jobaudit send --retry-failed --user ana")]
pub struct Args {
    /// Send again the newest week's messages that may or may not have arrived
    #[arg(long, group = "retry")]
    retry_unknown: bool,
    /// Send again the newest week's refused messages, and let mail go to refused addresses again
    #[arg(long, group = "retry")]
    retry_failed: bool,
    /// Retry only this user's
    #[arg(long, value_name = "NAME", requires = "retry")]
    user: Option<String>,
    /// Tell administrators that this service has failed, if it could not
    #[arg(long, hide = true, value_name = "UNIT", conflicts_with = "retry")]
    pub failed: Option<Service>,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let mut retry = Vec::new();
        retry.extend(self.retry_unknown.then_some(Status::Unknown));
        retry.extend(self.retry_failed.then_some(Status::Failed));
        run(&retry, self.user.as_deref(), context, screen)
    }
}

/// Messages with a status in `retry` are first queued again: those of `user`, or everyone's.
pub fn run(
    retry: &[Status],
    user: Option<&str>,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let Context { config, now, .. } = context;
    if let Some(failure) = Failure::slip(&config.state_dir).read() {
        alarm::tell(failure, context);
    }
    let spooled = Spool(&config.spool_dir).names();
    let has_job_mail = spooled.as_ref().is_ok_and(|names| !names.is_empty());
    if has_job_mail {
        context.store_or_new()?;
    } else if !store::path_in(&config.state_dir).try_exists().unwrap_or(true) {
        screen.say("Nothing to send: no run has been made yet.")?;
        return Ok(Ending::Done);
    }

    let mut problems = Vec::from_iter(spooled.err().map(|error| format!("{error:#}")));
    let Some(lock) = Lock::try_outbox(&config.state_dir)? else {
        screen.say("Another jobaudit is running and holds the outbox lock; it will deliver what is queued.")?;
        if !retry.is_empty() {
            problems.push("nothing was retried; try again when it has finished".into());
        }
        return Ok(Ending::after(&problems));
    };

    let store = context.store()?.checked()?;
    let reach = user.map_or(Reach::Mail, Reach::User);
    let delivered = refresh::after(&store, config, *now, reach, || {
        let in_doubt = mail::recover(&store, &lock, *now)?;
        if !retry.contains(&Status::Unknown) {
            problems.extend(in_doubt);
        }

        for status in retry {
            let requeued =
                store.retry(*status, user, |message| store.has_become_exempt(message), *now)?;
            let messages = count(requeued, &format!("{status} message"));
            screen.say(format!("Queued {messages} again."))?;
        }
        if has_job_mail {
            // Without a cluster to ask, Slurm's own words still go out.
            let clusters = Input::default().clusters(context).unwrap_or_default();
            let queued = job_ends::queue(config, &clusters, &store, &lock, *now);
            problems.extend(queued.unwrap_or_else(|error| vec![format!("{error:#}")]));
        }
        mail::deliver(&store, &config.mail, &config.state_dir, &lock, 0, *now)
    })?;
    problems.extend(delivered.problems);
    problems.extend(mail::backlog(&store, &config.mail)?);
    screen.say(format!("{} sent.", count(delivered.sent, "message")))?;
    Ok(Ending::after(&problems))
}
