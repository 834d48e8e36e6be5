//! Brings every answer up to now, and writes `publish_dir`. It moves no case and sends nothing.

mod latest_jobs;

use std::sync::Mutex;

use anyhow::Result;

use super::run::Run;
use super::spared::Spared;
use crate::audit::Wanted;
use crate::input::threads::lock;
use crate::model::{History, Job, Week};
use crate::records::Query;
use crate::report::published::hints::{HINTS, Hint, Hints};
use crate::report::published::{ANSWERS, Answers, EVIDENCE, Evidence, LISTINGS, SITE, SiteFacts};
use crate::report::reading::read::{Judging, Past, Tallied};
use crate::scheduler::{Cluster, ClusterSettings, Listed};
use crate::store::published::Published;
use crate::store::{Store, WeekStatus};
use latest_jobs::LatestJobs;

/// For one person, worst first. Each submission reads them all.
const MOST_HINTS: usize = 200;

#[derive(Default)]
pub struct Outcome {
    pub people: usize,
    /// The clusters that could not be read. Their earlier answers stand, and go on ageing.
    pub failures: Vec<String>,
}

struct Publishing<'a> {
    run: &'a Run<'a>,
    store: &'a Store,
    to: &'a Published<'a>,
    spared: Spared,
    site: SiteFacts,
}

/// What is new of one person on one cluster.
struct News {
    answers: Answers,
    evidence: Evidence,
}

pub fn publish(
    run: &Run,
    store: &Store,
    clusters: &[ClusterSettings],
    to: &Published,
) -> Result<Outcome> {
    to.prepare()?;
    let site = to.read(&SITE).unwrap_or_default();
    let mut all = Publishing { run, store, to, spared: Spared::new(store, run.this_week())?, site };
    let (mut listings, mut failures) = (to.read(&LISTINGS).unwrap_or_default(), Vec::new());

    for cluster in clusters {
        match all.add_cluster(cluster) {
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => failures.push(format!("{} was not published: {error:#}", cluster.name)),
            Ok(listed) => listings.extend(listed.map(|it| (cluster.name.clone(), it))),
        }
    }
    if failures.is_empty() && clusters.len() >= run.config.clusters.len() {
        all.site.at = run.now;
    }
    to.write(&LISTINGS, &listings)?;
    to.write(&SITE, &all.site)?;
    Ok(Outcome { people: to.people().len(), failures })
}

impl Publishing<'_> {
    fn oldest(&self) -> Week {
        self.run.this_week() - History::WEEKS
    }

    /// The answers and the evidence of earlier weeks are published already.
    fn first_week(&self, cluster: &str) -> Week {
        if !self.site.seen.contains_key(cluster) {
            return self.oldest();
        }
        let last_time = self.run.config.calendar.week_of(self.site.at);
        last_time.min(self.run.this_week() - 1).max(self.oldest())
    }

    /// Returns what its scheduler lists, if that is live.
    fn add_cluster(&mut self, settings: &ClusterSettings) -> Result<Option<Listed>> {
        let (run, store, name) = (self.run, self.store, &settings.name);
        let (config, first, last) = (run.config, self.first_week(name), run.this_week());
        let cluster = Cluster::open(settings.clone(), &config.calendar)?;
        let mut period = config.calendar.period(first, last);
        period.to = period.to.min(run.now + 60);
        let query = Query::new(period, run.threads);

        let since = config.calendar.period(last - 1, last).from;
        let listed_until = self.site.last_end.get(name).copied().unwrap_or_default();
        let latest = Mutex::new(LatestJobs::new(&cluster, &config.audit, since, listed_until));
        let visit = |jobs: &[&Job]| lock(&latest).add_all(jobs);
        let tallied = Tallied::read_and_visit(&cluster, &query, &config.audit, 0, &visit)?;
        let mut latest = lock(&latest);
        tallied.records.clone().whole()?;
        let inventory = tallied.inventory().unwrap_or(&cluster.site.inventory);

        let weeks = Vec::from_iter(store.weeks()?.into_iter().filter(|row| row.cluster == *name));
        let fused = weeks.iter().filter(|row| row.status == WeekStatus::Fused).map(|row| row.week);
        let fused = Vec::from_iter(fused);
        // At a new site, the first publishing has read weeks that the database lacks.
        let is_new = weeks.iter().all(|row| row.week > self.oldest());
        let history = |user: &str| {
            let mut history = store.history(name, user, first, last)?;
            let earlier = is_new.then(|| self.to.read_own(user, &EVIDENCE).ok()?.remove(name));
            history.fill_from(earlier.flatten().unwrap_or_default().history);
            Ok(history)
        };

        let (mut unseen, mut written) = (self.to.people(), Ok(()));
        let mut renew = |user: &str, scripts, history| {
            let (jobs, pipelines, first_start) = latest.take(user);
            let associations = inventory.policies.associations_of(user);
            let evidence = Evidence { history, first_start, associations };
            self.write(user, name, News { answers: Answers { scripts, jobs, pipelines }, evidence })
        };
        let past = Past::Stored(&history);
        let judging = Judging { past, fused: &fused, wanted: Wanted::Answers, user: None };
        tallied.judge(judging, |_, audit| {
            if let Some(own) = audit.weeks.first().filter(|_| written.is_ok()) {
                unseen.remove(&own.user);
                written = renew(&own.user, audit.scripts, audit.history);
            }
        })?;
        written?;
        unseen.iter().try_for_each(|user| renew(user, Vec::new(), history(user)?))?;

        self.site.last_end.insert(name.clone(), latest.last_end);
        self.site.seen.entry(name.clone()).or_default();
        let seen = tallied.seen_in_all_weeks().map(|(name, seen)| (name, seen.naming_nobody()));
        self.site.seen.extend(seen);
        Ok(settings.is_live().then(|| Listed::naming_nobody(&cluster.settings, inventory)))
    }

    /// What they have on other clusters, and of scripts that have not run since, is kept.
    fn write(&self, user: &str, cluster: &str, news: News) -> Result<()> {
        let (Self { run, to, .. }, News { mut answers, mut evidence }) = (self, news);
        let Some(account) = nix::unistd::User::from_name(user).ok().flatten() else {
            return to.remove(user);
        };
        let earlier = to.read_own(user, &ANSWERS).unwrap_or_default();
        answers.keep_from(earlier, self.oldest(), &run.config.calendar);
        if answers.scripts.is_empty() {
            return to.remove(user);
        }

        let has_others = run.config.clusters.len() > 1;
        let mut all =
            has_others.then(|| to.read_own(user, &EVIDENCE).ok()).flatten().unwrap_or_default();
        evidence.history.forget_before(self.oldest() - 1);
        all.insert(cluster.to_owned(), evidence);

        let book = run.wording_for(&[user]).book;
        let unasked = answers.scripts.iter().filter(|script| !self.spared.covers(user, script));
        let hints = unasked.filter_map(|script| Hint::of(script, book)).take(MOST_HINTS).collect();
        to.write_own(&account, &EVIDENCE, &all)?;
        to.write_own(&account, &ANSWERS, &answers)?;
        to.write_own(&account, &HINTS, &Hints { at: run.now, hints })
    }
}
