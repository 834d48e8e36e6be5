use anyhow::Result;

use super::{Context, Ending};
use crate::mail;
use crate::model::Status;
use crate::model::text::count;
use crate::report::terminal::Screen;
use crate::store::{self, Lock};

/// Deliver the mail that is still queued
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
}

impl Args {
    pub(super) fn run(&self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        let (config, now) = (&context.config, context.now);
        if !store::path_in(&config.state_dir).try_exists().unwrap_or(true) {
            screen.say("Nothing to send: no run has been made yet.")?;
            return Ok(Ending::Done);
        }
        let Some(lock) = Lock::try_outbox(&config.state_dir)? else {
            let retrying = self.retry_unknown || self.retry_failed;
            screen.say("Another jobaudit is running and holds the outbox lock; it will deliver what is queued.")?;
            return Ok(Ending::after(&Vec::from_iter(
                retrying.then(|| "nothing was retried; try again when it has finished".into()),
            )));
        };
        let store = context.store()?.checked()?;
        let mut problems = Vec::from_iter(mail::recover(&store, &lock, now)?);
        for (status, _) in
            [(Status::Unknown, self.retry_unknown), (Status::Failed, self.retry_failed)]
                .into_iter()
                .filter(|(_, wanted)| *wanted)
        {
            let requeued = store.retry(status, self.user.as_deref(), now)?;
            screen
                .say(format!("Queued {} again.", count(requeued, &format!("{status} message"))))?;
            problems.retain(|_| status != Status::Unknown);
        }
        let delivered = mail::deliver(&store, &config.mail, &config.state_dir, &lock, 0, now)?;
        problems.extend(delivered.problems.into_iter().chain(mail::backlog(&store, &config.mail)?));
        screen.say(format!("{} sent.", count(delivered.sent, "message")))?;
        Ok(Ending::after(&problems))
    }
}
