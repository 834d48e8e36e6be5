//! Finds one period in a log of years, without reading the years.
//!
//! PBS, Grid Engine and LSF append records as jobs end. A large file is sampled at even steps; if
//! the samples are in order, only the part around the period is read. `read_all` turns this off.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::time::UNIX_EPOCH;

use anyhow::Result;

use super::batch::{Batch, Parser};
use super::query::Query;
use crate::input::open::fill;
use crate::model::{Period, Timestamp};

const SMALLEST_FILE: u64 = 8 << 20;
const STEP: u64 = 1 << 20;
const SAMPLE: usize = 4 << 10;
/// How far out of order records may be.
const SLACK: i64 = 2 * 86_400;
/// A parallel task's row is written when the task ends, which can be long before its job does.
const LONGEST_PARALLEL_JOB: i64 = 35 * 86_400;

pub struct Part {
    pub range: Range<u64>,
    /// Nothing that ended from this moment on was jumped over.
    pub complete_from: Timestamp,
}

struct Sample {
    /// Of a record's start.
    offset: u64,
    earliest: Timestamp,
    latest: Timestamp,
    has_tasks: bool,
}

/// When the whole records in `bytes` ended.
fn ends(bytes: &[u8], offset: u64, parser: &dyn Parser) -> Option<Sample> {
    let any = Query::new(Period::ALWAYS, 1);
    let text = crate::input::text(&bytes[..parser.boundary(bytes)?]);
    let mut batch = Batch::new(&text, &any);
    parser.parse(&text, &mut batch);
    let ends = batch.entries.iter().map(|entry| entry.job.end).filter(|end| *end > 0);
    let has_tasks = batch.entries.iter().any(|entry| entry.is_task);
    Some(Sample { offset, earliest: ends.clone().min()?, latest: ends.max()?, has_tasks })
}

fn sample(file: &mut File, at: u64, parser: &dyn Parser) -> Result<Option<Sample>> {
    let mut bytes = [0; SAMPLE];
    file.seek(SeekFrom::Start(at))?;
    let length = fill(file, &mut bytes)?;
    let Some(start) = parser.boundary(&bytes[..length / 2]) else { return Ok(None) };
    Ok(ends(&bytes[start..length], at + start as u64, parser))
}

/// The part of a file that can hold the period, or `None` if all of it must be read.
pub fn part_for(
    file: &mut File,
    size: u64,
    parser: &dyn Parser,
    query: &Query,
) -> Result<Option<Part>> {
    if size < SMALLEST_FILE || query.period == Period::ALWAYS || !parser.in_order_of_ending() {
        return Ok(None);
    }
    let mut samples = Vec::<Sample>::new();
    let mut reached = 0;
    for at in (0..size).step_by(STEP as usize).chain([size - SAMPLE as u64]) {
        let Some(sample) = sample(file, at, parser)? else { continue };
        reached = sample.latest.max(reached);
        if sample.earliest < reached - SLACK {
            return Ok(None);
        }
        samples.push(sample);
    }
    let margin = if samples.iter().any(|s| s.has_tasks) { LONGEST_PARALLEL_JOB } else { 0 };
    let complete_from = query.period.from - margin;
    let before = samples.iter().take_while(|sample| sample.latest < complete_from - SLACK).last();
    let after = samples.iter().find(|sample| sample.earliest > query.period.to + SLACK);
    let Some(offset) = before.map(|sample| sample.offset).or(after.map(|_| 0)) else {
        return Ok(None);
    };
    let end = after.map_or(size, |sample| sample.offset);
    Ok(Some(Part { range: offset..end, complete_from }))
}

/// Whether a rotated log was closed long before the period. Its time stamp is believed only if it
/// is later than its own first records, which a reset stamp is not.
pub fn last_written_before(path: &Path, head: &[u8], parser: &dyn Parser, query: &Query) -> bool {
    let written = path.metadata().and_then(|metadata| metadata.modified()).ok();
    let written = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let Some(written) = written.and_then(|time| i64::try_from(time.as_secs()).ok()) else {
        return false;
    };
    written < query.period.from - LONGEST_PARALLEL_JOB
        && ends(&head[..head.len().min(4 * SAMPLE)], 0, parser)
            .is_some_and(|first| first.latest <= written)
}

pub fn lines_before(path: &Path, offset: u64) -> std::io::Result<u64> {
    let mut input = File::open(path)?.take(offset);
    let (mut buffer, mut lines) = (vec![0; STEP as usize], 0);
    while let length @ 1.. = fill(&mut input, &mut buffer)? {
        lines += memchr::memchr_iter(b'\n', &buffer[..length]).count() as u64;
    }
    Ok(lines)
}
