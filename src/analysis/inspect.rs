//! A researcher's own jobs, one by one and by family, as the weekly run would see them.

use anyhow::Result;

use super::brief_runs::BriefRuns;
pub use super::job_record::JobRecord;
use super::later_runs::LaterRuns;
use super::overview::Overview;
use super::read::{Judging, Tallied};
use super::running;
use crate::audit::{self, LaterNeeds, Member};
use crate::model::{
    ANY_NAME, Bytes, Finding, History, IdleJob, Job, Period, Timestamp, Totals, Unit, UserWeek,
};
use crate::scheduler::{Cluster, Keep, Query};
use crate::tally::{Run, stem_of};

/// Jobs with one name stem and request.
#[derive(Clone, Default)]
pub struct FamilyTotals {
    pub cluster: String,
    pub family: String,
    pub cores: u32,
    pub mem_bytes: Option<Bytes>,
    pub gpus: u32,
    pub mem_peak_bytes: Option<Bytes>,
    pub totals: Totals,
}

/// A family's stem, cluster, cores, memory and GPUs.
type FamilyKey = (String, String, u32, Option<Bytes>, u32);

/// A job, and what it left idle.
pub struct OwnJob {
    pub record: JobRecord,
    pub idleness: f64,
    pub idle_core_hours: f64,
    pub idle_gpu_hours: Option<f64>,
}

#[derive(Default)]
pub struct Inspection {
    /// The first [`Self::MOST_JOBS`].
    pub jobs: Vec<OwnJob>,
    /// A user's jobs that have not ended, which are in no sum.
    pub running: Vec<JobRecord>,
    pub families: Vec<FamilyTotals>,
    /// With their clusters.
    pub user_weeks: Vec<(String, UserWeek)>,
    /// Only its records, period, summary and notes are filled.
    pub overview: Overview,
    places: foldhash::HashMap<FamilyKey, usize>,
    pub later: LaterRuns,
    /// The first of its running jobs that `watch` would call so.
    pub idle: Option<IdleJob>,
}

impl Inspection {
    pub const MOST_JOBS: usize = 250_000;
    const MOST_FAMILIES: usize = 2000;
    const SMALLEST_FLOOD: u64 = 20;

    /// Lists one user's jobs in the query's period, and judges their weeks.
    pub fn read_user(
        &mut self,
        user: &str,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        self.list(
            cluster,
            &Query { user: Some(user.to_owned()), keep: Keep::Running, ..query.clone() },
            settings,
            |_, _| {},
        )?;
        self.judge(user, None, cluster, query, settings)
    }

    /// Lists the job or array that the query names, and judges its families in their weeks.
    pub fn read_job(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
        now: Timestamp,
    ) -> Result<()> {
        let mut families = Vec::new();
        let mut found: Option<(String, Timestamp)> = None;
        self.list(cluster, query, settings, |job, stem| {
            if !job.is_finished() {
                return;
            }
            // Its week may have had too many names to tell apart.
            for stem in [stem, ANY_NAME] {
                let id = Member {
                    stem: stem.into(),
                    partition: job.partition.into(),
                    request: (*job.request).clone(),
                    state: job.state,
                };
                if families.len() < Self::MOST_FAMILIES && !families.contains(&id) {
                    families.push(id);
                }
            }
            if found.as_ref().is_none_or(|(_, end)| job.end > *end) {
                found = Some((job.user.to_owned(), job.end));
            }
        })?;

        let Some((user, end)) = found else { return Ok(()) };
        let week = cluster.calendar.week_of(end);
        let mut period = cluster.calendar.period(week, week);
        if cluster.settings.is_live() {
            period = Period { to: period.to.min(now.max(end) + 60), ..period };
        }
        self.judge(&user, Some(&families), cluster, &Query::new(period, query.threads), settings)?;

        let mut since = Period { from: period.from, ..Period::ALWAYS };
        if cluster.settings.is_live() {
            let lately = cluster.calendar.week_of(now) - History::WEEKS;
            since = Period {
                from: since.from.max(cluster.calendar.period(lately, lately).from),
                to: now + 60,
            };
        }
        if week < cluster.calendar.week_of(now) || !cluster.settings.is_live() {
            let query = Query { user: Some(user), ..Query::new(since, query.threads) };
            self.drop_what_is_outgrown(cluster, &query, settings)?;
        }
        Ok(())
    }

    /// `query` asks for the same person's later runs.
    fn drop_what_is_outgrown(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        if self.findings_on_own_merits().next().is_none() {
            return Ok(());
        }
        let mut since = Vec::new();
        Tallied::read(cluster, query, settings, 0)?
            .judge(Judging::default(), |name, own| since.push((name.to_owned(), own)))?;

        for (name, own) in &mut self.user_weeks {
            let mut later = LaterNeeds::default();
            let is_later = |(on, week): &&(String, UserWeek)| on == name && week.week > own.week;
            since.iter().filter(is_later).for_each(|(_, week)| later.add(week));
            later.withdraw_from(own);
        }
        Ok(())
    }

