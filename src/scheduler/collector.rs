//! The part of reading that needs the records in order: repeats, parallel tasks, line numbers.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::batch::{Batch, Entry};
use super::gridengine::WaitingTasks;
use super::records::Problem;
use super::seen::Seen;
use super::{ClusterSettings, Keep, Query, Records, Sink, Skip};
use crate::model::{Period, State, Timestamp, text};

pub struct Collector<'s> {
    pub records: Records,
    /// The line that the next block starts on.
    pub line: u64,
    /// Whether an error came from the sink rather than from the input.
    pub sink_failed: bool,
    /// While `sacct` is read a day at a time: that day.
    pub slice: Option<Period>,
    /// Where to list the runs that began before the day, to be fetched again with all their steps.
    pub cut_short: Option<Vec<String>>,
    query: &'s Query,
    settings: &'s ClusterSettings,
    sink: Sink<'s>,
    seen: Seen,
    tasks: WaitingTasks,
    file: String,
    /// The start of the file that was jumped over. Its lines are counted only to report a fault.
    uncounted: Option<(PathBuf, u64)>,
    progress: Progress,
}

impl<'s> Collector<'s> {
    pub fn new(query: &'s Query, settings: &'s ClusterSettings, sink: Sink<'s>) -> Self {
        Self {
            records: Records::default(),
            line: 1,
            sink_failed: false,
            slice: None,
            cut_short: None,
            query,
            settings,
            sink,
            seen: Seen::new(),
            tasks: WaitingTasks::default(),
            file: String::new(),
            uncounted: None,
            progress: Progress::new(),
        }
    }

    pub fn start_file(&mut self, name: &str, size: Option<u64>) {
        (self.file, self.line, self.uncounted) = (name.to_owned(), 1, None);
        (self.progress.size, self.progress.done) = (size, 0);
    }

    /// Reading goes on at `offset`. Records that ended before `complete_from` may have been missed.
    pub fn skipped_to(&mut self, path: &Path, offset: u64, complete_from: Timestamp) {
        (self.line, self.uncounted) = (1, Some((path.to_owned(), offset)));
        self.tasks.complete_from = complete_from;
    }

    /// Takes in a block of `lines` lines.
    pub fn take(&mut self, batch: &mut Batch, text: &str, lines: u64) -> Result<()> {
        if let Some((offset, cause)) = batch.fatal.take() {
            bail!("line {}: {cause}", self.line_at(text, offset));
        }
        for (reason, (count, first)) in std::mem::take(&mut batch.skipped) {
            self.records.skip(reason, count);
            for (offset, detail) in first {
                let known = self.records.problems.iter().filter(|p| p.reason == reason).count();
                if known < Records::PROBLEMS_PER_REASON && reason >= Skip::WithoutJob {
                    let (file, line) = (self.file.clone(), self.line_at(text, offset));
                    self.records.problems.push(Problem { file, line, reason, detail });
                }
            }
        }
        for note in &batch.notes {
            if !self.records.notes.contains(*note) {
                self.records.notes.insert((*note).to_owned());
            }
        }
        self.records.passed_over += batch.passed_over;
        for entry in &mut batch.entries {
            self.admit(entry).inspect_err(|_| self.sink_failed = true)?;
        }
        self.line += lines;
        self.progress.advance(&self.file, text.len(), self.records.used);
        Ok(())
    }

    #[inline]
    fn admit(&mut self, entry: &mut Entry) -> Result<()> {
        let Entry { job, key, is_task, raw_id, .. } = entry;
        let mut records = u64::from(entry.records);
        let period = self.slice.unwrap_or(self.query.period);
        let outside = job.end > 0 && !*is_task && !period.contains(job.end);
        if outside
            || !self.query.wants(job)
            || self.settings.other_clusters.iter().any(|c| c == job.cluster)
        {
            self.records.passed_over += records;
            return Ok(());
        }
        let background = (1..self.query.counted_from).contains(&job.end);
        let mut skip = |reason| match background {
            true => self.records.passed_over += records,
            false => self.records.skip(reason, records),
        };
        if !job.is_finished() && self.query.keep == Keep::Finished {
            let never = job.state == State::NeverStarted;
            skip(if never { Skip::NeverStarted } else { Skip::NotFinished });
            return Ok(());
        }
        if let Some(ids) = self.cut_short.as_mut().filter(|_| job.start < period.from) {
            ids.push((*raw_id).to_owned());
            return Ok(());
        }
        let first_time = !job.is_finished() || self.seen.insert(*key, job.start);
        if !first_time && (*is_task || self.query.keep != Keep::EveryRecord) {
            // Our own queries overlap by design, which is nothing to report.
            if self.slice.is_none() {
                skip(Skip::Duplicate);
            }
            return Ok(());
        }
        if *is_task {
            self.tasks.hold(job, period.contains(job.end) && !background);
            return Ok(());
        }
        records += self.tasks.add_to(job);
        if let Some(settings) = &self.settings.gpu_use {
            job.gpu_use = super::gpu_use::from_resource(settings, job).or(job.gpu_use);
        }
        if background {
            self.records.passed_over += records;
        } else {
            self.records.read += records;
            self.records.used += records;
        }
        (self.sink)(job)
    }

    fn line_at(&mut self, text: &str, offset: usize) -> u64 {
        if let Some((path, length)) = self.uncounted.take() {
            self.line += super::skim::lines_before(&path, length).unwrap_or(0);
        }
        let before = text.as_bytes().get(..offset).unwrap_or_default();
        self.line + memchr::memchr_iter(b'\n', before).count() as u64
    }

    pub fn finish(mut self) -> Records {
        let orphans = self.tasks.orphans();
        if orphans > 0 {
            self.records.skip(Skip::WithoutJob, orphans);
        }
        self.records
    }
}

/// A line on the terminal during a long read.
struct Progress {
    /// When to draw it next; never, unless standard error is a terminal.
    next: Option<Instant>,
    shown: bool,
    size: Option<u64>,
    done: u64,
}

impl Progress {
    fn new() -> Self {
        let next = std::io::stderr().is_terminal().then(|| Instant::now() + Duration::from_secs(1));
        Self { next, shown: false, size: None, done: 0 }
    }

    fn advance(&mut self, file: &str, bytes: usize, records: u64) {
        self.done += bytes as u64;
        if self.next.is_some_and(|next| Instant::now() >= next) {
            let part = self.size.and_then(|size| text::ratio(self.done as f64, size as f64));
            let part = part.map(|part| format!(", {}", text::percent(part.min(1.0))));
            let (file, records) = (text::brief(file, 40), text::count(records, "record"));
            eprint!("\x1b[KReading {file}: {records}{}\r", part.unwrap_or_default());
            (self.next, self.shown) = (Some(Instant::now() + Duration::from_millis(200)), true);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.shown {
            eprint!("\x1b[K");
        }
    }
}
