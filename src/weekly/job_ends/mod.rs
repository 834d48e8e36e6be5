//! Turns what `hook mail` has spooled into messages in the outbox.

mod advice;
mod answers;
mod post;
mod records;

use std::collections::BTreeMap;

use anyhow::Result;

use crate::config::Config;
use crate::mail::{self, Directory};
use crate::model::{Period, Seconds, Timestamp, text};
use crate::records::{Keep, Query};
use crate::report::book::Templates;
use crate::report::mail::job_end::News;
use crate::report::reading::asking::Asking;
use crate::scheduler::{Cluster, ClusterSettings};
use crate::store::spool::{Notice, Spool, Spooled};
use crate::store::{Lock, Store};
use advice::Adviser;
use post::Post;
use records::{Found, LONGEST_WAIT, Progress, Records};

/// More mails than this at once become one summary.
const MOST_AT_ONCE: usize = 3;
/// Someone who has had so many in an hour gets one summary each quarter of an hour.
const MOST_IN_AN_HOUR: usize = 10;
const HOUR: i64 = 3600;
/// All other mail waits while sacct is asked.
const LONGEST_QUERY: Seconds = Seconds(120);
const WEEKS_KEPT: i32 = 2;

/// The files of one person on one cluster that go to the same recipients.
struct Pile<'s> {
    files: Vec<&'s Spooled>,
    /// They have had many mails lately.
    is_flood: bool,
}

/// What one mail would be about: one file, or those of an array's tasks.
#[derive(Default)]
struct Event<'a> {
    files: Vec<&'a Spooled>,
    runs: Vec<&'a Found>,
}

/// Queues what is ready, and leaves the rest in the spool. Returns what an administrator should know.
pub fn queue(
    config: &Config,
    clusters: &[ClusterSettings],
    store: &Store,
    _outbox: &Lock,
    now: Timestamp,
) -> Result<Vec<String>> {
    let (spool, mut problems) = (Spool(&config.spool_dir), Vec::new());
    let files = still_to_do(spool, store, config, now, &mut problems)?;
    let directory = Directory::load(&config.mail)?;
    directory.recall(store)?;
    let templates = config.templates().or_else(|error| {
        problems.push(format!("{error:#}"));
        Templates::load(None, "en")
    })?;
    let post = Post { config, store, templates, directory, now };

    let mut by_cluster = BTreeMap::<_, Vec<_>>::new();
    for file in &files {
        by_cluster.entry(file.notice.cluster.as_str()).or_default().push(file);
    }
    for (name, files) in by_cluster {
        let piles = piles_due(files, store, now)?;
        queue_for_cluster(to_ask(name, clusters), &piles, &post, &mut problems)?;
    }

    drop_old_mail(config, store, now)?;
    spool.remove_dead_drafts()?;
    Ok(problems)
}

pub fn drop_old_mail(config: &Config, store: &Store, now: Timestamp) -> Result<()> {
    let dropped = store.drop_job_mail_before(config.calendar.week_of(now) - WEEKS_KEPT)?;
    if dropped.is_empty() { Ok(()) } else { mail::remove_files(&config.state_dir, &dropped) }
}

/// Removes the files that are damaged or too old, and those that a crash left after their mail was queued.
fn still_to_do(
    spool: Spool,
    store: &Store,
    config: &Config,
    now: Timestamp,
    problems: &mut Vec<String>,
) -> Result<Vec<Spooled>> {
    let names = spool.names()?;
    let Some(first) = names.first() else { return Ok(Vec::new()) };
    spool.refuse_if_open()?;
    let done = store.spooled_and_queued(first)?;
    let oldest = now - i64::from(config.mail.expire_after().0);

    let (mut files, mut too_old) = (Vec::new(), 0);
    for name in &names {
        match spool.read(name) {
            Ok(_) if done.contains(name) => spool.remove(name)?,
            Ok(file) if file.notice.at < oldest => {
                too_old += 1;
                spool.remove(name)?;
            }
            Ok(file) => files.push(file),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    if too_old > 0 {
        let messages = text::count(too_old, "message");
        problems.push(format!("{messages} of Slurm's lay in spool_dir for too long to be sent"));
    }
    Ok(files)
}

fn piles_due<'s>(files: Vec<&'s Spooled>, store: &Store, now: Timestamp) -> Result<Vec<Pile<'s>>> {
    let mut by_reader = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let Notice { user, recipients, .. } = &file.notice;
        by_reader.entry((user.as_deref(), recipients)).or_default().push(file);
    }

    let mut piles = Vec::new();
    for ((user, _), files) in by_reader {
        // Mail with no owner is everyone's, and one person's flood must not hold up the others'.
        let lately = user.map_or(Ok(Vec::new()), |user| store.job_mail_since(user, now - HOUR))?;
        let is_flood = lately.len() >= MOST_IN_AN_HOUR;
        if !(is_flood && lately.iter().any(|at| (0..HOUR / 4).contains(&(now - at)))) {
            piles.push(Pile { files, is_flood });
        }
    }
    Ok(piles)
}

/// Logs are not read for this: they are long, and a job is not in them so soon.
fn to_ask<'c>(name: &str, clusters: &'c [ClusterSettings]) -> Option<&'c ClusterSettings> {
    let found = match clusters {
        [only] if only.slurm_cluster.is_none() => Some(only),
        _ => clusters.iter().find(|cluster| cluster.own_name() == name),
    };
    found.filter(|cluster| cluster.is_live())
}