    /// Whether advice was withdrawn, as later runs needed more.
    pub fn is_outgrown(&self) -> bool {
        self.user_weeks.iter().any(|(_, own)| !own.outgrown.is_empty())
    }

    /// `visit` sees each job with its stem.
    fn list(
        &mut self,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
        mut visit: impl FnMut(&Job, &str) + Send,
    ) -> Result<()> {
        let (scheme, mut spare) = (settings.scheme(), String::new());
        let query = Query { resources: scheme.needs_resources(), ..query.clone() };
        let (first_job, first_running) = (self.jobs.len(), self.running.len());
        let mut brief = BriefRuns::default();
        let records = cluster.read(&query, &mut |job| {
            let stem = stem_of(job, &mut spare);
            visit(job, stem);
            let (name, run) =
                (cluster.name_for(job), Run::of(job, &cluster.site.inventory, &scheme));
            if query.keep == Keep::Running && !job.is_finished() {
                self.running.push(JobRecord::new(name, &run));
            } else {
                let week = cluster.calendar.week_of(job.end);
                self.later.add(name, stem, week, job);
                let family = self.add(stem, name, &run, settings);
                let totals = brief.totals_of(&run, (name, stem, week), || family, &settings.prices);
                totals.inspect(|totals| self.families[family].totals.add(totals));
            }
            Ok(())
        })?;
        brief.settle().for_each(|(family, totals)| self.families[family].totals.add(&totals));
        let new = self.jobs[first_job..]
            .iter_mut()
            .map(|job| &mut job.record)
            .chain(&mut self.running[first_running..]);
        running::add_usage_so_far(new, cluster);
        self.overview.records.absorb(records);
        self.overview.records.notes.extend(cluster.site.notes.iter().cloned());
        Ok(())
    }

    /// Some verdicts rest on other people's jobs. Those are read from files, and not asked of a live
    /// scheduler, which every user doing so would burden.
    fn judge(
        &mut self,
        user: &str,
        families: Option<&[Member]>,
        cluster: &Cluster,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        let only_theirs = cluster.settings.is_live().then(|| user.to_owned());
        let tallied = Tallied::with_history(
            cluster,
            &Query { user: only_theirs, ..query.clone() },
            settings,
        )?;

        let judging =
            Judging { user: Some(user), families, with_hindsight: true, ..Judging::default() };
        let weeks = tallied
            .judge(judging, |cluster, own| self.user_weeks.push((cluster.to_owned(), own)))?;
        self.overview.add_weeks(weeks);
        Ok(())
    }

    /// Lists a run, and returns the place of its family.
    fn add(&mut self, stem: &str, cluster: &str, run: &Run, settings: &audit::Settings) -> usize {
        let request = &run.job.request;
        let mut key = (
            stem.to_owned(),
            cluster.to_owned(),
            request.cores,
            request.memory,
            request.gpu_count(),
        );
        if self.families.len() >= Self::MOST_FAMILIES && !self.places.contains_key(&key) {
            key.0 = ANY_NAME.into();
        }
        let family = *self.places.entry(key).or_insert_with_key(
            |(family, cluster, cores, mem_bytes, gpus)| {
                self.families.push(FamilyTotals {
                    cluster: cluster.clone(),
                    family: family.clone(),
                    cores: *cores,
                    mem_bytes: *mem_bytes,
                    gpus: *gpus,
                    ..Default::default()
                });
                self.families.len() - 1
            },
        );
        let own = run.totals(&settings.prices);
        let totals = &mut self.families[family];
        totals.mem_peak_bytes = totals.mem_peak_bytes.max(run.seen_peak());
        if self.jobs.len() < Self::MOST_JOBS {
            self.jobs.push(OwnJob {
                record: JobRecord::new(cluster, run),
                idleness: own.idleness(),
                idle_core_hours: own.idle_core_hours(),
                idle_gpu_hours: own.gpu_efficiency().map(|_| own.idle_gpu_hours()),
            });
        }
        family
    }

    /// The findings on a job, less those that only mean something in numbers.
    pub fn findings_on_own_merits(&self) -> impl Iterator<Item = &Finding> {
        let all = self.user_weeks.iter().flat_map(|(_, own)| &own.findings);
        all.filter(|finding| finding.unit != Unit::Jobs || finding.jobs >= Self::SMALLEST_FLOOD)
    }

    pub fn records(&self) -> Vec<&JobRecord> {
        self.jobs.iter().map(|job| &job.record).collect()
    }

    pub fn has_several_clusters(&self) -> bool {
        self.families.iter().any(|family| family.cluster != self.families[0].cluster)
    }

    pub fn totals(&self) -> Totals {
        Totals::sum(self.families.iter().map(|family| &family.totals))
    }
}
