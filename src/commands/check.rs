//! `check`: tries everything that a weekly run depends on, and changes nothing.

use std::collections::BTreeSet;
use std::io::Write;

use anyhow::{Result, bail};
use lettre::Address;
use nix::unistd::AccessFlags;

use super::ending::refuse;
use super::{Context, Ending, Input, watch};
use crate::analysis::overview::Overview;
use crate::config::Config;
use crate::followup::{self, Delivery};
use crate::mail::{self, Directory, Owners};
use crate::model::Period;
use crate::model::text::{count, share};
use crate::render::Screen;
use crate::scheduler::{Cluster, ClusterSettings, Query, prometheus};
use crate::store::{self, Store};
use crate::view::words;

/// A site's command may be slow, so only so many users are looked up.
const MOST_LOOKUPS: usize = 50;

pub fn run(input: &Input, context: &Context, screen: &mut Screen) -> Result<Ending> {
    let config = &context.config;
    let templates = config.templates().map_err(refuse)?;
    let mut results = Results { screen, failures: Vec::new() };

    match &config.path {
        Some(path) => results.fine("settings", &path.display().to_string())?,
        None => results.fine("settings", "none, so all are defaults")?,
    }
    let own = templates.replaced_count();
    results.fine("templates", &format!("all can be filled in; {own} of the site's own"))?;

    results.of("database", database(config).map_err(|error| context.explain(error)))?;
    if let Some(kind) = store::network_filesystem(&config.state_dir) {
        let note = format!(
            "state_dir is on {kind}, where faulty locks can corrupt it; move it to a local disk"
        );
        results.note("database", &note)?;
    }

    let mut users = BTreeSet::new();
    match input.clusters(context) {
        Ok(clusters) => {
            for cluster in clusters {
                users.extend(records(cluster, input.threads(), context, &mut results)?);
            }
        }
        Err(error) => results.of("records", Err(error))?,
    }

    for server in config.clusters.iter().filter_map(|cluster| cluster.prometheus.as_ref()) {
        results.of("prometheus", prometheus::check(server, context.now))?;
    }
    if config.watches {
        watch::check(config, context.now)
            .into_iter()
            .try_for_each(|one| results.of("watch", one))?;
    }

    let sample = addresses(&config.mail, &users, &mut results)?;
    results.of("mail", mail::check(&config.mail, &config.state_dir, sample.as_ref()))?;
    if let Some(note) = mail_note(&config.mail) {
        results.note("mail", &note)?;
    }
    Ok(Ending::after(&results.failures))
}

/// Shows each result as soon as it is known, since the next may take a while.
struct Results<'a> {
    screen: &'a mut Screen,
    failures: Vec<String>,
}

impl Results<'_> {
    fn show(&mut self, label: &str, subject: &str, detail: &str) -> Result<()> {
        self.screen.item(&format!("{label:<5} {subject:<10} "), detail)?;
        Ok(self.screen.flush()?)
    }

    fn fine(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.show("ok", subject, detail)
    }

    fn note(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.show("note", subject, detail)
    }

    fn failed(&mut self, subject: &str, detail: &str) -> Result<()> {
        self.failures.push(format!("{subject}: {detail}"));
        self.show("FAIL", subject, detail)
    }

    fn of(&mut self, subject: &str, outcome: Result<String>) -> Result<()> {
        match outcome {
            Ok(detail) => self.fine(subject, &detail),
            Err(error) => self.failed(subject, &format!("{error:#}")),
        }
    }
}

