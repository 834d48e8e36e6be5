//! A researcher's own jobs, one by one and by family, as the weekly run would see them.

use std::collections::BTreeMap;

use anyhow::Result;

use super::overview::Overview;
use crate::analysis::read::{Past, audit_records, cluster_of, lens};
use crate::audit::{self, Run, stem_of};
use crate::model::{
    Bytes, Finding, Job, NotJudged, Resource, Seconds, State, Timestamp, Totals, Unit, UserWeek,
    text,
};
use crate::scheduler::{Query, Source, running_usage};

/// A job as `jobs` lists it.
#[derive(Clone)]
pub struct JobRecord {
    pub cluster: String,
    pub id: String,
    pub user: Option<String>,
    pub account: Option<String>,
    pub partition: Option<String>,
    pub qos: Option<String>,
    pub name: Option<String>,
    pub state: State,
    pub submit: Option<Timestamp>,
    pub start: Option<Timestamp>,
    pub end: Option<Timestamp>,
    pub elapsed_s: Seconds,
    pub time_limit_s: Option<Seconds>,
    pub cores: Option<u32>,
    pub nodes: Option<u32>,
    pub gpus: Option<u32>,
    pub cpu_s: Option<f64>,
    pub mem_bytes: Option<Bytes>,
    pub mem_peak_bytes: Option<Bytes>,
    pub gpu_util: Option<f64>,
    /// Of physical cores.
    pub cpu_efficiency: Option<f64>,
    pub mem_efficiency: Option<f64>,
    pub physical_cores: Option<u32>,
    pub hosts: Option<String>,
    pub energy_joules: Option<f64>,
    pub not_judged: Option<NotJudged>,
    pub resources: BTreeMap<String, Resource>,
}

impl JobRecord {
    pub fn new(cluster: &str, run: &Run) -> Self {
        let (job, request) = (run.job, &run.job.request);
        let named = |name: &str| (!name.is_empty()).then(|| name.to_owned());
        let counted = |count: u32| (count > 0).then_some(count);
        let time = |moment: Timestamp| (moment > 0).then_some(moment);
        Self {
            cluster: cluster.to_owned(),
            id: job.full_id().into_owned(),
            user: named(job.user),
            account: named(job.account),
            partition: named(job.partition),
            qos: named(job.qos),
            name: named(&job.name),
            state: job.state,
            submit: job.submit,
            start: if job.is_finished() { Some(job.start) } else { time(job.start) },
            end: if job.is_finished() { Some(job.end) } else { time(job.end) },
            elapsed_s: job.elapsed,
            time_limit_s: request.time_limit,
            cores: counted(request.cores),
            nodes: counted(request.nodes),
            gpus: request.gpus,
            cpu_s: job.cpu_seconds.map(|seconds| (seconds * 1e6).round() / 1e6),
            mem_bytes: request.memory,
            mem_peak_bytes: job.memory_peak,
            gpu_util: job.gpu_use,
            cpu_efficiency: job.busy_cores().and_then(|busy| text::ratio(busy, run.cores)).map(
                |used| {
                    // Both threads of a core can be busy, which is still one full core.
                    if run.threads_per_core > 1 { used.min(1.0) } else { used }
                },
            ),
            mem_efficiency: job
                .memory_peak
                .zip(request.memory)
                .map(|(peak, held)| peak.gib() / held.gib()),
            physical_cores: counted(run.cores as u32),
            hosts: named(&job.hosts),
            energy_joules: job.energy_joules,
            not_judged: run.not_judged.filter(|_| job.is_finished()),
            resources: job
                .resources
                .iter()
                .map(|resource| (resource.name.clone(), resource.clone()))
                .collect(),
        }
    }

    pub fn time_used(&self) -> Option<f64> {
        text::ratio(self.elapsed_s.as_f64(), self.time_limit_s?.as_f64())
    }
}

/// Jobs with one name stem and request.
#[derive(Clone, Default)]
pub struct FamilyTotals {
    pub family: String,
    pub cores: u32,
    pub mem_bytes: Option<Bytes>,
    pub gpus: u32,
    pub mem_peak_bytes: Option<Bytes>,
    pub totals: Totals,
}

/// A job, and what it left idle.
pub struct OwnJob {
    pub record: JobRecord,
    pub idle_core_hours: f64,
    pub idle_gib_hours: f64,
}

#[derive(Default)]
pub struct Inspection {
    /// The first [`Self::MOST_JOBS`].
    pub jobs: Vec<OwnJob>,
    pub families: Vec<FamilyTotals>,
    /// With their clusters.
    pub user_weeks: Vec<(String, UserWeek)>,
    /// Only its records, period, summary and notes are filled.
    pub overview: Overview,
    places: foldhash::HashMap<(String, u32, Option<Bytes>, u32), usize>,
}