fn queue_for_cluster(
    settings: Option<&ClusterSettings>,
    piles: &[Pile],
    post: &Post,
    problems: &mut Vec<String>,
) -> Result<()> {
    let Post { config, store, now, .. } = *post;
    let ended = piles.iter().flat_map(|pile| &pile.files).filter_map(|file| file.notice.ended);
    let jobs = ended.map(|ended| ended.id()).collect();
    let query = Query { keep: Keep::Unfinished, jobs, ..Query::new(Period::ALWAYS, 1) };
    let Some(settings) = settings.filter(|_| !query.jobs.is_empty()) else {
        return piles.iter().try_for_each(|pile| queue_pile(pile, None, None, post));
    };

    let timeout = Some(settings.time_limit().min(LONGEST_QUERY));
    let mut note = |error| problems.push(format!("{error:#}"));
    let mut settings = settings.clone();
    settings.timeout = timeout;
    let cluster = Cluster::open(settings, &config.calendar).map_err(&mut note).ok();
    let asking = cluster.as_ref().map(|cluster| Asking {
        cluster,
        query: &query,
        settings: &config.audit,
        published: None,
        now,
    });
    let records = asking.and_then(|it| Records::read(it).map_err(note).ok()).unwrap_or_default();
    let adviser = asking.map(|asking| Adviser::new(asking, &records, config, store)).transpose()?;
    piles.iter().try_for_each(|pile| queue_pile(pile, Some(&records), adviser.as_ref(), post))
}

/// With no `records`, none are to be had, and so none is waited for.
fn queue_pile(
    pile: &Pile,
    records: Option<&Records>,
    adviser: Option<&Adviser>,
    post: &Post,
) -> Result<()> {
    let events = events_ready(pile, records, post.now);
    let files: Vec<_> = events.iter().flat_map(|event| event.files.iter().copied()).collect();
    let Some(Spooled { notice: first, .. }) = files.first() else { return Ok(()) };

    let (addresses, faults) = post.addresses(&first.recipients);
    // The site's lookup may be down for a moment.
    let may_be_found = addresses.is_empty() && text::is_plain_name(&first.recipients);
    if may_be_found && post.now.abs_diff(first.at) < LONGEST_WAIT.unsigned_abs() {
        return Ok(());
    }
    for fault in faults {
        tracing::warn!(
            "job mail for `{}` has no address: {fault}",
            text::brief(&first.recipients, 80)
        );
    }

    // That jobs began must not cost the same jobs their reports.
    let (reports, notices): (Vec<_>, Vec<_>) =
        events.into_iter().partition(|event| pile.is_flood || !event.runs.is_empty());
    for events in [notices, reports].iter().filter(|_| !addresses.is_empty()) {
        if events.len() > if pile.is_flood { 1 } else { MOST_AT_ONCE } {
            let files = Vec::from_iter(events.iter().flat_map(|it| it.files.iter().copied()));
            post.queue(&files, &summary(events), &addresses)?;
            continue;
        }
        for event in events {
            post.queue(&event.files, &news_of(event, adviser), &addresses)?;
        }
    }
    files.iter().try_for_each(|file| Spool(&post.config.spool_dir).remove(&file.name))
}

/// In the order in which they were spooled.
fn events_ready<'a>(
    pile: &Pile<'a>,
    records: Option<&'a Records>,
    now: Timestamp,
) -> Vec<Event<'a>> {
    let (mut events, mut places) = (Vec::<Event>::new(), BTreeMap::new());
    for file in &pile.files {
        let runs = match records.map(|records| records.about(&file.notice, now)) {
            Some(Progress::Waiting) => continue,
            Some(Progress::Ready(runs)) => runs,
            None => Vec::new(),
        };
        let place = match file.notice.ended {
            Some(ended) if !runs.is_empty() => *places.entry(ended.job).or_insert(events.len()),
            _ => events.len(),
        };
        match events.get_mut(place) {
            Some(event) => {
                event.files.push(file);
                event.runs.extend(runs);
            }
            None => events.push(Event { files: vec![file], runs }),
        }
    }
    for event in &mut events {
        event.runs.sort_by_key(|run| &run.record.id);
        event.runs.dedup_by_key(|run| &run.record.id);
    }
    events
}

fn news_of<'a>(event: &Event<'a>, adviser: Option<&Adviser>) -> News<'a> {
    let notice = event.files.first().map(|file| &file.notice);
    let id = match (&event.runs[..], notice.and_then(|notice| notice.ended)) {
        ([only], _) => only.record.id.clone(),
        ([_, ..], Some(ended)) => ended.job.to_string(),
        _ => return News::PassedOn(notice.map_or("", |notice| &notice.subject)),
    };
    News::Ended {
        id,
        runs: event.runs.iter().map(|run| &run.record).collect(),
        counsel: adviser.map(|adviser| adviser.counsel(&event.runs)).unwrap_or_default(),
    }
}

fn summary<'a>(events: &[Event<'a>]) -> News<'a> {
    let bare = events.iter().filter(|event| event.runs.is_empty()).flat_map(|event| &event.files);
    News::Many {
        runs: events.iter().flat_map(|event| &event.runs).map(|run| &run.record).collect(),
        passed_on: bare.map(|file| file.notice.subject.as_str()).collect(),
    }
}
