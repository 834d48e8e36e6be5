//! Where a read has got to, and so where its faults are: in which line, and in which week.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::account::{Problem, Records, Skip};
use super::batch::Batch;
use super::progress::Progress;
use super::skim;
use crate::model::{Calendar, Timestamp};

pub struct Position<'c> {
    calendar: &'c Calendar,
    file: String,
    /// The line that the next block starts on.
    pub line: u64,
    /// The start of the file that was jumped over. Its lines are counted only to report a fault.
    uncounted: Option<(PathBuf, u64)>,
    /// The file has failed, and blocks that were already being read count for nothing.
    failed: bool,
    /// When the last readable record ended, and the unreadable ones from before there was any.
    last_end: Option<Timestamp>,
    undated: u64,
    records: Records,
    progress: Progress,
}

impl<'c> Position<'c> {
    pub fn new(calendar: &'c Calendar) -> Self {
        Self {
            calendar,
            file: String::new(),
            line: 1,
            uncounted: None,
            failed: false,
            last_end: None,
            undated: 0,
            records: Records::default(),
            progress: Progress::new(),
        }
    }

    pub fn start_file(&mut self, name: &str, size: Option<u64>) {
        self.end_file();
        name.clone_into(&mut self.file);
        self.line = 1;
        self.uncounted = None;
        self.failed = false;
        self.progress.start(size);
    }

    fn end_file(&mut self) {
        self.records.unreadable_in_no_week += std::mem::take(&mut self.undated);
        self.last_end = None;
    }

    pub fn skipped_to(&mut self, path: PathBuf, offset: u64) {
        self.line = 1;
        self.uncounted = Some((path, offset));
    }

    /// Fails the file here, unless it has failed before.
    pub fn fail(&mut self, cause: &str) -> Result<()> {
        if !std::mem::replace(&mut self.failed, true) {
            bail!("after line {}: {cause}", self.line - 1);
        }
        Ok(())
    }

    /// Takes in all but the runs of a block. Returns whether those count.
    pub fn take(&mut self, batch: &mut Batch, lines: u64) -> Result<bool> {
        if self.failed {
            return Ok(false);
        }
        if let Some((offset, cause)) = batch.fatal.take() {
            self.failed = true;
            bail!("line {}: {cause}", self.line_at(batch, offset));
        }

        for (reason, skipped) in std::mem::take(&mut batch.skipped) {
            self.records.skip(reason, skipped.count);
            for (offset, detail) in skipped.first {
                self.add_problem(batch, offset, reason, detail);
            }
        }
        self.date_unreadable(batch);
        self.records.notes.extend(batch.gaps.iter().copied().map(Into::into));
        self.records.passed_over += batch.passed_over;

        self.line += lines;
        self.progress.advance(&self.file, batch.text().len(), self.line);
        Ok(true)
    }

    fn add_problem(&mut self, batch: &Batch, offset: usize, reason: Skip, detail: String) {
        let known = self.records.problems.iter().filter(|known| known.reason == reason).count();
        if known < Records::PROBLEMS_PER_REASON && reason >= Skip::WithoutJob {
            let line = self.line_at(batch, offset);
            self.records.problems.push(Problem { file: self.file.clone(), line, reason, detail });
        }
    }

    /// An unreadable record belongs to the week of the one before it, or else of the one after.
    fn date_unreadable(&mut self, batch: &Batch) {
        let first_known = self.last_end.or(batch.first_end);
        let from_before = (None, std::mem::take(&mut self.undated));
        for &(after, count) in batch.unreadable.iter().chain([&from_before]) {
            match after.or(first_known) {
                _ if count == 0 => {}
                Some(end) => self.records.in_week(self.calendar.week_of(end)).unreadable += count,
                None => self.undated += count,
            }
        }
        self.last_end = batch.last_end.or(self.last_end);
    }

    fn line_at(&mut self, batch: &Batch, offset: usize) -> u64 {
        if let Some((path, length)) = self.uncounted.take() {
            self.line += skim::lines_before(&path, length).unwrap_or(0);
        }
        let before = batch.text().as_bytes().get(..offset).unwrap_or_default();
        self.line + memchr::memchr_iter(b'\n', before).count() as u64
    }

    pub fn take_records(&mut self) -> Records {
        self.end_file();
        std::mem::take(&mut self.records)
    }
}
