//! `send`: delivers what is still queued.

use anyhow::Result;

use super::alarm::{self, Failure};
use super::{Context, Ending};
use crate::mail;
use crate::model::Status;
use crate::model::text::count;
use crate::render::Screen;
use crate::store::{self, Lock};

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
    if !store::path_in(&config.state_dir).try_exists().unwrap_or(true) {
        screen.say("Nothing to send: no run has been made yet.")?;
        return Ok(Ending::Done);
    }

    let mut problems = Vec::new();
    let Some(lock) = Lock::try_outbox(&config.state_dir)? else {
        screen.say("Another jobaudit is running and holds the outbox lock; it will deliver what is queued.")?;
        if !retry.is_empty() {
            problems.push("nothing was retried; try again when it has finished".into());
        }
        return Ok(Ending::after(&problems));
    };

    let store = context.store()?.checked()?;
    let in_doubt = mail::recover(&store, &lock, *now)?;
    if !retry.contains(&Status::Unknown) {
        problems.extend(in_doubt);
    }

    for status in retry {
        let requeued =
            store.retry(*status, user, |message| store.has_become_exempt(message), *now)?;
        screen.say(format!("Queued {} again.", count(requeued, &format!("{status} message"))))?;
    }

    let delivered = mail::deliver(&store, &config.mail, &config.state_dir, &lock, 0, *now)?;
    if delivered.sent > 0 || !delivered.problems.is_empty() {
        super::report::refresh_overview(&store, context);
    }
    problems.extend(delivered.problems);
    problems.extend(mail::backlog(&store, &config.mail)?);
    screen.say(format!("{} sent.", count(delivered.sent, "message")))?;
    Ok(Ending::after(&problems))
}
