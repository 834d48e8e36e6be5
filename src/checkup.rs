//! Tries everything that a weekly run depends on, and changes nothing.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use nix::unistd::AccessFlags;

use crate::analysis::overview::Overview;
use crate::config::Config;
use crate::followup::Delivery;
use crate::mail::{self, Directory, Owners};
use crate::model::text::{count, share};
use crate::model::{Period, Timestamp, named};
use crate::notice::Templates;
use crate::scheduler::{ClusterSettings, Query, Source};
use crate::store::{self, Store};

/// A site's command may be slow, so only so many users are looked up.
const MOST_LOOKUPS: usize = 50;

named! {
    Verdict { Fine = "ok", Note = "note", Failed = "FAIL" }
}

/// Takes each verdict, with its subject and its detail, as soon as it is known.
pub type Tell<'a> = &'a mut dyn FnMut(Verdict, &str, &str) -> Result<()>;

fn settle(tell: Tell, subject: &str, outcome: Result<String>) -> Result<()> {
    match outcome {
        Ok(detail) => tell(Verdict::Fine, subject, &detail),
        Err(error) => tell(Verdict::Failed, subject, &format!("{error:#}")),
    }
}

pub fn run(
    config: &Config,
    templates: &Templates,
    clusters: Result<Vec<ClusterSettings>>,
    threads: usize,
    now: Timestamp,
    tell: Tell,
) -> Result<()> {
    tell(
        Verdict::Fine,
        "settings",
        &config
            .path
            .as_ref()
            .map_or("none, so all are defaults".into(), |path| path.display().to_string()),
    )?;
    tell(
        Verdict::Fine,
        "templates",
        &format!("all can be filled in; {} of the site's own", templates.replaced().count()),
    )?;
    settle(
        tell,
        "database",
        database(config).map_err(|error| store::explain(error, &config.state_dir)),
    )?;
    if let Some(kind) = store::network_filesystem(&config.state_dir) {
        tell(
            Verdict::Note,
            "database",
            &format!(
                "state_dir is on {kind}, where faulty locks can corrupt it; move it to a local disk"
            ),
        )?;
    }
    let mut users = BTreeSet::new();
    match clusters {
        Ok(clusters) => clusters
            .into_iter()
            .try_for_each(|cluster| records(config, cluster, threads, now, &mut users, tell))?,
        Err(error) => settle(tell, "records", Err(error))?,
    }
    addresses(config, &users, tell)?;
    settle(tell, "mail", mail::check(&config.mail, &config.state_dir))?;
    match (config.mail.delivery(), &config.mail.redirect_to) {
        (Delivery::Preview, _) => tell(
            Verdict::Note,
            "mail",
            "no transport is set, so messages are previews and open no case",
        ),
        (_, Some(to)) => tell(
            Verdict::Note,
            "mail",
            &format!("this is a rehearsal: mail for users goes to {}", to.0.email),
        ),
        _ if config.mail.admins.is_empty() => tell(
            Verdict::Note,
            "mail",
            "`admins` is not set, so nobody gets the digest or hears of a failed run",
        ),
        _ => Ok(()),
    }
}

fn database(config: &Config) -> Result<String> {
    let (folder, path) =
        (std::path::absolute(&config.state_dir)?, store::path_in(&config.state_dir));
    let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(&folder);
    let writable = |path: &std::path::Path| nix::unistd::access(path, AccessFlags::W_OK).is_ok();
    if !writable(nearest) || (path.exists() && !writable(&path)) {
        bail!(
            "this user cannot write in {}; run as the service's user, or set `state_dir`",
            folder.display()
        );
    }
    if !path.exists() {
        return Ok(format!("the first run will make {}", path.display()));
    }
    let store = Store::scratch_copy(&config.state_dir)?;
    store.check_integrity()?;
    Ok(format!(
        "{} is sound, with {}",
        path.display(),
        count(store.weeks()?.len(), "recorded week")
    ))
}

fn records(
    config: &Config,
    cluster: ClusterSettings,
    threads: usize,
    now: Timestamp,
    users: &mut BTreeSet<String>,
    tell: Tell,
) -> Result<()> {
    let name =
        if cluster.name.is_empty() { "this host's scheduler".into() } else { cluster.name.clone() };
    let (days, live) = (if cluster.is_live() { 3 } else { 14 }, cluster.is_live());
    let mut found = Overview::default();
    let read = Source::open(cluster, &config.calendar).and_then(|source| {
        found.read(&source, &Query::new(Period { from: now - days * 86_400, to: now + 60 }, threads), &config.audit)?;
        let (records, totals, nodes) = (found.records.clone().whole()?, &found.summary.totals, &source.site.inventory);
        if crate::followup::fuse(&config.followup, &[], records.unreadable_share()).is_some() {
            bail!("{}, which would blow the fuse", records.summary());
        }
        Ok(format!(
            "{name}: {} by {} in the last {days} days, {} of core-hours judged; {} known, {} with GPUs",
            count(totals.jobs, "job"),
            count(found.users.len(), "user"),
            share(totals.judged_share()),
            count(nodes.node_count(), "node"),
            nodes.gpu_node_count(),
        ))
    });
    let hint = match found.users.len() {
        _ if read.is_err() => None,
        0 | 1 if live => Some("no other people's jobs are to be seen. With PrivateData=jobs, make this user an Operator".into()),
        0 => Some("no recent job is in the files; check `files`".into()),
        _ => None,
    };
    settle(tell, "records", read)?;
    let problems = found.records.problems.iter().map(|problem| format!("skipped {problem}"));
    hint.into_iter()
        .chain(problems)
        .chain(found.notes())
        .try_for_each(|note| tell(Verdict::Note, "records", &note))?;
    users.extend(found.users.into_keys().filter(|user| !user.is_empty()));
    Ok(())
}

fn addresses(config: &Config, users: &BTreeSet<String>, tell: Tell) -> Result<()> {
    let (directory, owners) = match Directory::load(&config.mail)
        .and_then(|directory| Ok((directory, Owners::load(&config.mail)?)))
    {
        Ok(both) => both,
        Err(error) => return settle(tell, "addresses", Err(error)),
    };
    directory
        .faults()
        .chain(owners.faults())
        .try_for_each(|fault| tell(Verdict::Failed, "addresses", fault))?;
    let most = if config.mail.address_command.is_empty() { usize::MAX } else { MOST_LOOKUPS };
    let (found, missing): (Vec<_>, Vec<_>) = users
        .iter()
        .take(most)
        .map(|user| (user, directory.find(user)))
        .partition(|(_, found)| found.is_ok());
    if let Some((user, Ok(address))) = found.first() {
        tell(
            Verdict::Fine,
            "addresses",
            &format!("found for {}, such as {user}: {address}", count(found.len(), "user")),
        )?;
    }
    if let Some((_, Err(cause))) = missing.first() {
        let names: Vec<_> = missing.iter().take(10).map(|(user, _)| user.as_str()).collect();
        tell(
            Verdict::Failed,
            "addresses",
            &format!("none for {} ({}): {cause}", count(missing.len(), "user"), names.join(", ")),
        )?;
    }
    Ok(())
}
