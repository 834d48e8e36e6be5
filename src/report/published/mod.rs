//! What `publish` hands to people who can read neither the database nor, often, the logs.

pub mod hints;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::reading::inspect::{Inspection, JobRecord, OwnJob, script_of};
use crate::audit::Known;
use crate::model::{Advised, Observed, Script, State, Timestamp, Week};
use crate::store::published::{Part, Published};

/// For everyone. It names nobody.
#[derive(Default, Serialize, Deserialize)]
pub struct SiteFacts {
    pub at: Timestamp,
    /// What everyone's jobs show of each cluster.
    pub seen: BTreeMap<String, Observed>,
}

/// For one person.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// Worst first.
    pub scripts: Vec<Script>,
    /// What our messages have advised, by cluster.
    pub advised: BTreeMap<String, Vec<Advised>>,
    /// Their latest few.
    pub jobs: Vec<OwnJob>,
}

/// All that one person can read.
pub struct Own {
    user: String,
    site: SiteFacts,
    answers: Answers,
}

impl Own {
    /// `None` if nothing is published, or it is not the caller's to read.
    pub fn read(folder: Option<&Path>, user: &str) -> Option<Self> {
        let published = Published(folder?);
        let site = published.for_everyone().ok()?;
        let answers = match published.of(user, Part::Answers) {
            Ok(answers) => answers,
            Err(error) if error.kind() == ErrorKind::NotFound => Answers::default(),
            Err(error) => {
                tracing::debug!("the published answers of {user} are not used: {error}");
                return None;
            }
        };
        Some(Self { user: user.to_owned(), site, answers })
    }

    /// What an audit of their own records could not know by itself.
    pub fn known(&self) -> Known {
        Known {
            user: self.user.clone(),
            seen: self.site.seen.clone(),
            advised: self.answers.advised.clone(),
        }
    }

    pub fn scripts(&self) -> &[Script] {
        &self.answers.scripts
    }

    pub fn latest_job(&self) -> Option<&JobRecord> {
        self.answers.jobs.iter().map(|job| &job.record).max_by_key(|job| job.end)
    }

    /// A job that still runs gets the answer that the hint and the report at its end give, unless newer runs
    /// have needed more.
    pub fn answer_for_running(&self, found: &mut Inspection) {
        if found.jobs.iter().any(|job| job.record.state != State::Running) {
            return;
        }
        for script in &mut found.scripts {
            let published = script_of(self.scripts(), &script.cluster, &script.id);
            if let Some(same) = published.filter(|it| is_as_safe(it, script)) {
                script.clone_from(same);
            }
        }
    }

    /// In place of their records.
    pub fn inspection(self) -> Inspection {
        let Answers { scripts, jobs, .. } = self.answers;
        Inspection { scripts, jobs, published_at: Some(self.site.at), ..Inspection::default() }
    }

    /// The runs with an id, and their scripts.
    pub fn job(&self, is_wanted: impl Fn(&str) -> bool) -> Inspection {
        let jobs = Vec::from_iter(
            self.answers.jobs.iter().filter(|job| is_wanted(&job.record.id)).cloned(),
        );
        let has_run =
            |script: &&Script| jobs.iter().any(|job| job.record.is_of(&script.cluster, &script.id));
        let scripts = self.answers.scripts.iter().filter(has_run).cloned().collect();
        Inspection { scripts, jobs, published_at: Some(self.site.at), ..Inspection::default() }
    }
}

/// Whether both are cuts of one request, and the older leaves at least as much.
fn is_as_safe(older: &Script, newer: &Script) -> bool {
    let (Some(old), Some(new)) = (older.answer.edit(), newer.answer.edit()) else { return false };
    let request = &newer.request;
    older.request.size() == request.size()
        && old.gpus == new.gpus
        && old.cores.unwrap_or(request.cores) >= new.cores.unwrap_or(request.cores)
        && old.memory.or(request.memory) >= new.memory.or(request.memory)
        && old.time_limit.or(request.time_limit) >= new.time_limit.or(request.time_limit)
}

impl Answers {
    /// Takes over the earlier scripts whose names have not run since, unless they last ran before `oldest`.
    pub fn keep_from(&mut self, earlier: Self, oldest: Week) {
        let name = |script: &Script| (script.cluster.clone(), script.id.stem.clone());
        let renewed: foldhash::HashSet<_> = self.scripts.iter().map(name).collect();
        let stands =
            |script: &Script| script.last_week >= oldest && !renewed.contains(&name(script));
        self.scripts.extend(earlier.scripts.into_iter().filter(stands));
        self.scripts.sort_by(Script::worst_first);
        if self.jobs.is_empty() {
            self.jobs = earlier.jobs;
        }
    }
}
