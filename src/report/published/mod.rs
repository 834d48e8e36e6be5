//! What `publish` hands to people who can read neither the database nor, often, the logs.

pub mod hints;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::reading::job_record::{JobRecord, OwnJob};
use super::reading::pipeline_jobs::Pipeline;
use crate::model::{Association, Calendar, History, Limits, Observed, Script, Timestamp, Week};
use crate::scheduler::{Cluster, ClusterSettings, Listed};
use crate::store::published::{Form, OtherRelease, Part, Published};

/// By cluster, as are the others that are maps.
pub const SITE: Form<&str, BTreeMap<String, ClusterFacts>> = Form::json("site");
/// What each live scheduler lists, so that nobody need ask it again. It too names nobody.
pub const LISTINGS: Form<&str, BTreeMap<String, Listed>> = Form::compact("listings");
pub const ANSWERS: Form<Part, Answers> = Form::compact(Part::Answers);
pub const EVIDENCE: Form<Part, BTreeMap<String, Evidence>> = Form::json(Part::Evidence);

/// In seconds. After this an answer may have been outgrown, and a listing may be out of date.
pub const STALE_AFTER: i64 = 8 * 86_400;

/// For each person.
pub const JOBS_KEPT: usize = 100;

/// For everyone. It names nobody.
#[derive(Default, Serialize, Deserialize)]
pub struct ClusterFacts {
    /// When it was last read.
    pub at: Timestamp,
    /// When its latest job had ended then.
    pub last_end: Timestamp,
    /// What everyone's jobs show of it.
    pub seen: Observed,
}

/// For one person.
#[derive(Default, Serialize, Deserialize)]
pub struct Answers {
    /// Worst first.
    pub scripts: Vec<Script>,
    /// Their latest few.
    pub jobs: Vec<OwnJob>,
    pub pipelines: Vec<Pipeline>,
}

/// What one person's answers on one cluster rest on. With it, their own newer records give the same
/// answers as the next `publish` will.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Evidence {
    pub history: History,
    /// The earliest start of their runs in the week of publishing and the one before.
    pub first_start: Option<Timestamp>,
    pub associations: Vec<(Association, Limits)>,
}

/// All that one person can read.
pub struct Own {
    pub user: String,
    folder: PathBuf,
    site: BTreeMap<String, ClusterFacts>,
    pub answers: Answers,
    /// Read when it is first needed, as people with no records to read never need it.
    evidence: OnceLock<BTreeMap<String, Evidence>>,
}

impl Own {
    /// `None` if nothing is published, or it is not the caller's to read.
    pub fn read(folder: Option<&Path>, user: &str) -> Option<Self> {
        let published = Published(folder?);
        let explain = |error: &anyhow::Error| match error.is::<OtherRelease>() {
            true => tracing::warn!("{error}"),
            false => tracing::debug!("the published answers of {user} are not used: {error}"),
        };
        let is_missing = |error: &anyhow::Error| {
            error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == ErrorKind::NotFound)
        };
        let site = published.read(&SITE).inspect_err(explain).ok().filter(|it| !it.is_empty())?;
        let answers = match published.read_own(user, &ANSWERS) {
            Err(error) if is_missing(&error) => Answers::default(),
            read => read.inspect_err(explain).ok()?,
        };
        let (user, folder) = (user.to_owned(), published.0.to_owned());
        Some(Self { user, folder, site, answers, evidence: OnceLock::new() })
    }

    /// The oldest of the clusters that they use.
    pub fn date(&self) -> Timestamp {
        let own = self.scripts().iter().filter_map(|it| Some(self.site.get(&it.cluster)?.at));
        own.min().or(self.site.values().map(|facts| facts.at).max()).unwrap_or_default()
    }

    /// When a cluster was published, unless that was long ago.
    pub fn recent_date(&self, cluster: &str, now: Timestamp) -> Option<Timestamp> {
        Some(self.site.get(cluster)?.at).filter(|at| is_recent(*at, now))
    }

    pub fn evidence(&self, cluster: &str) -> Option<&Evidence> {
        let read = || Published(&self.folder).read_own(&self.user, &EVIDENCE).unwrap_or_default();
        self.evidence.get_or_init(read).get(cluster)
    }

    /// With what is published of it, in place of questions to its scheduler.
    pub fn open(
        &self,
        settings: ClusterSettings,
        calendar: &Calendar,
        now: Timestamp,
    ) -> anyhow::Result<Cluster> {
        let seen = self.site.get(&settings.name).map(|facts| facts.seen.clone());
        let mut cluster = match self.listed(&settings, now) {
            Some(listed) => Cluster::as_listed(settings, calendar, listed),
            None => Cluster::open(settings, calendar)?,
        };
        cluster.site.seen_by_everyone = seen;
        Ok(cluster)
    }

    fn listed(&self, settings: &ClusterSettings, now: Timestamp) -> Option<Listed> {
        self.recent_date(&settings.name, now).filter(|_| settings.is_live())?;
        let mut listed = Published(&self.folder).read(&LISTINGS).ok()?.remove(&settings.name)?;
        if let Some(own) = self.evidence(&settings.name) {
            listed.add_associations(&self.user, &own.associations);
        }
        Some(listed)
    }

    pub fn scripts(&self) -> &[Script] {
        &self.answers.scripts
    }

    pub fn pipelines(&self) -> &[Pipeline] {
        &self.answers.pipelines
    }

    pub fn jobs(&self) -> impl Iterator<Item = &JobRecord> {
        self.answers.jobs.iter().map(|job| &job.record)
    }
}

