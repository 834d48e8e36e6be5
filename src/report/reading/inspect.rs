//! A researcher's own jobs, one by one, and the audit of them.

use std::collections::BTreeSet;

use anyhow::Result;

use super::asking::Asking;
use super::overview::Overview;
use super::running;
use crate::audit;
use crate::audit::Audit;
use crate::model::{
    ANY_NAME, Finding, History, IdleJob, Job, Script, ScriptId, State, Timestamp, Totals, UserWeek,
};
use crate::records::{Keep, Query};
use crate::report::published::{JOBS_KEPT, Own, still_holds};
pub use crate::report::reading::job_record::{JobRecord, OwnJob};
use crate::scheduler::Cluster;
use crate::tally::{Run, stem_of};

#[derive(Default)]
pub struct Inspection {
    /// The first [`Self::MOST_JOBS`].
    pub jobs: Vec<OwnJob>,
    /// A user's jobs that have not ended, which are in no sum.
    pub running: Vec<JobRecord>,
    /// Those of the jobs, worst first.
    pub scripts: Vec<Script>,
    /// With their clusters.
    pub user_weeks: Vec<(String, UserWeek)>,
    /// Only its records, period, summary and notes are filled.
    pub overview: Overview,
    /// The first of its running jobs that `watch` would call so.
    pub idle: Option<IdleJob>,
    /// When it was published, if it does not come from the records.
    pub published_at: Option<Timestamp>,
    /// Its array may have earlier tasks than the published ones.
    pub may_lack_tasks: bool,
}

/// The script that a run is of. Its week may have had too many names to tell apart.
pub fn script_of<'s>(scripts: &'s [Script], cluster: &str, run: &ScriptId) -> Option<&'s Script> {
    let unnamed = ScriptId { stem: ANY_NAME.into(), ..run.clone() };
    let own = || scripts.iter().filter(|script| script.cluster == cluster);
    [run, &unnamed].into_iter().find_map(|id| {
        let alike = own().filter(|script| script.id.is_like(id));
        alike.max_by_key(|script| (script.id == *id, script.last_week))
    })
}

impl Inspection {
    pub const MOST_JOBS: usize = 250_000;
    const MOST_SCRIPTS_OF_AN_ID: usize = 100;

    /// In place of someone's records.
    pub fn published(own: Own) -> Self {
        let (published_at, answers) = (Some(own.date()), own.answers);
        Self { scripts: answers.scripts, jobs: answers.jobs, published_at, ..Self::default() }
    }

    /// The published runs with an id, and their scripts.
    pub fn published_job(own: &Own, id: &str) -> Self {
        let all = own.answers.jobs.iter();
        let jobs = Vec::from_iter(all.filter(|job| job.record.has_the_id(id)).cloned());
        let has_run =
            |script: &&Script| jobs.iter().any(|job| job.record.is_of(&script.cluster, &script.id));
        let scripts = own.scripts().iter().filter(has_run).cloned().collect();
        let oldest = own.jobs().nth(JOBS_KEPT - 1).and_then(|job| job.end);
        let is_an_array = jobs.iter().any(|job| job.record.id != id);
        let may_lack_tasks =
            is_an_array && jobs.iter().any(|job| job.record.submit <= oldest && oldest.is_some());
        Self { scripts, jobs, may_lack_tasks, published_at: Some(own.date()), ..Self::default() }
    }

    /// Lists one user's jobs in the query's period, and judges their weeks.
    pub fn read_user(&mut self, user: &str, asking: Asking) -> Result<()> {
        let (period, user_only) = (asking.query.period, Some(user.to_owned()));
        let query = Query { user: user_only, keep: Keep::Running, ..asking.query.clone() };
        self.list(Asking { query: &asking.at_once(user, query), ..asking }, |_| {})?;

        let (audits, weeks) = asking.audit(user, period)?;
        self.overview.add_weeks(weeks);
        // Advice is for now, whatever period is shown.
        let shows_all = period.from == asking.since(period.from).from && period.to >= asking.now;
        let standing = if shows_all { Vec::new() } else { asking.scripts(user, period.from)? };

        for (cluster, Audit { mut weeks, mut scripts, .. }) in audits {
            scripts.retain(|script| script.totals.jobs > 0);
            if !shows_all {
                let own = standing.iter().filter(|script| script.cluster == cluster);
                take_answers(&mut scripts, own);
                audit::restate(&mut weeks, &scripts);
            }
            self.scripts.extend(scripts);
            self.user_weeks.extend(weeks.into_iter().map(|own| (cluster.clone(), own)));
        }
        self.scripts.sort_by(Script::worst_first);
        Ok(())
    }

