//! Sets up the demo's folder, and runs its weeks.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{cast, hung, students};
use crate::config::Config;
use crate::followup::Review;
use crate::model::{Exemption, JobScope, Timestamp, Week};
use crate::report::book::Templates;
use crate::scheduler::made_up::{DEMO_FORMAT, LogWriter};
use crate::store::{Lock, Note, NoteKind, Store};
use crate::weekly::{self, Options, Run};

const WEEKS: i32 = 12;
const SEED: u32 = 1;
/// Opens the settings, and marks a folder as ours to replace.
const FIRST_LINE: &str =
    "# Made by `jobaudit demo`, which replaces this folder's contents when run again.";
const SETTINGS: &str = r#"
timezone = "UTC"
state_dir = "state"
spool_dir = "spool"
report_dir = "report"

[site]
name = "Research Computing"
help = "https://hpc.example.org/help"

# The demo used these in some weeks only: the trial for the students, and review in the last week.
[followup]
holdout = 0.5
review = "all"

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
    for inside in ["state", "report", "logs"].map(|name| folder.join(name)) {
        if inside.exists() {
            fs::remove_dir_all(inside)?;
        }
    }
    fs::create_dir_all(folder.join("logs"))?;

    let cluster = LogWriter::of(DEMO_FORMAT)?.cluster_settings();
    let settings = format!("{FIRST_LINE}{SETTINGS}\n{cluster}files = [\"logs\"]\n");
    fs::write(folder.join("config.toml"), settings)?;

    let owners = cast::ACCOUNTS.map(|account| format!("{account},head-of-{account}@example.org\n"));
    fs::write(folder.join("owners.csv"), format!("account,address\n{}", owners.concat()))?;
    Ok(())
}

/// Writes each week's log and runs the weekly job on the Monday after it, up to last week.
pub fn play(folder: &Path, now: Timestamp) -> Result<Store> {
    lay_out(folder).with_context(|| {
        format!("cannot write in {}; name a folder of your own", folder.display())
    })?;
    let mut config = Config::load(Some(&folder.join("config.toml")))?;
    let templates = config.templates()?;
    // Only the last week's report would be kept, so no other is written.
    let mut report_dir = config.report_dir.take();

    let first = config.calendar.week_of(now) - WEEKS;
    let store =
        Lock::for_run(&config.state_dir).and_then(|_run| Store::create(&config.state_dir))?;
    store.set_seed(SEED)?;
    let followup = config.followup;
    store.add_exemption(&scaling_study(config.calendar.period(first, first).from))?;

    for number in 0..WEEKS {
        let week = first + number;
        let period = config.calendar.period(week, week);
        let monday_morning = (period.to + 7 * 3600).min(now);

        let log = folder.join(format!("logs/sacct-{week}.txt"));
        let mut text = Vec::new();
        let written_to = store.cases(true)?.into_iter().map(|case| case.user).collect();
        LogWriter::of(DEMO_FORMAT)?.write(
            &mut text,
            cast::jobs(number, period, &written_to),
            false,
        )?;
        fs::write(&log, text)?;

        config.followup.holdout = if students::arrive_in(number) { followup.holdout } else { 0.0 };
        config.followup.review = Review::None;
        if number == WEEKS - 1 {
            hung::play(&config, &templates, &store, period.from + 86_400)?;
            config.followup.review = followup.review;
            store.add_note(&phone_call(monday_morning - 4 * 86_400))?;
            config.report_dir = report_dir.take();
        }
        run_week(&config, &templates, week, &log, monday_morning)?;
    }
    Ok(store)
}

fn run_week(
    config: &Config,
    templates: &Templates,
    week: Week,
    log: &Path,
    now: Timestamp,
) -> Result<()> {
    let mut clusters = config.clusters.clone();
    clusters.iter_mut().for_each(|cluster| cluster.files = vec![log.to_owned()]);

    let run = Run::new(config, templates, Options::default(), 1, now)?;
    let (outcome, _) = weekly::run(&run, &clusters)?;
    if let Some(trouble) = outcome.failures.iter().chain(&outcome.problems).next() {
        bail!("the demo's run for {week} failed: {trouble}");
    }
    Ok(())
}

fn scaling_study(added_at: Timestamp) -> Exemption {
    Exemption {
        jobs: JobScope { user: Some(cast::EXEMPT.into()), ..JobScope::default() },
        rule: None,
        until: None,
        reason: "scaling study; idle cores are the point".into(),
        author: "admin".into(),
        added_at,
        lifted_at: None,
    }
}

fn phone_call(added_at: Timestamp) -> Note {
    Note {
        user: cast::DEAF.into(),
        kind: NoteKind::Note,
        text: "Phoned twice with no answer; asked the head of physics to have a word".into(),
        author: "admin".into(),
        added_at,
    }
}
