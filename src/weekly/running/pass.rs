//! One pass of `watch`, from what was seen to what is recorded and sent.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::seen::Seen;
use super::{stop, warn};
use crate::followup::Delivery;
use crate::mail;
use crate::model::{IdleJob, Kind, Received, Seconds, Sequel, Timestamp, Warning};
use crate::report::book::phrases::WatchDecision;
use crate::report::watch;
use crate::store::{Lock, Store};
use crate::weekly::Run;

/// A warned job that a listing has missed gets no second warning if it is back within this time.
pub const SECONDS_TO_REAPPEAR: i64 = 14 * 86_400;

pub struct Pass<'a> {
    pub run: &'a Run<'a>,
    pub store: &'a Store,
    /// Each idle job, with what was done about it.
    pub decided: Vec<(IdleJob, WatchDecision)>,
    /// Those that were queued.
    pub messages: Vec<i64>,
    /// What administrators are to be told.
    pub failures: Vec<String>,
    /// The same, of what does not fail the pass.
    pub notes: Vec<String>,
}

impl<'a> Pass<'a> {
    pub fn new(run: &'a Run<'a>, store: &'a Store) -> Self {
        Self {
            run,
            store,
            decided: Vec::new(),
            messages: Vec::new(),
            failures: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn act_on(&mut self, seen: &[Seen]) -> Result<()> {
        let (run, store) = (self.run, self.store);
        let (mut unwarned, mut warned) = (Vec::new(), Vec::new());
        for cluster in seen {
            let warnings = store.atomically(|| self.record(cluster))?;
            let by_id: BTreeMap<_, _> =
                warnings.iter().map(|warning| (&warning.id, warning)).collect();
            for idle in &cluster.judged.idle {
                match by_id.get(&idle.job.id) {
                    _ if idle.job.is_marked_to_keep() => {
                        self.decided.push((idle.clone(), WatchDecision::Kept))
                    }
                    _ if cluster.judged.broken.is_some() => {
                        self.decided.push((idle.clone(), WatchDecision::Broken))
                    }
                    Some(&warning) => warned.push((idle, warning.clone())),
                    None => unwarned.push((idle, cluster.queue, &cluster.settings)),
                }
            }
            self.failures.extend(
                cluster.judged.broken.map(|broken| watch::broken(&cluster.settings.name, broken)),
            );
        }

        self.notes.extend(stop::without_effect(store, seen, run.now)?);
        let of_warned = stop::those_due(run, store, &warned, &mut self.failures)?;
        self.decided.extend(warned.iter().map(|(idle, _)| (*idle).clone()).zip(of_warned));
        self.messages.extend(stop::tell_owners(run, store)?);

        let warn::Outcome { decided, messages } = warn::owners(run, store, &unwarned)?;
        self.decided.extend(decided);
        self.messages.extend(messages);
        Ok(())
    }

    /// Keeps the samples, and notes what became of each warned job. Returns the warnings that stand.
    fn record(&self, Seen { settings, running, judged, .. }: &Seen) -> Result<Vec<Warning>> {
        let (store, now, delivery) = (self.store, self.run.now, self.run.config.mail.delivery());
        store.keep_samples(&settings.name, &judged.samples)?;

        let running: BTreeMap<_, _> = running.iter().map(|job| (&job.id, job)).collect();
        let idle = judged.idle.iter().filter(|idle| !idle.job.is_marked_to_keep());
        let idle: BTreeSet<_> = idle.map(|idle| &idle.job.id).collect();
        let mut outdated = BTreeSet::new();
        for mut warning in
            store.recent_warnings(&settings.name, delivery, now - SECONDS_TO_REAPPEAR)?
        {
            let job = running.get(&warning.id).filter(|job| warning.is_about(job));
            if warning.sequel == Sequel::StillIdle && job.is_some() && judged.has_resumed(&warning)
            {
                warning.sequel = Sequel::Resumed;
            }
            match job {
                Some(job) => {
                    (warning.seen_at, warning.ran, warning.ended_at) = (now, job.ran, None)
                }
                None if warning.ended_at.is_some() => continue,
                None => warning.ended_at = Some(now),
            }
            store.update_warning(&warning)?;
            if warning.sent_at.is_none() && (judged.broken.is_some() || !idle.contains(&warning.id))
            {
                outdated.insert(warning.message);
            }
        }
        outdated.into_iter().try_for_each(|message| store.withdraw_warning(message, now))?;
        store.recent_warnings(&settings.name, delivery, Timestamp::MAX)
    }

    /// An owner's time starts once their warning is known to be out, however long this pass has taken.
    pub fn start_clocks(&self, seen: &[Seen], elapsed: impl Fn() -> Seconds) -> Result<()> {
        let mut begun = Vec::new();
        for Seen { settings, running, .. } in seen {
            let warnings =
                self.store.recent_warnings(&settings.name, Delivery::Live, Timestamp::MAX)?;
            for warning in
                warnings.into_iter().filter(|it| it.sent_at.is_some() && it.received.is_none())
            {
                begun.extend(
                    running.iter().find(|job| warning.is_about(job)).map(|job| (warning, job.ran)),
                );
            }
        }
        let elapsed = elapsed();
        begun.into_iter().try_for_each(|(warning, ran)| {
            let at = (self.run.now + i64::from(elapsed.0)).max(warning.queued_at);
            self.store.mark_received(
                &warning,
                Received { at, ran: Seconds(ran.0.saturating_add(elapsed.0)) },
            )
        })
    }

    /// For a cluster that could not be asked, whose waiting warnings may no longer be true.
    pub fn withdraw_all_on(&self, cluster: &str) -> Result<()> {
        self.store.miss_samples(cluster)?;
        let warnings =
            self.store.recent_warnings(cluster, self.run.config.mail.delivery(), Timestamp::MAX)?;
        let mut unsent = warnings.iter().filter(|warning| warning.sent_at.is_none());
        unsent.try_for_each(|warning| self.store.withdraw_warning(warning.message, self.run.now))
    }

    /// Returns what went wrong. If another process has the outbox, a later pass sends what that leaves.
    pub fn deliver(&self) -> Result<Vec<String>> {
        let Run { config, options, now, .. } = self.run;
        let first = self.store.first_queued(&[Kind::Warning, Kind::Stopped, Kind::Alert])?;
        let Some(first) = first.filter(|_| !options.dry_run) else { return Ok(Vec::new()) };
        let Some(outbox) = Lock::try_outbox(&config.state_dir)? else { return Ok(Vec::new()) };

        let mut problems = Vec::from_iter(mail::recover(self.store, &outbox, *now)?);
        problems.extend(
            mail::deliver(self.store, &config.mail, &config.state_dir, &outbox, first, *now)?
                .problems,
        );
        Ok(problems)
    }
}
