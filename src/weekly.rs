//! The weekly run: read, audit, decide, record, send.

mod letters;
mod plan;

use anyhow::{Context, Result};

use crate::analysis::read::{Past, audit_records};
use crate::config::Config;
use crate::followup::{self, Background, ClusterWeek, Delivery};
use crate::mail::{self, Directory, Owners};
use crate::model::{Reason, Timestamp, UserWeek, Week};
use crate::notice::Templates;
use crate::report;
use crate::scheduler::{ClusterSettings, Query, Source};
use crate::store::{self, Lock, Store, WeekRow, WeekStatus};
use letters::Letters;

/// How many weeks are read and held at once while catching up.
const WEEKS_AT_ONCE: usize = 8;

pub struct Options {
    pub week: Option<Week>,
    pub since: Option<Week>,
    pub dry_run: bool,
    pub no_mail: bool,
    pub force: bool,
    pub threads: usize,
    pub now: Timestamp,
}

/// One cluster's week, audited.
pub struct Audited {
    pub row: WeekRow,
    pub user_weeks: Vec<UserWeek>,
}

#[derive(Default)]
pub struct Outcome {
    /// What was recorded, each with its number of findings.
    pub weeks: Vec<(WeekRow, usize)>,
    /// The messages that were queued.
    pub messages: Vec<i64>,
    pub sent: usize,
    /// Clusters that could not be read, and other work that could not be done.
    pub failures: Vec<String>,
    /// Anything else that needs an administrator.
    pub problems: Vec<String>,
}

pub struct Run<'a> {
    pub config: &'a Config,
    pub templates: &'a Templates,
    pub directory: &'a Directory<'a>,
    pub owners: &'a Owners,
    pub options: Options,
}

