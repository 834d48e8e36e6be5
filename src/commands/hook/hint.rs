//! Finds the hint for a submission. It reads only what is published, and gives up rather than wait.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use crate::commands::Context;
use crate::commands::context::login;
use crate::model::{ANY_NAME, Job};
use crate::report::published::hints::{HINTS, Hint};
use crate::report::published::is_recent;
use crate::script::Script;
use crate::store::published::Published;
use crate::tally::stem_of;

/// A shared file system that takes longer has probably hung.
const LONGEST_WAIT: Duration = Duration::from_millis(300);

/// What someone is about to submit.
pub struct Submission {
    pub name: String,
    pub path: Option<String>,
    pub partition: Option<String>,
    pub cluster: Option<String>,
    pub account: Option<String>,
    /// Its options for cores, memory, GPUs and time, as a script would have them.
    pub directives: Vec<String>,
}

impl Submission {
    pub fn as_a_script(&self) -> Script {
        Script::new(format!("#!/bin/sh\n{}\n", self.directives.join("\n")).into(), "")
    }
}

/// Empty if there is nothing to say, or anything at all is amiss.
pub fn lines_for(
    submission: Submission,
    is_at_a_terminal: bool,
    settings: Option<&Path>,
    now: Option<&str>,
) -> Vec<String> {
    let is_insisted_on = match std::env::var("JOBAUDIT_HINTS").as_deref() {
        Ok("off") => return Vec::new(),
        wish => wish == Ok("always"),
    };
    if !is_at_a_terminal && !is_insisted_on {
        return Vec::new();
    }

    let (settings, now) = (settings.map(Path::to_owned), now.map(str::to_owned));
    let (found, answer) = mpsc::channel();
    let look_up = move || {
        let context = Context::load(settings.as_deref(), now.as_deref()).ok()?;
        let hint = hint_for(&submission, &context)?;
        let is_due = is_insisted_on || is_the_first_today(&hint, &context).unwrap_or(false);
        is_due.then(|| found.send(hint.lines(submission.path.as_deref().filter(may_be_a_script))))
    };
    let _unwaited = std::thread::Builder::new().spawn(look_up);
    answer.recv_timeout(LONGEST_WAIT).unwrap_or_default()
}

fn hint_for(submission: &Submission, context: &Context) -> Option<Hint> {
    let published = Published(context.config.publish_dir.as_deref()?);
    let hints = published.read_own(&login()?, &HINTS).ok()?;
    let job = Job { name: submission.name.as_str().into(), ..Job::default() };
    let stem = stem_of(&job, &mut String::new()).to_owned();
    let script = submission.as_a_script();

    let Submission { name, cluster, account, .. } = submission;
    hints.into_iter().filter(|hint| is_recent(hint.at, context.now)).find(|hint| {
        let request = script.with_its_time_limit(&hint.request, &hint.edit);
        let is_in_its_partition = submission
            .partition
            .as_ref()
            .is_none_or(|it| it.split(',').any(|it| it == hint.partition));
        hint.stem == stem
            && stem != ANY_NAME
            && is_in_its_partition
            && hint.is_for(name, cluster.as_deref(), account.as_deref())
            && script.asks_for(&request).is_ok()
    })
}

/// `srun` names a program, which `fix` cannot edit.
fn may_be_a_script(path: &&str) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    read.is_err() || !start.contains(&0)
}

/// Leaves a mark, which only one of any number of submissions can make. `None` if it cannot.
fn is_the_first_today(hint: &Hint, context: &Context) -> Option<bool> {
    let cache = std::env::var_os("XDG_CACHE_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
    let marks =
        cache.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("jobaudit/hints");
    let today = context.config.calendar.local(context.now).date().to_string();
    let script = foldhash::quality::FixedState::default().hash_one(&hint.stem);

    fs::create_dir_all(&marks).ok()?;
    File::create_new(marks.join(format!("{today}.{script:x}"))).ok()?;
    for mark in marks.read_dir().ok()?.flatten() {
        if !mark.file_name().to_string_lossy().starts_with(&today) {
            let _gone_or_not = fs::remove_file(mark.path());
        }
    }
    Some(true)
}
