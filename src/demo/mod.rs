//! Made-up clusters: a few weeks with stories in them for `demo`, and large logs for benchmarks.

mod cast;
pub mod workload;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

pub use cast::stories;

use crate::config::Config;
use crate::mail::{Directory, Owners};
use crate::model::Timestamp;
use crate::scheduler::made_up::{DEMO_FORMAT, LogWriter};
use crate::store::{Exemption, Lock, Note, NoteKind, Store};
use crate::weekly::{Options, Run};

const WEEKS: i32 = 12;
/// Opens the settings, and marks a folder as ours to replace.
const FIRST_LINE: &str =
    "# Made by `jobaudit demo`, which replaces this folder's contents when run again.";
const SETTINGS: &str = r#"
timezone = "UTC"
state_dir = "state"
report_dir = "report"

[site]
name = "Research Computing"
help = "https://hpc.example.org/help"

[mail]
transport = "files"
from = "Research Computing <hpc@example.org>"
domain = "example.org"
admins = ["hpc-admins@example.org"]
owners_file = "owners.csv"
owner_summaries = true

[prices]
currency = "EUR"
core_hour = 0.02
gib_hour = 0.002
gpu_hour = 1.20
"#;

pub fn may_use(folder: &Path) -> bool {
    let is_ours = fs::read_to_string(folder.join("config.toml"))
        .is_ok_and(|text| text.starts_with(FIRST_LINE));
    is_ours
        || !folder.exists()
        || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

fn lay_out(folder: &Path) -> Result<()> {
    for inside in ["state", "report", "logs"]
        .map(|name| folder.join(name))
        .into_iter()
        .filter(|path| path.exists())
    {
        fs::remove_dir_all(inside)?;
    }
    fs::create_dir_all(folder.join("logs"))?;
    let cluster = LogWriter::of(DEMO_FORMAT)?.cluster_settings();
    fs::write(
        folder.join("config.toml"),
        format!("{FIRST_LINE}{SETTINGS}\n{cluster}files = [\"logs\"]\n"),
    )?;
    let owners: String = cast::ACCOUNTS
        .iter()
        .map(|account| format!("{account},head-of-{account}@example.org\n"))
        .collect();
    Ok(fs::write(folder.join("owners.csv"), format!("account,address\n{owners}"))?)
}

/// Writes each week's log and runs the weekly job on the Monday after it, up to last week.
pub fn play(folder: &Path, now: Timestamp) -> Result<Store> {
    lay_out(folder).with_context(|| {
        format!("cannot write in {}; name a folder of your own", folder.display())
    })?;
    let mut config = Config::load(Some(&folder.join("config.toml")))?;
    let (templates, report_dir) = (config.templates()?, config.report_dir.take());
    let first = config.calendar.week_of(now) - WEEKS;
    let store =
        Lock::for_run(&config.state_dir).and_then(|_run| Store::create(&config.state_dir))?;
    let (user, author) = (cast::EXEMPT.to_owned(), "admin".to_owned());
    let (reason, added_at) = (
        "scaling study; idle cores are the point".into(),
        config.calendar.period(first, first).from,
    );
    store.add_exemption(&Exemption {
        user,
        rule: None,
        until: None,
        reason,
        author: author.clone(),
        added_at,
        lifted_at: None,
    })?;

    for number in 0..WEEKS {
        let week = first + number;
        let period = config.calendar.period(week, week);
        let log = folder.join(format!("logs/sacct-{week}.txt"));
        let mut text = Vec::new();
        LogWriter::of(DEMO_FORMAT)?.write(&mut text, cast::jobs(number, period), false)?;
        fs::write(&log, text)?;

        let now = (period.to + 7 * 3600).min(now);
        if number == WEEKS - 1 {
            let text =
                "Phoned twice with no answer; asked the head of physics to have a word".into();
            store.add_note(&Note {
                user: cast::DEAF.into(),
                kind: NoteKind::Action,
                text,
                author: author.clone(),
                added_at: now - 4 * 86_400,
            })?;
            config.report_dir.clone_from(&report_dir);
        }
        let clusters: Vec<_> = config
            .clusters
            .iter()
            .map(|cluster| crate::scheduler::ClusterSettings {
                files: vec![log.clone()],
                ..cluster.clone()
            })
            .collect();
        let options = Options {
            week: None,
            since: None,
            dry_run: false,
            no_mail: false,
            force: false,
            threads: 1,
            now,
        };
        let (directory, owners) = (Directory::load(&config.mail)?, Owners::load(&config.mail)?);
        let (outcome, _) = Run {
            config: &config,
            templates: &templates,
            directory: &directory,
            owners: &owners,
            options,
        }
        .go(&clusters)?;
        if let Some(trouble) = outcome.failures.iter().chain(&outcome.problems).next() {
            bail!("the demo's run for {week} failed: {trouble}");
        }
    }
    Ok(store)
}