impl Inspection {
    pub const MOST_JOBS: usize = 250_000;
    const MOST_FAMILIES: usize = 2000;
    /// Each question goes to every node of a job.
    const MOST_ASKED_AFTER: usize = 10;
    const SMALLEST_FLOOD: u64 = 20;

    /// Reads and judges the jobs that the query picks.
    pub fn read(
        &mut self,
        source: &Source,
        query: &Query,
        settings: &audit::Settings,
    ) -> Result<()> {
        let (lens, mut stem, mut user_weeks) = (lens(source, settings), String::new(), Vec::new());
        let mut watch = |job: &Job| {
            stem_of(job, &mut stem);
            self.add(&stem, cluster_of(source, job), &lens.look(job), settings);
        };
        let found = audit_records(
            source,
            query,
            settings,
            Past::SameRecords,
            &mut watch,
            &mut |cluster, user_week| {
                user_weeks.push((cluster.to_owned(), user_week));
                Ok(())
            },
        )?;
        self.user_weeks.append(&mut user_weeks);
        self.overview.add(found);
        Ok(())
    }

    fn add(&mut self, stem: &str, cluster: &str, run: &Run, settings: &audit::Settings) {
        let request = &run.job.request;
        let mut key = (stem.to_owned(), request.cores, request.memory, request.gpu_count());
        if self.families.len() >= Self::MOST_FAMILIES && !self.places.contains_key(&key) {
            key.0 = "*".into();
        }
        let family =
            *self.places.entry(key).or_insert_with_key(|(family, cores, mem_bytes, gpus)| {
                self.families.push(FamilyTotals {
                    family: family.clone(),
                    cores: *cores,
                    mem_bytes: *mem_bytes,
                    gpus: *gpus,
                    ..Default::default()
                });
                self.families.len() - 1
            });
        let mut own = Totals::default();
        run.add_to(&mut own, &settings.prices);
        let totals = &mut self.families[family];
        totals.totals.add(&own);
        totals.mem_peak_bytes = totals.mem_peak_bytes.max(run.seen_peak);
        if self.jobs.len() < Self::MOST_JOBS {
            let (idle_core_hours, idle_gib_hours) = (own.idle_core_hours(), own.idle_gib_hours());
            self.jobs.push(OwnJob {
                record: JobRecord::new(cluster, run),
                idle_core_hours,
                idle_gib_hours,
            });
        }
    }

    /// Slurm records a step's usage when it ends; for those under way it must be asked.
    pub fn add_running_usage(&mut self, source: &Source) {
        let running = self
            .jobs
            .iter_mut()
            .map(|job| &mut job.record)
            .filter(|job| job.state == State::Running);
        for job in running.filter(|_| source.settings.is_live()).take(Self::MOST_ASKED_AFTER) {
            // Without them, the ended steps alone would make it look idle.
            let (cpu, memory) = running_usage(&source.settings, &job.id)
                .inspect_err(|error| tracing::info!("no live figures: {error:#}"))
                .unwrap_or_default();
            job.cpu_s = cpu.map(|cpu| cpu + job.cpu_s.unwrap_or(0.0));
            job.mem_peak_bytes = memory.and(memory.max(job.mem_peak_bytes));
            let held = job.elapsed_s.as_f64() * f64::from(job.physical_cores.unwrap_or(0));
            job.cpu_efficiency = job.cpu_s.and_then(|cpu| text::ratio(cpu, held));
            job.mem_efficiency =
                job.mem_peak_bytes.zip(job.mem_bytes).map(|(peak, held)| peak.gib() / held.gib());
        }
    }

    /// The findings of an audit with no floors, less those that only mean something in numbers.
    pub fn findings_on_own_merits(&self) -> impl Iterator<Item = &Finding> {
        let all = self.user_weeks.iter().flat_map(|(_, own)| &own.findings);
        all.filter(|finding| finding.unit != Unit::Jobs || finding.jobs >= Self::SMALLEST_FLOOD)
    }

    pub fn totals(&self) -> Totals {
        Totals::sum(self.families.iter().map(|family| &family.totals))
    }
}

/// How much judged jobs left idle, for ranking.
pub fn idleness_of(totals: &Totals) -> f64 {
    idleness(totals.idle_core_hours(), totals.idle_gib_hours())
}

/// Ranks idle cores and idle memory together, a core being worth 4 GiB.
pub fn idleness(idle_core_hours: f64, idle_gib_hours: f64) -> f64 {
    idle_core_hours.max(idle_gib_hours / 4.0)
}
