//! Brings every answer up to now, and writes `publish_dir`. It moves no case and sends nothing.

use std::collections::BTreeMap;

use anyhow::Result;

use super::run::Run;
use crate::audit::Wanted;
use crate::followup::still_waits;
use crate::model::{Draw, Exemption, History, Job, Script, Week};
use crate::records::{Keep, Query};
use crate::report::published::hints::{Hint, Hints};
use crate::report::published::{Answers, SiteFacts};
use crate::report::reading::inspect::OwnJob;
use crate::report::reading::read::{Judging, Past, Tallied};
use crate::scheduler::{Cluster, ClusterSettings};
use crate::store::published::{Part, Published};
use crate::store::{Store, WeekStatus};
use crate::tally;

/// Each person's latest, on each cluster.
const JOBS_KEPT: usize = 100;

#[derive(Default)]
pub struct Outcome {
    pub people: usize,
    /// The clusters that could not be read. Their earlier answers stand, and go on ageing.
    pub failures: Vec<String>,
}

pub fn publish(
    run: &Run,
    store: &Store,
    clusters: &[ClusterSettings],
    to: &Published,
) -> Result<Outcome> {
    to.prepare()?;
    let earlier: Option<SiteFacts> = to.for_everyone().ok();
    let is_the_first = earlier.is_none();
    let (mut site, mut people, mut outcome) =
        (earlier.unwrap_or_default(), BTreeMap::new(), Outcome::default());

    for cluster in clusters {
        let first = first_week(run, store, cluster, is_the_first)?;
        match add_cluster(run, store, cluster, first, &mut site, &mut people) {
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => {
                outcome.failures.push(format!("{} was not published: {error:#}", cluster.name))
            }
            Ok(()) => {}
        }
    }
    if outcome.failures.is_empty() && clusters.len() >= run.config.clusters.len() {
        site.at = run.now;
    }

    for user in to.people() {
        people.entry(user).or_default();
    }
    let spared =
        Spared { exemptions: store.exemptions()?, draws: store.draws()?, week: run.this_week() };
    for (user, mut answers) in people {
        answers.keep_from(to.of(&user, Part::Answers).unwrap_or_default(), oldest(run));
        let account = nix::unistd::User::from_name(&user).ok().flatten();
        let Some(uid) = account.map(|it| it.uid.as_raw()).filter(|_| !answers.scripts.is_empty())
        else {
            to.remove(&user)?;
            continue;
        };

        for cluster in Vec::from_iter(site.seen.keys()) {
            let advised = store
                .history(cluster, &user, run.this_week(), run.this_week() - History::WEEKS)?
                .advised;
            answers.advised.insert(cluster.clone(), advised);
        }
        let book = run.wording_for(&[&user]).book;
        let unasked = answers.scripts.iter().filter(|script| !spared.covers(&user, script));
        let hints =
            Hints { at: site.at, hints: unasked.filter_map(|it| Hint::of(it, book)).collect() };
        to.write_for(&user, uid, Part::Answers, &answers)?;
        to.write_for(&user, uid, Part::Hints, &hints)?;
        outcome.people += 1;
    }
    to.write_for_everyone(&site)?;
    Ok(outcome)
}

fn oldest(run: &Run) -> Week {
    run.this_week() - History::WEEKS
}

/// The answers of earlier weeks are published already, and the database has their evidence.
fn first_week(
    run: &Run,
    store: &Store,
    cluster: &ClusterSettings,
    is_the_first: bool,
) -> Result<Week> {
    let own = store.weeks()?.into_iter().filter(|row| row.cluster == cluster.name);
    let newest = own.filter(|row| row.status == WeekStatus::Complete).map(|row| row.week).max();
    let unrecorded = newest.filter(|_| !is_the_first).map_or(oldest(run), |newest| newest + 1);
    Ok(unrecorded.min(run.this_week() - 1).max(oldest(run)))
}

fn add_cluster(
    run: &Run,
    store: &Store,
    settings: &ClusterSettings,
    first: Week,
    site: &mut SiteFacts,
    people: &mut BTreeMap<String, Answers>,
) -> Result<()> {
    let (config, last) = (run.config, run.this_week());
    let cluster = Cluster::open(settings.clone(), &config.calendar)?;
    let mut period = config.calendar.period(first, last);
    period.to = period.to.min(run.now + 60);
    let query = Query { keep: Keep::Running, ..Query::new(period, run.threads) };

    let (scheme, mut latest) =
        (config.audit.scheme(), foldhash::HashMap::<String, Vec<OwnJob>>::default());
    let keep = |job: &Job| {
        if !latest.contains_key(job.user) {
            latest.insert(job.user.to_owned(), Vec::new());
        }
        let Some(own) = latest.get_mut(job.user).filter(|_| job.is_finished()) else { return };
        let figures = tally::Run::of(job, &cluster.site.inventory, &scheme);
        own.push(OwnJob::new(cluster.name_for(job), &figures, &config.audit.prices));
        if own.len() >= JOBS_KEPT + JOBS_KEPT / 2 {
            keep_the_latest(own);
        }
    };
    let tallied = Tallied::read_in_order(&cluster, &query, &config.audit, keep)?;
    tallied.records.clone().whole()?;

    let weeks = store.weeks()?.into_iter().filter(|row| row.cluster == settings.name);
    let fused =
        Vec::from_iter(weeks.filter(|row| row.status == WeekStatus::Fused).map(|row| row.week));
    let history = |user: &str| store.history(&settings.name, user, first, last);
    let judging = Judging {
        past: Past::Stored(&history),
        fused: &fused,
        wanted: Wanted::Everything,
        user: None,
    };
    tallied.judge(judging, |_, audit| {
        let Some(user) = audit.weeks.first().map(|own| own.user.clone()) else { return };
        let mut jobs = latest.remove(&user).unwrap_or_default();
        keep_the_latest(&mut jobs);
        let own = people.entry(user).or_default();
        own.scripts.extend(audit.scripts);
        own.jobs.extend(jobs);
    })?;
    site.seen.extend(tallied.seen_in_all_weeks().map(|(name, seen)| (name, seen.naming_nobody())));
    Ok(())
}

fn keep_the_latest(jobs: &mut Vec<OwnJob>) {
    jobs.sort_by_key(|job| std::cmp::Reverse(job.record.end));
    jobs.truncate(JOBS_KEPT);
}

/// Who gets no advice unasked.
struct Spared {
    exemptions: Vec<Exemption>,
    draws: Vec<Draw>,
    week: Week,
}

impl Spared {
    fn covers(&self, user: &str, script: &Script) -> bool {
        let is_exempt = |finding: &crate::model::Finding| {
            let mut current = self
                .exemptions
                .iter()
                .filter(|it| it.holds_in(self.week, &script.cluster, &finding.rule));
            current.any(|Exemption { jobs, .. }| {
                jobs.has_user(user)
                    && jobs.has_account(&finding.account)
                    && jobs.has_name(&script.name)
            })
        };
        // The last week of waiting is judged only once it is over.
        still_waits(&self.draws, user, self.week - 1) || script.reasons.iter().any(is_exempt)
    }
}
