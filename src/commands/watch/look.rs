//! Asks each cluster for its running jobs, and judges them. No transaction is open meanwhile.

use std::time::Instant;

use anyhow::{Result, bail};

use crate::commands::ending::refuse;
use crate::config::Config;
use crate::model::text::{self, count};
use crate::model::{Action, Exemption, RunningJob, Seconds, Timestamp, Week};
use crate::report::book::phrases::{Phrase, WatchRemark};
use crate::scheduler::{Asking, ClusterSettings, Queue};
use crate::weekly::running::Seen;
use crate::weekly::running::{Pass, SECONDS_TO_REAPPEAR};
use crate::{prometheus, scheduler, watch};

/// So many jobs are enough to learn whether sampling is allowed.
const SAMPLED_TO_CHECK: usize = 20;
/// Fewer may all be of the kinds that cannot be measured.
const FEWEST_TO_EXPECT_A_READING: usize = 5;
const TIME_TO_START: Seconds = Seconds(300);

pub fn clusters(config: &Config, only: Option<&str>) -> Result<Vec<ClusterSettings>> {
    let mut clusters = config.clusters.clone();
    if clusters.is_empty() {
        let own = scheduler::local::find();
        clusters.extend(
            own.map(|own| ClusterSettings { name: ClusterSettings::UNNAMED.into(), ..own }),
        );
    }
    clusters.retain(|cluster| {
        cluster.watch != Some(false) && only.is_none_or(|name| name == cluster.name)
    });
    if clusters.is_empty() {
        return Err(refuse(
            "there is no cluster to watch; check [[cluster]] in the settings, and --cluster",
        ));
    }

    for (at, cluster) in clusters.iter().enumerate() {
        if let Some(other) =
            clusters[..at].iter().find(|other| other.has_the_same_queue_as(cluster))
        {
            return Err(refuse(format!(
                "{} and {} would both be asked about on this host; set `watch = false` for the one that is elsewhere",
                other.name, cluster.name
            )));
        }
    }
    Ok(clusters)
}

/// A cluster that cannot be asked is a failure of the pass, and does not stop the others.
pub fn at_each(clusters: &[ClusterSettings], pass: &mut Pass) -> Result<Vec<Seen>> {
    let deadline = Instant::now() + pass.run.config.watch.timeout.duration();
    let mut seen = Vec::new();
    for cluster in clusters {
        match at(cluster, deadline, pass) {
            Ok(one) => seen.push(one),
            Err(error) if error.is::<rusqlite::Error>() => return Err(error),
            Err(error) => {
                pass.failures.push(format!("{} was not watched: {error:#}", cluster.name));
                pass.withdraw_all_on(&cluster.name)?;
            }
        }
    }
    Ok(seen)
}

