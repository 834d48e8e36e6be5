//! Delivery during a run.

use anyhow::Result;

use super::run::{Outcome, Run};
use crate::mail;
use crate::store::{Lock, Store};

pub struct Sender<'a> {
    run: &'a Run<'a>,
    store: &'a Store,
    outbox: Lock,
    /// The relay can take no more, or nothing is to be sent.
    stopped: bool,
}

impl<'a> Sender<'a> {
    /// Takes the outbox, and settles what a crash left half sent.
    pub fn start(run: &'a Run, store: &'a Store, outcome: &mut Outcome) -> Result<Self> {
        let outbox = Lock::for_outbox(&run.config.state_dir)?;
        outcome.problems.extend(mail::recover(store, &outbox, run.now)?);
        Ok(Self { run, store, outbox, stopped: run.options.no_mail })
    }

    /// Tries the queued messages from this number on.
    pub fn send_from(&mut self, first: i64, outcome: &mut Outcome) -> Result<()> {
        if self.stopped {
            return Ok(());
        }

        let Run { config, now, .. } = self.run;
        let delivered =
            mail::deliver(self.store, &config.mail, &config.state_dir, &self.outbox, first, *now)?;
        outcome.problems.extend(delivered.problems);
        self.stopped = delivered.halted;
        Ok(())
    }

    /// Tells of what is still queued.
    pub fn finish(self, outcome: &mut Outcome) -> Result<()> {
        if !self.run.options.no_mail {
            outcome.problems.extend(mail::backlog(self.store, &self.run.config.mail)?);
        }
        Ok(())
    }
}
