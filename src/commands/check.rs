//! `check`: tries everything that a weekly run depends on, and changes nothing.

mod folders;
mod hooks;
mod results;
mod sandbox;
mod sendmail;
mod units;

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Result, bail};
use lettre::Address;

use super::ending::refuse;
use super::shared_arguments::InputArgs;
use super::{Context, Ending, Input, Service, watch};
use crate::config::Config;
use crate::followup::Delivery;
use crate::mail::{Directory, Owners};
use crate::model::Period;
use crate::model::text::{count, share};
use crate::records::Query;
use crate::report::reading::overview::Overview;
use crate::report::reading::read::Tallied;
use crate::report::words;
use crate::report::write::Screen;
use crate::scheduler::{Cluster, ClusterSettings};
use crate::store::Store;
use crate::{followup, mail, prometheus, store};
use folders::Folder;
use results::Results;

/// Test the settings, templates, records, running jobs, Prometheus and mail, changing nothing
///
/// It also compares the settings with the systemd services that use them. Run as root, it does its
/// tests inside each service's sandbox, as its user and with its credential.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  sudo jobaudit check
  sudo -u jobaudit jobaudit check")]
pub struct Args {
    /// This process has been given that service's sandbox, so test what it does
    #[arg(long, hide = true, value_name = "UNIT")]
    inside: Option<Service>,
    #[command(flatten)]
    input: InputArgs,
}

impl Args {
    pub fn run(self, context: &Context, screen: &mut Screen) -> Result<Ending> {
        run(&self.input.into(), self.inside, context, screen)
    }
}

/// A site's command may be slow, so only so many users are looked up.
const MOST_LOOKUPS: usize = 50;

/// `inside` is the service whose sandbox this process was started in.
pub fn run(
    input: &Input,
    inside: Option<Service>,
    context: &Context,
    screen: &mut Screen,
) -> Result<Ending> {
    let config = &context.config;
    let templates = config.templates().map_err(refuse)?;
    let mut results = Results { screen, failures: Vec::new() };
    if inside.is_some() {
        try_the_work(input, inside, &config.mail, context, &mut results)?;
        return Ok(Ending::after(&results.failures));
    }

    match &config.path {
        Some(path) => results.fine("settings", &path.display().to_string())?,
        None => results.fine("settings", "none, so all are defaults")?,
    }
    let own = templates.replaced_count();
    results.fine("templates", &format!("all can be filled in; {own} of the site's own"))?;

    let units = units::using(config, &mut results)?;
    for unit in &units {
        units::compare(unit, config, &mut results)?;
    }

    hooks::check(context, &mut results)?;

    let is_root = nix::unistd::geteuid().is_root();
    let as_the_timers = input.files.is_empty() && input.nodes.is_empty() && input.cluster.is_none();
    if is_root && as_the_timers && !units.is_empty() {
        for unit in &units {
            sandbox::check_inside(unit, context, &mut results)?;
        }
    } else {
        let mut mail = config.mail.clone();
        if mail.needs_the_credential() {
            mail.password_file = units.iter().find_map(units::password_file);
        }
        try_the_work(input, None, &mail, context, &mut results)?;
        if !units.is_empty() {
            let note = "`sudo jobaudit check` does these tests inside each service's sandbox";
            results.note("service", note)?;
        }
    }
    if let Some(note) = mail_note(&config.mail) {
        results.note("mail", &note)?;
    }
    Ok(Ending::after(&results.failures))
}

/// That of one service, or of them all.
fn try_the_work(
    input: &Input,
    only: Option<Service>,
    mail: &mail::Settings,
    context: &Context,
    results: &mut Results,
) -> Result<()> {
    let config = &context.config;
    let does = |service| only.is_none_or(|only| only == service);

    results.of("database", database(config).map_err(|error| context.explain(error)))?;
    if let Some(kind) = store::network_filesystem(&config.state_dir) {
        let note = format!(
            "state_dir is on {kind}, where faulty locks can corrupt it; move it to a local disk"
        );
        results.note("database", &note)?;
    }
    for folder in folders::written_by(only.unwrap_or(Service::Weekly), config) {
        if folder.path != config.state_dir {
            results.of("folders", folder.try_writing())?;
        }
    }

    if does(Service::Send) && config.spool_dir.exists() {
        let writable = Folder::spool(config).try_writing();
        results.of("spool", writable.and_then(|_| hooks::spool(&config.spool_dir)))?;
    }

    if only == Some(Service::Publish) {
        return all_records(input, context, results).map(drop);
    }
    let sample = if does(Service::Weekly) { weekly(input, context, results)? } else { None };
    if does(Service::Watch) && config.watches {
        for outcome in watch::check(config, context.now) {
            results.of("watch", outcome)?;
        }
    }

    // The units have been compared with the settings, and only systemd need read their password.
    let is_roots = |file: &PathBuf| File::open(file).is_err();
    if config.mail.needs_the_credential() && mail.password_file.as_ref().is_some_and(is_roots) {
        return results
            .note("mail", "the relay was not tried, as this user cannot read the password");
    }
    results.of("mail", mail::check(mail, &config.state_dir, sample.as_ref()))
}

/// Returns the users who ran jobs lately.
fn all_records(
    input: &Input,
    context: &Context,
    results: &mut Results,
) -> Result<BTreeSet<String>> {
    let mut users = BTreeSet::new();
    match input.clusters(context) {
        Ok(clusters) => {
            for cluster in clusters {
                users.extend(records(cluster, input.threads(), context, results)?);
            }
        }
        Err(error) => results.of("records", Err(error))?,
    }
    Ok(users)
}

/// Returns one user's address.
fn weekly(input: &Input, context: &Context, results: &mut Results) -> Result<Option<Address>> {
    let (config, users) = (&context.config, all_records(input, context, results)?);

    for server in config.clusters.iter().filter_map(|cluster| cluster.prometheus.as_ref()) {
        results.of("prometheus", prometheus::check(server, context.now))?;
    }
    addresses(config, &users, results)
}

fn database(config: &Config) -> Result<String> {
    let path = store::path_in(&config.state_dir);
    Folder::state(config).try_writing()?;
    store::check_access(&config.state_dir)?;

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
            "at most one person's jobs were seen. If others have run jobs, make this user an Operator",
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
    let Context { config, now, .. } = context;
    let days = if cluster.is_live() { 3 } else { 14 };
    let period = Period { from: now - days * 86_400, to: now + 60 };

    let source = Cluster::open(cluster, &config.calendar)?;
    found.add(Tallied::read(&source, &Query::new(period, threads), &config.audit, 0)?)?;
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
    config: &Config,
    users: &BTreeSet<String>,
    results: &mut Results,
) -> Result<Option<Address>> {
    let settings = &config.mail;
    let (directory, owners) = match (Directory::load(settings), Owners::load(settings)) {
        (Ok(directory), Ok(owners)) => (directory, owners),
        (Err(error), _) | (_, Err(error)) => {
            return results.of("addresses", Err(error)).map(|()| None);
        }
    };
    // A database that cannot be read has been reported.
    if settings.address_file.is_some()
        && let Ok(store) = Store::scratch_copy(&config.state_dir)
    {
        directory.recall(&store)?;
    }
    let templates = config.templates()?;
    let unknown = directory.languages().filter(|language| templates.find(language).is_none());
    for language in std::collections::BTreeSet::from_iter(unknown) {
        let language = crate::model::text::brief(language, 40);
        let note = format!(
            "address_file names the language `{language}`, which has no templates, so those people get the site's"
        );
        results.note("addresses", &note)?;
    }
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