fn at(cluster: &ClusterSettings, deadline: Instant, pass: &mut Pass) -> Result<Seen> {
    let (config, now, name) = (pass.run.config, pass.run.now, &cluster.name);
    let (settings, queue) = (&config.watch, cluster.queue()?);
    let asking = Asking { settings: cluster, calendar: &config.calendar, now, deadline };
    let mut running = everyones_jobs(queue, &asking)?;
    let (earlier, exemptions) = (pass.store.samples(name)?, pass.store.exemptions()?);
    let week = pass.run.this_week();
    let mut watched: Vec<_> = running.iter_mut().collect();
    watched.retain(|job| !job.is_suspended && !is_left_alone(job, name, week, config, &exemptions));

    let mut asked_about = watched.len();
    if queue.samples_apart() {
        let worth_it = watch::put_first_those_to_sample(&mut watched, &earlier, settings);
        let budget = settings.max_sampled.min(worth_it);
        if budget < worth_it {
            tracing::info!(
                "{name}: {} could reach the floor, and max_sampled allows {budget}",
                count(worth_it, "job")
            );
        }
        asked_about = budget;
        for problem in queue.sample(&asking, &mut watched[..budget])? {
            pass.failures.push(format!("{name}: some jobs were not sampled, as {problem}"));
        }
    }
    if let Some(server) = &cluster.prometheus {
        let (window, back) = (settings.idle_for, settings.look_back());
        match prometheus::add_gpu_readings(
            server,
            &mut watched,
            window,
            back,
            asking.now,
            asking.deadline,
        ) {
            Ok(unread) if unread.is_empty() => {}
            Ok(unread) => {
                let some = text::brief(&unread.join(", "), 200);
                tracing::warn!(
                    "{name}: GPU readings are missing for {}: {some}",
                    count(unread.len(), "job")
                );
                pass.notes.push(WatchRemark::SomeUnread.phrase_with(&[("cluster", name)]));
            }
            Err(error) => {
                pass.notes.push(format!("{name}: jobs with GPUs are unmeasured: {error:#}"))
            }
        }
    }

    let watched: Vec<_> = watched.into_iter().map(|job| &*job).collect();
    let mut judged = watch::judge(name, &watched, &earlier, settings);
    let expected =
        watched[..asked_about].iter().filter(|job| should_be_measured(job, cluster)).count();
    if judged.measured == 0 && expected >= FEWEST_TO_EXPECT_A_READING {
        pass.failures
            .push(WatchRemark::NoneMeasured.phrase_with(&[("cluster", name), ("jobs", &expected)]));
    }
    let warned =
        pass.store.recent_warnings(name, config.mail.delivery(), now - SECONDS_TO_REAPPEAR)?;
    let ids = running.iter().map(|job| &job.id).chain(warned.iter().map(|warning| &warning.id));
    judged.remember_the_missed(ids, &earlier);
    Ok(Seen { settings: cluster.clone(), queue, running, judged })
}

/// A site that does without sstat has chosen to measure GPUs alone.
fn should_be_measured(job: &RunningJob, cluster: &ClusterSettings) -> bool {
    let is_by_gpus =
        cluster.prometheus.is_some() && cluster.sstat.as_ref().is_some_and(Vec::is_empty);
    job.ran >= TIME_TO_START && (job.gpus > 0 || !is_by_gpus)
}

/// A scheduler that hides other people's jobs lists none, and succeeds.
fn everyones_jobs(queue: &dyn Queue, asking: &Asking) -> Result<Vec<RunningJob>> {
    let running = queue.running(asking)?;
    let shows_several_people = running.iter().any(|job| job.user != running[0].user);
    if !shows_several_people && let Some(cause) = queue.hides_jobs(asking) {
        bail!("{cause}");
    }
    Ok(running)
}

/// Whatever keeps the weekly run from writing about a job keeps `watch` from it too.
fn is_left_alone(
    running: &RunningJob,
    cluster: &str,
    week: Week,
    config: &Config,
    exemptions: &[Exemption],
) -> bool {
    let (job, rule) = (running.as_job(), running.rule());
    let covers =
        |exemption: &Exemption| exemption.holds_in(week, cluster, rule) && exemption.jobs.has(&job);
    config.watch.exclude.matches(&job)
        || config.audit.rules.action_for(&job, cluster, rule) < Action::Mention
        || exemptions.iter().any(covers)
}

/// Lists a cluster's running jobs and samples a few, changing nothing.
pub fn check(config: &Config, now: Timestamp) -> Vec<Result<String>> {
    let of_cluster = |cluster: &ClusterSettings| {
        let deadline = Instant::now() + config.watch.timeout.duration();
        let asking = Asking { settings: cluster, calendar: &config.calendar, now, deadline };
        let queue = cluster.queue()?;
        let mut running = everyones_jobs(queue, &asking)?;
        let all = count(running.len(), "running job");

        let mut some: Vec<_> =
            running.iter_mut().filter(|job| !job.is_suspended).take(SAMPLED_TO_CHECK).collect();
        if let Some(problem) = queue.sample(&asking, &mut some)?.pop() {
            bail!("{problem}");
        }
        let measured = some.iter().filter(|job| job.reading.is_some()).count();
        Ok(format!(
            "{}: {all}; of {} sampled, {measured} could be measured",
            cluster.name,
            some.len()
        ))
    };
    match clusters(config, None) {
        Ok(clusters) => clusters.iter().map(of_cluster).collect(),
        Err(error) => vec![Err(error)],
    }
}