fn database(config: &Config) -> Result<String> {
    let folder = std::path::absolute(&config.state_dir)?;
    let path = store::path_in(&config.state_dir);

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

/// Returns the users who ran jobs lately.
fn records(
    cluster: ClusterSettings,
    threads: usize,
    context: &Context,
    results: &mut Results,
) -> Result<Vec<String>> {
    let live = cluster.is_live();
    let mut found = Overview::default();
    let read = read_recent(cluster, threads, context, &mut found);

    let hint = match found.users.len() {
        _ if read.is_err() => None,
        0 | 1 if live => Some(
            "no other people's jobs are to be seen. With PrivateData=jobs, make this user an Operator",
        ),
        0 => Some("no recent job is in the files; check `files`"),
        _ => None,
    };
    results.of("records", read)?;

    let mut notes = Vec::from_iter(hint.map(str::to_owned));
    notes.extend(found.records.problems.iter().map(|problem| format!("skipped {problem}")));
    notes.extend(words::overview_notes(&found));
    for note in notes {
        results.note("records", &note)?;
    }
    Ok(found.users.into_keys().filter(|user| !user.is_empty()).collect())
}

fn read_recent(
    cluster: ClusterSettings,
    threads: usize,
    context: &Context,
    found: &mut Overview,
) -> Result<String> {
    let Context { config, now } = context;
    let days = if cluster.is_live() { 3 } else { 14 };
    let period = Period { from: now - days * 86_400, to: now + 60 };

    let source = Cluster::open(cluster, &config.calendar)?;
    found.read(&source, &Query::new(period, threads), &config.audit)?;
    let records = found.records.clone().whole()?;
    let [first, last] = [period.from, period.to].map(|moment| config.calendar.week_of(moment));
    let unreadable = records.unreadable_share(first, last);
    if followup::fuse(&config.followup, &[], unreadable, &|_, _| false).is_some() {
        bail!("{}, which would blow the fuse", records.summary());
    }

    let name = &source.settings.name;
    let name = if name.is_empty() { "this host's scheduler" } else { name };
    let totals = &found.summary.totals;
    let nodes = &source.site.inventory;
    Ok(format!(
        "{name}: {} by {} in the last {days} days, {} of core-hours judged; {} known, {} with GPUs",
        count(totals.jobs, "job"),
        count(found.users.len(), "user"),
        share(totals.judged_share()),
        count(nodes.node_count(), "node"),
        nodes.gpu_node_count(),
    ))
}

/// Returns one user's address.
fn addresses(
    settings: &mail::Settings,
    users: &BTreeSet<String>,
    results: &mut Results,
) -> Result<Option<Address>> {
    let (directory, owners) = match (Directory::load(settings), Owners::load(settings)) {
        (Ok(directory), Ok(owners)) => (directory, owners),
        (Err(error), _) | (_, Err(error)) => {
            return results.of("addresses", Err(error)).map(|()| None);
        }
    };
    for fault in directory.faults().chain(owners.faults()) {
        results.failed("addresses", fault)?;
    }
    if let Some(fault) = directory.knows_none_of(users.iter().map(String::as_str)) {
        results.failed("addresses", &fault)?;
    }

    let most = if settings.address_command.is_empty() { usize::MAX } else { MOST_LOOKUPS };
    let mut found = Vec::new();
    let mut missing = Vec::new();
    for user in users.iter().take(most) {
        match directory.find(user) {
            Ok(address) => found.push((user, address)),
            Err(_) if mail::is_no_person(user) => {}
            Err(cause) => missing.push((user, cause)),
        }
    }

    if let Some((user, address)) = found.first() {
        let people = count(found.len(), "user");
        results.fine("addresses", &format!("found for {people}, such as {user}: {address}"))?;
    }
    if let Some((_, cause)) = missing.first() {
        let people = count(missing.len(), "user");
        let names: Vec<_> = missing.iter().take(10).map(|(user, _)| user.as_str()).collect();
        results
            .failed("addresses", &format!("none for {people} ({}): {cause}", names.join(", ")))?;
    }
    Ok(found.into_iter().next().map(|(_, address)| address))
}

fn mail_note(settings: &mail::Settings) -> Option<String> {
    if settings.delivery() == Delivery::Preview {
        Some("no transport is set, so messages are previews and open no case".into())
    } else if let Some(to) = &settings.redirect_to {
        Some(format!("this is a rehearsal: mail for users goes to {}", to.email))
    } else if settings.admins.is_empty() {
        Some("`admins` is not set, so nobody gets the digest or hears of a failed run".into())
    } else {
        None
    }
}