impl Run<'_> {
    /// Also returns the database, which in a dry run is a copy that holds what would have been done.
    pub fn go(&self, clusters: &[ClusterSettings]) -> Result<(Outcome, Store)> {
        let (state_dir, now) = (&self.config.state_dir, self.options.now);
        let mut outcome = Outcome::default();
        if self.options.dry_run {
            let store = Store::scratch_copy(state_dir)?;
            self.audit_and_record(&store, clusters, &mut outcome)?;
            self.letters(&store).to_administrators(&mut outcome)?;
            return Ok((outcome, store));
        }

        let _run = Lock::for_run(state_dir)?;
        if let Some(kind) = store::network_filesystem(state_dir) {
            tracing::warn!(
                "{} is on {kind}, where faulty locks can corrupt a database; move state_dir to a local disk",
                state_dir.display()
            );
        }
        let store = Store::create(state_dir)?;
        let outbox = Lock::for_outbox(state_dir)?;
        let mut relay_is_up = !self.options.no_mail;
        let mut send = |outcome: &mut Outcome, from_id| {
            if relay_is_up {
                let delivered =
                    mail::deliver(&store, &self.config.mail, state_dir, &outbox, from_id, now)?;
                outcome.sent += delivered.sent;
                outcome.problems.extend(delivered.problems);
                relay_is_up = !delivered.halted;
            }
            anyhow::Ok(())
        };

        outcome.problems.extend(mail::recover(&store, &outbox, now)?);
        match self.audit_and_record(&store, clusters, &mut outcome) {
            // With the database in doubt, no mail goes to anyone.
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => outcome.failures.push(format!("{error:#}")),
            Ok(()) => {}
        }
        send(&mut outcome, 0)?;
        let published = self.tidy_and_publish(&store, outcome.failures.is_empty());
        outcome.failures.extend(published.err().map(|error| format!("{error:#}")));
        // The digest comes last, so that it can say what could not be delivered.
        let before = outcome.messages.len();
        self.letters(&store).to_administrators(&mut outcome)?;
        if let Some(&first) = outcome.messages.get(before) {
            send(&mut outcome, first)?;
        }
        outcome
            .problems
            .extend(mail::backlog(&store, &self.config.mail)?.filter(|_| !self.options.no_mail));
        Ok((outcome, store))
    }

    fn letters<'r>(&'r self, store: &'r Store) -> Letters<'r> {
        Letters { run: self, store }
    }

    fn audit_and_record(
        &self,
        store: &Store,
        clusters: &[ClusterSettings],
        outcome: &mut Outcome,
    ) -> Result<()> {
        let recorded = store.weeks()?;
        let this_week = self.config.calendar.week_of(self.options.now);
        let plan_for = |cluster: &ClusterSettings| {
            plan::weeks_due(
                &cluster.name,
                &recorded,
                &self.options,
                this_week,
                self.config.mail.delivery(),
            )
        };
        let mut plans: Vec<_> =
            clusters.iter().map(|cluster| (cluster, plan_for(cluster))).collect();
        let weeks: std::collections::BTreeSet<_> =
            plans.iter().flat_map(|(_, due)| due.iter().map(|(week, _)| *week)).collect();
        // Standard input can be read only once.
        let piped = clusters.iter().any(ClusterSettings::reads_standard_input);

        for weeks in Vec::from_iter(weeks).chunks(if piped { usize::MAX } else { WEEKS_AT_ONCE }) {
            let mut audited = Vec::new();
            for (cluster, due) in &mut plans {
                let these: Vec<_> =
                    due.iter().copied().filter(|(week, _)| weeks.contains(week)).collect();
                match self.audit(store, cluster, &these, this_week) {
                    Ok(found) => audited.extend(found),
                    Err(error) if error.is::<rusqlite::Error>() => return Err(error),
                    Err(error) => {
                        outcome
                            .failures
                            .push(format!("{} was not audited: {error:#}", cluster.name));
                        due.clear();
                    }
                }
            }
            audited.sort_by_key(|one| one.row.week);
            for of_week in audited.chunk_by(|a, b| a.row.week == b.row.week) {
                let messages = store
                    .atomically(|| self.decide_and_record(store, of_week, &mut outcome.problems))?;
                outcome.messages.extend(messages);
                let findings =
                    |one: &Audited| one.user_weeks.iter().map(|own| own.findings.len()).sum();
                outcome.weeks.extend(of_week.iter().map(|one| (one.row.clone(), findings(one))));
            }
        }
        Ok(())
    }

    /// Reads one cluster's weeks, all or nothing.
    fn audit(
        &self,
        store: &Store,
        cluster: &ClusterSettings,
        due: &[(Week, Delivery)],
        this_week: Week,
    ) -> Result<Vec<Audited>> {
        let (Some(&(first, _)), Some(&(last, _))) = (due.first(), due.last()) else {
            return Ok(Vec::new());
        };
        let (config, mut user_weeks) = (self.config, Vec::new());
        tracing::debug!("reading {} from {first} to {last}", cluster.name);
        let source = Source::open(cluster.clone(), &config.calendar)?;
        let mut period = config.calendar.period(first, last);
        if cluster.is_live() {
            period.to = period.to.min(self.options.now + 60);
        }
        let history = |user: &str| store.history(&cluster.name, user, first, last);
        let mut found = audit_records(
            &source,
            &Query::new(period, self.options.threads),
            &config.audit,
            Past::Stored(&history),
            &mut |_| {},
            &mut |_, own| {
                user_weeks.push(own);
                Ok(())
            },
        )?;
        let records = found.records.whole()?;

        let week_of = |&(week, delivery): &(Week, Delivery)| {
            let user_weeks: Vec<_> = user_weeks.extract_if(.., |own| own.week == week).collect();
            let summary = found.weeks.remove(&(cluster.name.clone(), week)).unwrap_or_default();
            let (status, cause) =
                match followup::fuse(&config.followup, &user_weeks, records.unreadable_share()) {
                    Some(cause) => (WeekStatus::Fused, Some(cause)),
                    None if user_weeks.is_empty() => {
                        (WeekStatus::Empty, Some(plan::why_empty(cluster, &records)))
                    }
                    None if week >= this_week => (WeekStatus::Partial, None),
                    None => (WeekStatus::Complete, None),
                };
            let (cluster, recorded_at, records) =
                (cluster.name.clone(), self.options.now, records.clone());
            Audited {
                row: WeekRow {
                    week,
                    cluster,
                    status,
                    delivery,
                    cause,
                    recorded_at,
                    digested: false,
                    recorded_in: this_week,
                    summary,
                    records,
                },
                user_weeks,
            }
        };
        let mut audited: Vec<_> = due.iter().map(week_of).collect();
        audited.iter_mut().for_each(|one| one.user_weeks.sort_by(|a, b| a.user.cmp(&b.user)));
        Ok(audited)
    }

    /// One week on every cluster that could be read. Returns the messages that it queued.
    fn decide_and_record(
        &self,
        store: &Store,
        audited: &[Audited],
        problems: &mut Vec<String>,
    ) -> Result<Vec<i64>> {
        let (week, now) =
            (audited.first().context("a week with no cluster")?.row.week, self.options.now);
        if audited.iter().any(|one| one.row.status.counts() && one.row.delivery.moves_cases()) {
            store.expire_older_than(week, now)?;
        }
        let refused = store.undeliverable()?;
        let obstacle = |user: &str| match self.directory.find(user) {
            Err(_) => Some(Reason::NoAddress),
            Ok(to) => refused
                .iter()
                .any(|m| m.user.as_deref() == Some(user) && m.address == to.as_ref())
                .then_some(Reason::Undeliverable),
        };
        let exemptions: Vec<_> = store
            .exemptions()?
            .into_iter()
            .filter(|e| e.covers(week))
            .map(|e| (e.user, e.rule))
            .collect();
        let (written, notices) = store.written_since(week)?;
        let background = Background {
            cases: &store.latest_cases()?,
            exemptions: &exemptions,
            written: &written,
            notices,
            obstacle: &obstacle,
        };
        let clusters = audited.iter().filter(|one| one.row.status != WeekStatus::Empty).map(
            |Audited { row, user_weeks }| ClusterWeek {
                cluster: &row.cluster,
                user_weeks,
                delivery: row.delivery,
                partial: row.status == WeekStatus::Partial,
                fused: row.status == WeekStatus::Fused,
            },
        );
        let decisions =
            followup::decide(&self.config.followup, week, &Vec::from_iter(clusters), &background);

        for Audited { row, user_weeks } in audited {
            store.record_week(row, user_weeks)?;
            store.clear_decisions(week, &row.cluster)?;
            problems.extend(row.trouble());
        }
        let mut messages = Vec::new();
        for own in decisions.chunk_by(|a, b| a.user == b.user) {
            let queued = self.letters(store).to_user(week, own, audited)?;
            own.iter().try_for_each(|decision| {
                store.record_decision(week, decision, queued.first().copied())
            })?;
            messages.extend(queued);
            if let Some(held) = own.iter().find(|decision| decision.reason == Reason::NoAddress) {
                let cause = self.directory.find(&held.user).err().unwrap_or_default();
                problems.push(format!(
                    "no address for {}: {cause}. Then: jobaudit run --week {week} --force",
                    held.user
                ));
            }
        }
        Ok(messages)
    }

    fn tidy_and_publish(&self, store: &Store, all_read: bool) -> Result<()> {
        let (config, now) = (self.config, self.options.now);
        if let Some(newest) = store
            .weeks()?
            .iter()
            .rfind(|row| row.status == WeekStatus::Complete)
            .map(|row| row.week)
        {
            store.drop_old_peaks(newest)?;
            if let Some(kept) = config.retention {
                // Counted from the newest record, so that a wrong clock cannot erase the history.
                let moment = config.calendar.period(newest, newest).to.min(now) - i64::from(kept.0);
                mail::remove_files(
                    &config.state_dir,
                    &store.retain_from(config.calendar.week_of(moment), moment)?.messages,
                )?;
            }
        }
        if let Some(folder) = &config.report_dir {
            report::html::site(
                store,
                &config.wording(self.templates),
                &config.calendar,
                folder,
                now,
            )?;
        }
        match config.metrics_path() {
            Some(path) => report::metrics::write(store, &path, all_read.then_some(now)),
            None => Ok(()),
        }
    }
}
