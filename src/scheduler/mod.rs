//! Files and commands to a stream of [`Job`]s, with a folder per scheduler.
//!
//! A log is cut into blocks that end between records. Blocks are parsed on every core and then
//! handed on one at a time, in file order, so results do not depend on the number of threads.

mod batch;
mod blocks;
mod collector;
mod detect;
mod gpu_use;
mod gridengine;
mod listing;
pub mod local;
mod lsf;
pub mod made_up;
mod pbs;
mod records;
mod restrict;
mod seen;
mod settings;
mod skim;
mod slurm;
mod swf;
pub mod syntax;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

pub use listing::Site;
pub use records::{Problem, Records, Skip};
pub use settings::{ClusterSettings, Format};
pub use slurm::live::running_usage;

pub use restrict::restriction;

use crate::input::{files, open};
use crate::model::{Calendar, Job, Period, Timestamp};
use batch::Parser;
use collector::Collector;
use detect::Detected;

/// Which runs to hand on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keep {
    /// Those that started and ended, once each.
    Finished,
    /// Also those that are waiting, running or never started.
    Unfinished,
    /// Also repeats, and PBS's records of abandoned attempts.
    EveryRecord,
}

/// What to read.
#[derive(Clone, Debug)]
pub struct Query {
    /// When runs must have ended.
    pub period: Period,
    /// Runs that ended before this are only background, and are left out of [`Records`].
    pub counted_from: Timestamp,
    pub keep: Keep,
    /// Whether to parse site resources, which costs time.
    pub resources: bool,
    pub user: Option<String>,
    /// A job, or all parts of an array.
    pub job: Option<String>,
    pub threads: usize,
}

impl Query {
    /// Every finished run of the period.
    pub fn new(period: Period, threads: usize) -> Self {
        Self {
            period,
            counted_from: 0,
            keep: Keep::Finished,
            resources: false,
            user: None,
            job: None,
            threads,
        }
    }

    fn wants(&self, job: &Job) -> bool {
        self.user.as_ref().is_none_or(|user| user == job.user)
            && self.job.as_ref().is_none_or(|id| {
                job.full_id()
                    .strip_prefix(id.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['_', '.', '[', '+']))
            })
    }
}

/// Takes each run in turn.
pub type Sink<'s> = &'s mut (dyn FnMut(&Job) -> Result<()> + Send);

/// One cluster's records, and what is known of its nodes.
pub struct Source {
    pub settings: ClusterSettings,
    pub site: Site,
    pub calendar: Calendar,
}

impl Source {
    /// Reads the listings. No accounting record is read yet.
    pub fn open(mut settings: ClusterSettings, calendar: &Calendar) -> Result<Self> {
        if settings.is_live() && settings.slurm_version.is_none() {
            settings.slurm_version = slurm::live::installed_version(&settings);
        }
        let site = Site::load(&settings)?;
        Ok(Self { settings, site, calendar: calendar.clone() })
    }

    /// Streams the runs into `sink`. A file that cannot be read is listed in
    /// [`Records::failures`] and the rest are still read.
    pub fn read(&self, query: &Query, sink: Sink) -> Result<Records> {
        let resources = query.resources || self.settings.gpu_use.is_some();
        let query = &Query { resources, ..query.clone() };
        let mut collector = Collector::new(query, &self.settings, sink);
        if self.settings.is_live() {
            slurm::live::read(self, query, &mut collector)?;
        }
        let mut paths = Vec::<PathBuf>::new();
        for pattern in &self.settings.files {
            match files::expand(pattern) {
                Ok(found) => paths.extend(found),
                Err(error) => collector.records.failures.push(format!("{error:#}")),
            }
        }
        for path in files::oldest_first(paths) {
            if !self.settings.read_all && files::named_outside(&path, query.period) {
                continue;
            }
            if let Err(error) = self.read_file(&path, query, &mut collector) {
                if collector.sink_failed {
                    return Err(error);
                }
                collector.records.failures.push(format!("{error:#}"));
            }
        }
        Ok(collector.finish())
    }

    fn read_file(&self, path: &Path, query: &Query, collector: &mut Collector) -> Result<()> {
        let name = files::display_name(path);
        let opened = open::open(path).with_context(|| format!("cannot read {name}"))?;
        collector.start_file(&name, opened.size);
        let skimmable = (opened.plain && !self.settings.read_all).then_some(path);
        self.read_stream(opened.reader, skimmable, Some(path), query, collector)
            .with_context(|| format!("cannot read {name}"))
    }

    fn read_stream(
        &self,
        mut reader: Box<dyn Read + Send + '_>,
        skimmable: Option<&Path>,
        path: Option<&Path>,
        query: &Query,
        collector: &mut Collector,
    ) -> Result<()> {
        let head = open::head(&mut reader)?;
        let Some((detected, start)) = detect::detect(&head, self)? else { return Ok(()) };
        collector.line += memchr::memchr_iter(b'\n', &head[..start]).count() as u64;
        let rest = head[start..].chain(reader);
        let parser: &dyn Parser = match &detected {
            Detected::SlurmJson => return slurm::json::read(rest, self, query, collector),
            Detected::Text(parser) => parser.as_ref(),
        };
        if let Some(path) = path.filter(|_| !self.settings.read_all)
            && skim::last_written_before(path, &head[start..], parser, query)
        {
            return Ok(());
        }
        if let Some(path) = skimmable
            && let Some(part) = skim::part_for(path, parser, query)?
        {
            collector.skipped_to(path, part.offset, part.complete_from);
            return blocks::read(part.reader, parser, query, collector);
        }
        blocks::read(rest, parser, query, collector)
    }
}

impl Records {
    /// Fails unless every file was read, for callers that must not act on part of a week.
    pub fn whole(self) -> Result<Self> {
        if self.failures.is_empty() { Ok(self) } else { bail!("{}", self.failures.join("\n")) }
    }
}

/// Reads a listing, for the fuzzer and the property tests.
#[cfg(any(test, fuzzing))]
pub fn read_listing(text: &str) -> Option<Site> {
    let mut site = Site::default();
    site.add_listing(text).ok().map(|()| site)
}

/// Reads records from memory, for the same.
#[cfg(any(test, fuzzing))]
pub fn read_bytes(settings: ClusterSettings, bytes: &[u8], sink: Sink) -> Result<Records> {
    let site = Site::default();
    let source = Source { settings, site, calendar: Calendar::new(tz::TimeZone::utc()) };
    let query = Query { resources: true, ..Query::new(Period::ALWAYS, 1) };
    let mut collector = Collector::new(&query, &source.settings, sink);
    source.read_stream(Box::new(bytes), None, None, &query, &mut collector)?;
    Ok(collector.finish())
}
