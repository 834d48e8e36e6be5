//! Brings every answer up to now, and writes `publish_dir`. It moves no case and sends nothing.

mod latest_jobs;

use std::collections::BTreeMap;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use nix::unistd::User;

use super::run::Run;
use super::spared::Spared;
use crate::audit::Wanted;
use crate::input::threads::lock;
use crate::model::{History, Job, Script, Week};
use crate::records::Query;
use crate::report::published::hints::{HINTS, Hint};
use crate::report::published::{
    ANSWERS, Answers, ClusterFacts, EVIDENCE, Evidence, LISTINGS, SITE,
};
use crate::report::reading::read::{Judging, Past, Tallied};
use crate::scheduler::{Cluster, ClusterSettings, Listed};
use crate::store::published::Published;
use crate::store::{Marks, Store, WeekStatus};
use latest_jobs::LatestJobs;

/// For one person, worst first. Each submission reads them all.
const MOST_HINTS: usize = 200;
const ACCOUNTS_TRIED: usize = 40;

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
    forgotten: Marks,
    site: BTreeMap<String, ClusterFacts>,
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
    refuse_without_accounts(to)?;
    let site = to.read(&SITE).unwrap_or_default();
    let (spared, forgotten) =
        (Spared::new(store, run.this_week())?, Marks::forgotten(&run.config.state_dir, run.now));
    let mut all = Publishing { run, store, to, spared, forgotten, site };
    let (mut listings, mut failures) = (to.read(&LISTINGS).unwrap_or_default(), Vec::new());

    for cluster in clusters {
        match all.add_cluster(cluster) {
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => failures.push(format!("{} was not published: {error:#}", cluster.name)),
            Ok(listed) => listings.extend(listed.map(|it| (cluster.name.clone(), it))),
        }
    }
    all.site.retain(|name, _| run.config.clusters.iter().any(|cluster| cluster.name == *name));
    to.write(&LISTINGS, &listings)?;
    to.write(&SITE, &all.site)?;
    Ok(Outcome { people: to.people().len(), failures })
}

/// A directory that is down may say that nobody has an account, and everyone's files would then go.
fn refuse_without_accounts(to: &Published) -> Result<()> {
    let people = to.people();
    let lacks_one = |user: &&String| !matches!(User::from_name(user), Ok(Some(_)));
    let lacking = people.iter().take(ACCOUNTS_TRIED).filter(lacks_one).count();
    ensure!(
        lacking < 3 || lacking * 2 <= people.len().min(ACCOUNTS_TRIED),
        "most people in publish_dir have no account on this host, so nothing was published. Check its \
         user lookup; if they have really gone, empty that folder"
    );
    Ok(())
}

impl Publishing<'_> {
    fn oldest(&self) -> Week {
        self.run.this_week() - History::WEEKS
    }

    /// The answers and the evidence of earlier weeks are published already.
    fn first_week(&self, cluster: &str) -> Week {
        let Some(facts) = self.site.get(cluster) else { return self.oldest() };
        let last_time = self.run.config.calendar.week_of(facts.at);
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
        let listed_until = self.site.get(name).map_or(0, |facts| facts.last_end);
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
        let is_unrecorded = |week| week < first && weeks.iter().all(|row| row.week != week);
        let lacks_weeks = (first - History::WEEKS).through(first).any(is_unrecorded);
        let history = |user: &str| {
            let mut history = store.history(name, user, first, last)?;
            let earlier = lacks_weeks.then(|| self.to.read_own(user, &EVIDENCE).ok()?.remove(name));
            history.fill_from(earlier.flatten().unwrap_or_default().history, is_unrecorded);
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

        let seen = tallied.seen_in_all_weeks().next().map(|(_, seen)| seen.naming_nobody());
        let seen = seen.or(self.site.remove(name).map(|earlier| earlier.seen)).unwrap_or_default();
        self.site
            .insert(name.clone(), ClusterFacts { at: run.now, last_end: latest.last_end, seen });
        Ok(settings.is_live().then(|| Listed::naming_nobody(&cluster.settings, inventory)))
    }

    /// What they have on other clusters, and of scripts that have not run since, is kept.
    fn write(&self, user: &str, cluster: &str, news: News) -> Result<()> {
        let (Self { run, to, .. }, News { mut answers, mut evidence }) = (self, news);
        let Some(account) = User::from_name(user).ok().flatten() else {
            return to.remove(user);
        };
        let earlier = to.read_own(user, &ANSWERS).unwrap_or_default();
        answers.keep_from(earlier, self.oldest(), &run.config.calendar);
        let last_end = answers.jobs.first().and_then(|job| job.record.end);
        let stays_forgotten = self.forgotten.when(user).is_some_and(|at| last_end <= Some(at));
        if answers.scripts.is_empty() || stays_forgotten {
            return to.remove(user);
        }

        let has_others = run.config.clusters.len() > 1;
        let mut all =
            has_others.then(|| to.read_own(user, &EVIDENCE).ok()).flatten().unwrap_or_default();
        evidence.history.forget_before(self.oldest() - 1);
        all.insert(cluster.to_owned(), evidence);

        to.make_folder(&account)?;
        to.write_own(&account, &EVIDENCE, &all)?;
        to.write_own(&account, &ANSWERS, &answers)?;
        to.write_own(&account, &HINTS, &self.hints(user, &answers.scripts, cluster))
    }

    /// `renewed` is the cluster that is being read.
    fn hints(&self, user: &str, scripts: &[Script], renewed: &str) -> Vec<Hint> {
        let (run, book) = (self.run, self.run.wording_for(&[user]).book);
        let hint = |script: &Script| {
            let settings = run.config.clusters.iter().find(|it| it.name == script.cluster)?;
            let is_renewed = script.cluster == renewed;
            let at = if is_renewed { run.now } else { self.site.get(&script.cluster)?.at };
            let mut hint = Hint::of(script, at, book)?;

            let elsewhere =
                |it: &Script| it.id.stem == script.id.stem && it.cluster != script.cluster;
            hint.cluster = settings.own_name().to_owned();
            hint.has_namesakes = scripts.iter().any(elsewhere);
            hint.not_for = self.spared.narrowly(user, script);
            Some(hint)
        };
        let unasked = scripts.iter().filter(|script| !self.spared.covers(user, script));
        unasked.filter_map(hint).take(MOST_HINTS).collect()
    }
}