/// Adds the earlier scripts whose names have not run since.
pub fn keep_standing(scripts: &mut Vec<Script>, earlier: impl Iterator<Item = Script>) {
    let name = |script: &Script| (script.cluster.clone(), script.id.stem.clone());
    let renewed: foldhash::HashSet<_> = scripts.iter().map(name).collect();
    scripts.extend(earlier.filter(|script| !renewed.contains(&name(script))));
    scripts.sort_by(Script::worst_first);
}

pub fn is_recent(published: Timestamp, now: Timestamp) -> bool {
    now.saturating_sub(published) <= STALE_AFTER
}

/// An answer may be older than some runs. It still holds if those of its name would have fitted in
/// what it advises.
pub fn still_holds<'j>(script: &Script, runs: impl IntoIterator<Item = &'j JobRecord>) -> bool {
    let Some(edit) = script.answer.edit() else { return true };
    let fits = |job: &JobRecord| {
        let has_room = |memory| match job.ran_out_of_memory {
            true => job.mem_bytes < Some(memory),
            false => job.is_full_of_cache || job.mem_peak_bytes <= Some(memory),
        };
        let busy_cores = job.busy_cores().unwrap_or(0.0);
        edit.memory.is_none_or(has_room)
            && edit.time_limit.is_none_or(|limit| job.elapsed_s < limit)
            && edit.cores.is_none_or(|cores| busy_cores <= f64::from(cores) + 0.5)
    };
    runs.into_iter().filter(|job| job.family == script.id.stem).all(fits)
}

impl Answers {
    pub fn keep_only(&mut self, cluster: &str) {
        self.scripts.retain(|script| script.cluster == cluster);
        self.jobs.retain(|job| job.record.cluster == cluster);
        self.pipelines.retain(|pipeline| pipeline.cluster == cluster);
    }
    /// Takes over what has not been renewed, unless it is from before the week `oldest`.
    pub fn keep_from(&mut self, earlier: Self, oldest: Week, calendar: &Calendar) {
        let recent = earlier.scripts.into_iter().filter(|script| script.last_week >= oldest);
        keep_standing(&mut self.scripts, recent);
        let is_kept = |end| calendar.week_of(end) >= oldest;
        self.jobs.extend(earlier.jobs.into_iter().filter(|it| it.record.end.is_some_and(is_kept)));
        let key = |OwnJob { record, .. }: &OwnJob| (Reverse(record.end), record.id.clone());
        self.jobs.sort_by_cached_key(key);
        self.jobs.dedup_by(|a, b| (a.record.end, &a.record.id) == (b.record.end, &b.record.id));
        self.jobs.truncate(JOBS_KEPT);

        let recent = earlier.pipelines.into_iter().filter(|it| is_kept(it.end));
        for pipeline in recent {
            match self.pipelines.iter_mut().find(|own| own.is_the_same_as(&pipeline)) {
                Some(own) => own.absorb(pipeline),
                None => self.pipelines.push(pipeline),
            }
        }
    }
}