    /// Lists the job or array that the query names, with the answers of its scripts.
    /// If the caller `is_one_of_many` tasks that may all ask, the scheduler is spared all it can be.
    pub fn read_job(&mut self, asking: Asking, is_one_of_many: bool) -> Result<()> {
        let recent = asking.recent_runs().filter(|_| !is_one_of_many);
        let narrowest = match &recent {
            Some(recent) if has_all_of_the_job(asking.cluster, recent)? => recent,
            _ => asking.query,
        };
        let (mut ids, mut spare) = (BTreeSet::new(), String::new());
        let mut latest: Option<(Timestamp, String)> = None;
        self.list(Asking { query: narrowest, ..asking }, |job| {
            let is_running = job.state == State::Running;
            if !(job.is_finished() || is_running) || ids.len() >= Self::MOST_SCRIPTS_OF_AN_ID {
                return;
            }
            let id = ScriptId::new(stem_of(job, &mut spare), job.partition, &job.request);
            ids.insert((job.user.to_owned(), asking.cluster.name_for(job).to_owned(), id));
            // A script that is running again has the answer of its earlier runs.
            let last_seen = if is_running {
                asking.now - i64::from(History::WEEKS - 1) * 7 * 86_400
            } else {
                job.end
            };
            if latest.as_ref().is_none_or(|(end, _)| last_seen > *end) {
                latest = Some((last_seen, job.user.to_owned()));
            }
        })?;

        let Some((end, user)) = latest else { return Ok(()) };
        let all = match self.answers_while_it_runs(&user, recent, asking)? {
            Some(published) => published,
            None => asking.scripts(&user, end)?,
        };
        for (_, cluster, id) in ids.iter().filter(|(owner, ..)| *owner == user) {
            let script = script_of(&all, cluster, id).filter(|it| !self.scripts.contains(it));
            self.scripts.extend(script.cloned());
        }
        self.scripts.sort_by(Script::worst_first);
        Ok(())
    }

    /// A job that has not ended gets the published answer, as its hint and its report do, unless
    /// that is seen to be outgrown.
    fn answers_while_it_runs(
        &mut self,
        user: &str,
        recent: Option<Query>,
        asking: Asking,
    ) -> Result<Option<Vec<Script>>> {
        let goes_on = |job: &OwnJob| matches!(job.record.state, State::Running | State::Pending);
        let own = asking.recently_published(user).filter(|_| self.jobs.iter().all(goes_on));
        let Some((own, date)) = own.and_then(|own| Some((own, asking.date_of(own)?))) else {
            return Ok(None);
        };
        let is_its_own =
            |script: &&Script| self.jobs.iter().any(|job| job.record.family == script.id.stem);
        let mut scripts = Vec::from_iter(own.scripts().iter().filter(is_its_own).cloned());

        if let Some(recent) = recent {
            let mut newer = Self::default();
            let query = Query { job: None, keep: Keep::Finished, ..recent };
            newer.list(Asking { query: &query, ..asking }, |_| {})?;
            newer.jobs.retain(|job| job.record.end > Some(date));
            if !scripts.iter().all(|script| still_holds(script, newer.records())) {
                return Ok(None);
            }
        } else {
            self.published_at = Some(date);
        }
        scripts.retain(|script| still_holds(script, self.records()));
        Ok(Some(scripts))
    }

    fn list(&mut self, asking: Asking, mut visit: impl FnMut(&Job) + Send) -> Result<()> {
        let Asking { cluster, settings, .. } = asking;
        let scheme = settings.scheme();
        let query = Query { resources: scheme.needs_resources(), ..asking.query.clone() };
        let (first_job, first_running) = (self.jobs.len(), self.running.len());
        let records = cluster.read(&query, &mut |job| {
            visit(job);
            let run = Run::of(job, &cluster.site.inventory, &scheme);
            let record = || JobRecord::new(cluster.name_for(job), &run);
            if query.keep == Keep::Running && !job.is_finished() {
                self.running.push(record());
            } else if self.jobs.len() < Self::MOST_JOBS {
                self.jobs.push(OwnJob::new(cluster.name_for(job), &run, &settings.prices));
            }
            Ok(())
        })?;
        let new = self.jobs[first_job..]
            .iter_mut()
            .map(|job| &mut job.record)
            .chain(&mut self.running[first_running..]);
        running::add_usage_so_far(new.collect(), query.job.as_deref(), cluster);
        self.overview.records.absorb(records);
        self.overview.records.notes.extend(cluster.site.notes.iter().cloned());
        Ok(())
    }

    /// What the rules say of its scripts, floors aside.
    pub fn reasons(&self) -> impl Iterator<Item = &Finding> {
        self.scripts.iter().flat_map(|script| &script.reasons)
    }

    pub fn records(&self) -> Vec<&JobRecord> {
        self.jobs.iter().map(|job| &job.record).collect()
    }

    pub fn has_several_clusters(&self) -> bool {
        self.scripts.iter().any(|script| script.cluster != self.scripts[0].cluster)
    }

    pub fn totals(&self) -> Totals {
        if self.published_at.is_some() {
            return Totals::sum(self.scripts.iter().map(|script| &script.totals));
        }
        Totals::sum(self.user_weeks.iter().map(|(_, week)| &week.totals))
    }
}

/// Whether a query finds the one job that it names. An array may have tasks outside its period.
fn has_all_of_the_job(cluster: &Cluster, query: &Query) -> Result<bool> {
    let (asked, mut ids) = (query.job.as_deref().unwrap_or_default(), BTreeSet::new());
    cluster.read(query, &mut |job| {
        ids.insert(String::from(job.full_id()));
        Ok(())
    })?;
    Ok(ids.len() == 1 && ids.iter().all(|id| id == asked))
}

/// The scripts keep the sums of their own period.
fn take_answers<'s>(scripts: &mut [Script], standing: impl Iterator<Item = &'s Script>) {
    let standing: foldhash::HashMap<_, _> = standing.map(|script| (&script.id, script)).collect();
    for script in scripts {
        if let Some(&now) = standing.get(&script.id) {
            *script = Script { totals: script.totals, peak: script.peak, ..now.clone() };
        }
    }
}
