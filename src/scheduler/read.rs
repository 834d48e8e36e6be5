//! Reads a cluster's runs, from its files or its scheduler.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::all::ALL;
use super::cluster::Cluster;
use super::collector::{Collector, Sink, SinkFailed, Sinks};
use super::interface::UsageSoFar;
use super::settings::ClusterSettings;
use super::site::Site;
use super::stream::{self, Origin};
use crate::input::threads::Panicked;
use crate::input::{files, open};
use crate::model::{Calendar, Job};
use crate::records::account::Records;
use crate::records::query::Query;
use crate::records::seen::Rivals;

/// Each thread has buffers and a heap of its own, so beyond this they cost more memory than they save time.
const MOST_THREADS: usize = 16;

impl Cluster {
    /// Reads the listings. No accounting record is read yet.
    pub fn open(mut settings: ClusterSettings, calendar: &Calendar) -> Result<Self> {
        if let Some(live) = settings.live() {
            live.complete(&mut settings);
        }
        let site = Site::load(&settings)?;
        settings.slurm_version = settings.slurm_version.or(site.version.clone());
        Ok(Self::new(settings, site, calendar))
    }

    /// Hands the runs to `sink` in the order of the records. Of several copies, the first counts.
    ///
    /// A file that cannot be read is listed in [`Records::failures`], and the rest are still read.
    pub fn read(&self, query: &Query, sink: Sink) -> Result<Records> {
        let query = self.completed(query);
        Ok(self.read_once(&query, &Rivals::default(), Sinks::InOrder(sink))?.0)
    }

    /// Adds the runs to a store from several threads, in no order. Of several copies the fullest
    /// counts, unless the input can be read only once. `new_store` is told how many threads there are.
    pub fn gather<T: Sync>(
        &self,
        query: &Query,
        new_store: impl Fn(usize) -> T,
        add: impl Fn(&T, &[&Job]) -> Result<()> + Sync,
    ) -> Result<(T, Records)> {
        let query = self.completed(query);
        let read = |rivals: &Rivals| {
            let store = new_store(query.threads);
            let sink = |jobs: &[&Job]| add(&store, jobs);
            let (records, rivals) = self.read_once(&query, rivals, Sinks::AnyOrder(&sink))?;
            anyhow::Ok((store, records, rivals))
        };

        let (store, records, rivals) = read(&Rivals::default())?;
        if rivals.is_empty() || !self.can_be_read_again() {
            return Ok((store, records));
        }
        drop(store);
        let (store, records, _) = read(&rivals)?;
        Ok((store, records))
    }

    /// `None` unless the scheduler can be asked.
    pub fn usage_so_far(&self, id: &str) -> Option<Result<UsageSoFar>> {
        Some(self.settings.live()?.usage_so_far(&self.settings, id))
    }

    fn completed(&self, query: &Query) -> Query {
        Query {
            resources: query.resources || self.settings.gpu_use.is_some(),
            threads: query.threads.clamp(1, MOST_THREADS),
            ..query.clone()
        }
    }

    fn can_be_read_again(&self) -> bool {
        !self.settings.is_live() && !self.settings.files.iter().any(|path| open::is_pipe(path))
    }

    fn read_once<'s>(
        &'s self,
        query: &'s Query,
        rivals: &'s Rivals,
        sinks: Sinks<'s>,
    ) -> Result<(Records, Rivals)> {
        let mut collector = Collector::new(self, query, rivals, sinks);
        if let Some(live) = self.settings.live() {
            live.read(&mut collector).map_err(without_wrapper)?;
        }

        let mut failures = self.read_files(query, &mut collector)?;
        let live = self.settings.live().filter(|_| query.is_for_everyone());
        failures.extend(live.and_then(|live| live.hides_jobs(&self.settings)));

        let (records, rivals) = collector.finish();
        Ok((Records { failures, ..records }, rivals))
    }

    /// Returns what could not be read.
    fn read_files(&self, query: &Query, collector: &mut Collector) -> Result<Vec<String>> {
        let mut failures = Vec::new();
        let mut paths = Vec::<PathBuf>::new();
        for pattern in &self.settings.files {
            match files::expand(pattern) {
                Ok(found) => paths.extend(found),
                Err(error) => failures.push(format!("{error:#}")),
            }
        }

        let (all, mut empty) = (paths.len(), Vec::new());
        for path in files::oldest_first(paths) {
            if !self.settings.read_all && files::named_outside(&path, query.period) {
                continue;
            }
            match read_file(&path, collector) {
                Err(error) if error.is::<SinkFailed>() || error.is::<Panicked>() => {
                    return Err(without_wrapper(error));
                }
                Err(error) => failures.push(format!("{error:#}")),
                Ok(has_records) => empty.extend((!has_records).then_some(path)),
            }
        }

        // Beside others, an empty file is a log that was just rotated.
        if let Some(path) = empty.last().filter(|_| empty.len() == all) {
            failures.push(format!(
                "{} holds no record; check the command that wrote it, or give the log before it",
                files::display_name(path)
            ));
        }
        Ok(failures)
    }
}

impl ClusterSettings {
    /// Whether this user can open a file of each pattern. A live scheduler has none.
    pub fn has_readable_files(&self) -> bool {
        let opens = |path: &PathBuf| open::is_pipe(path) || std::fs::File::open(path).is_ok();
        let has_one =
            |pattern: &PathBuf| files::expand(pattern).is_ok_and(|it| it.iter().any(opens));
        self.files.iter().all(has_one)
    }
}

/// Returns whether there was anything in it.
fn read_file(path: &Path, collector: &mut Collector) -> Result<bool> {
    let name = files::display_name(path);
    let cannot_read = || format!("cannot read {name}");
    let opened = open::open(path).with_context(cannot_read)?;

    collector.start_file(&name, opened.size);
    let origin = Origin { path, size: opened.size };
    stream::read(opened.reader, Some(origin), ALL, collector).with_context(cannot_read)
}

fn without_wrapper(error: anyhow::Error) -> anyhow::Error {
    error.downcast::<SinkFailed>().map_or_else(|other| other, |failed| failed.0)
}

#[cfg(any(test, fuzzing))]
impl Cluster {
    /// Reads records from memory.
    pub fn read_bytes(&self, query: &Query, bytes: &[u8], sink: Sink) -> Result<Records> {
        let rivals = Rivals::default();
        let mut collector = Collector::new(self, query, &rivals, Sinks::InOrder(sink));
        stream::read(Box::new(bytes), None, ALL, &mut collector)?;
        Ok(collector.finish().0)
    }
}
