//! What a parser makes of one block of a log.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::Hash;

use super::account::{Records, Skip};
use super::known_requests::{KnownRequests, Parsed};
use super::query::{Keep, Query};
use super::seen::Identity;
use crate::input::blocks::LONGEST_RECORD;
use crate::model::{Gap, Job, Period, Seconds, Timestamp, text};

/// The longest user, account, partition or job id.
const LONGEST_NAME: usize = 256;

/// Reads one text format.
pub trait Parser: Sync {
    /// Where the last group of whole records ends. `bytes` may begin inside one.
    fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memrchr(b'\n', bytes).map(|newline| newline + 1)
    }

    /// Undoes what was done to a whole file, and keeps the numbers of its lines.
    fn mend<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        text
    }

    fn parse<'a>(&'a self, text: &'a str, batch: &mut Batch<'a>);

    /// Whether the scheduler appends records as jobs end.
    fn in_order_of_ending(&self) -> bool {
        false
    }
}

/// Why a record cannot be used.
#[derive(Debug)]
pub struct Flaw(pub Skip, pub String);

impl Flaw {
    #[cold]
    pub fn malformed(detail: impl Into<String>) -> Self {
        Self(Skip::Malformed, detail.into())
    }

    #[cold]
    pub fn value(field: &str, value: &str, expected: &str) -> Self {
        Self(Skip::BadValue, format!("{field} is `{}`, not {expected}", text::brief(value, 40)))
    }
}

/// What becomes of an entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Used,
    Skipped(Skip),
    /// It was not asked for.
    PassedOver,
    /// It is counted with another entry.
    Elsewhere,
}

/// A run, or one parallel task of a run.
pub struct Entry<'a> {
    pub job: Job<'a>,
    pub identity: Identity,
    /// How many records were folded into it.
    pub records: u64,
    /// A parallel task waits for its job's own row.
    pub is_task: bool,
    /// The id by which a live scheduler can be asked for it again.
    pub raw_id: &'a str,
    pub fate: Fate,
}

impl<'a> Entry<'a> {
    /// `more` is as for [`Identity::of`].
    #[inline(always)]
    pub fn new(job: Job<'a>, more: impl Hash) -> Self {
        let identity = Identity::of(&job, more);
        Self { identity, ..Self::unidentified(job) }
    }

    #[inline(always)]
    fn unidentified(job: Job<'a>) -> Self {
        let identity = Identity::default();
        Self { job, identity, records: 1, is_task: false, raw_id: "", fate: Fate::Used }
    }
}

/// The records that one reason skipped.
#[derive(Default)]
pub struct Skipped {
    pub count: u64,
    /// The first few, by their offset in the block.
    pub first: Vec<(usize, String)>,
}

pub struct Batch<'a> {
    pub query: &'a Query,
    text: &'a str,
    /// How many line ends `text` has, if the parser has counted them on its way.
    line_ends: Option<u64>,
    pub known: KnownRequests,
    pub entries: Vec<Entry<'a>>,
    pub skipped: BTreeMap<Skip, Skipped>,
    pub passed_over: u64,
    /// When the first and the latest record ended, whether or not they were wanted.
    pub first_end: Option<Timestamp>,
    pub last_end: Option<Timestamp>,
    /// Counts of unreadable jobs, each with the end of the record before them.
    pub unreadable: Vec<(Option<Timestamp>, u64)>,
    pub gaps: Vec<Gap>,
    /// A fault that makes the whole file untrustworthy.
    pub fatal: Option<(usize, String)>,
}

impl<'a> Batch<'a> {
    pub fn new(text: &'a str, query: &'a Query) -> Self {
        Self {
            query,
            text,
            line_ends: None,
            known: KnownRequests::default(),
            entries: Vec::with_capacity(text.len() / 280),
            skipped: BTreeMap::new(),
            passed_over: 0,
            first_end: None,
            last_end: None,
            unreadable: Vec::new(),
            gaps: Vec::new(),
            fatal: None,
        }
    }

    pub fn text(&self) -> &'a str {
        self.text
    }

    pub fn line_count(&self) -> u64 {
        self.line_ends
            .unwrap_or_else(|| memchr::memchr_iter(b'\n', self.text.as_bytes()).count() as u64)
    }

    /// Notes when a record ended, which dates the unreadable ones around it.
    #[inline]
    pub fn saw_end(&mut self, end: Timestamp) {
        if end > 0 && Period::ALWAYS.contains(end) {
            self.last_end = Some(end);
            self.first_end = self.first_end.or(self.last_end);
        }
    }

    /// Whether a run that ended then can be dropped unparsed. If so, it is counted.
    #[inline]
    pub fn passes_over(&mut self, end: Timestamp) -> bool {
        self.saw_end(end);
        let outside = end > 0 && !self.query.period.contains(end);
        self.passed_over += u64::from(outside);
        outside
    }

    /// Where `part`, a piece of the block, begins.
    pub fn offset(&self, part: &str) -> usize {
        crate::input::fields::place(self.text, part).start
    }

    /// Whether `record` runs to the end of the input with no line end after it.
    pub fn is_unterminated(&self, record: &str) -> bool {
        self.offset(record) + record.len() == self.text.len()
    }

    pub fn note(&mut self, gap: Gap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    pub fn refuse_file(&mut self, record: &str, cause: String) {
        let offset = self.offset(record);
        self.fatal.get_or_insert((offset, cause));
    }

    #[cold]
    pub fn skip(&mut self, record: &str, flaw: Flaw) {
        if !self.skip_row(record, flaw).is_unreadable() {
            return;
        }
        match self.unreadable.last_mut() {
            Some((after, count)) if *after == self.last_end => *count += 1,
            _ => self.unreadable.push((self.last_end, 1)),
        }
    }

    /// The same for a further row of a job that has been counted as unreadable. Returns the reason.
    #[cold]
    pub fn skip_row(&mut self, record: &str, Flaw(mut reason, mut detail): Flaw) -> Skip {
        if reason.is_unreadable() && self.is_unterminated(record) {
            reason = Skip::HalfWritten;
            detail = format!("the last line is still being written: {detail}");
        }
        let offset = self.offset(record);
        let skipped = self.skipped.entry(reason).or_default();
        skipped.count += 1;
        if skipped.first.len() < Records::PROBLEMS_PER_REASON {
            skipped.first.push((offset, detail));
        }

        reason
    }

    /// Takes a run, unless its figures or names are beyond belief.
    #[inline(always)]
    pub fn push(&mut self, record: &str, entry: Entry<'a>) {
        if self.believes(record, &entry.job) {
            self.entries.push(entry);
        }
    }

    /// If not, the record is skipped.
    #[inline(always)]
    pub fn believes(&mut self, record: &str, job: &Job) -> bool {
        check(job, self.query.keep).map_err(|flaw| self.skip(record, flaw)).is_ok()
    }

    /// A run to be written in its place, which spares copying it. [`Self::end_entry`] must follow.
    #[inline(always)]
    pub fn begin_entry(&mut self, parsed: Parsed) -> &mut Entry<'a> {
        let (Parsed { request, spread, resources }, place) = (parsed, self.entries.len());
        self.entries.extend(std::iter::once_with(|| Entry::unidentified(Job::holding(request))));
        let entry = &mut self.entries[place];
        entry.job.spread = spread;
        if let Some(resources) = resources {
            entry.job.resources = resources;
        }
        entry
    }

    /// Takes the run that was begun, as [`Self::push`] would. `more` is as for [`Identity::of`].
    #[inline(always)]
    pub fn end_entry(&mut self, record: &str, more: impl Hash) {
        let Some(entry) = self.entries.last_mut() else { return };
        entry.identity = Identity::of(&entry.job, more);
        if let Err(flaw) = check(&entry.job, self.query.keep) {
            self.entries.pop();
            self.skip(record, flaw);
        }
    }

    /// Calls `parse` on each line that is not blank.
    #[inline(always)]
    pub fn each_line(&mut self, mut parse: impl FnMut(&'a str, &mut Self) -> Result<(), Flaw>) {
        let mut lines = 0u64;
        for line in crate::input::fields::lines(self.text) {
            lines += 1;
            let outcome = match line.len() {
                0..=LONGEST_RECORD if crate::input::fields::is_blank(line) => Ok(()),
                0..=LONGEST_RECORD => parse(line, self),
                _ => Err(too_long()),
            };
            if let Err(flaw) = outcome {
                self.skip(line, flaw);
            }
        }
        self.line_ends = Some(lines.saturating_sub((!self.text.ends_with('\n')).into()));
    }
}

pub fn too_long() -> Flaw {
    Flaw(Skip::TooLong, format!("the record is longer than {} MiB", LONGEST_RECORD >> 20))
}

#[inline(always)]
fn check(job: &Job, keep: Keep) -> Result<(), Flaw> {
    let longest = job.user.len().max(job.account.len()).max(job.partition.len());
    if longest.max(job.id.len()).max(job.task.len()) > LONGEST_NAME {
        return Err(Flaw(Skip::BadValue, format!("a name is longer than {LONGEST_NAME} bytes")));
    }
    if !job.is_finished() {
        return Ok(());
    }
    let believable = Period::ALWAYS.contains(job.start)
        && Period::ALWAYS.contains(job.end)
        && Seconds::checked((job.end - job.start).max(0) as f64).is_some();
    // A host whose clock is a little behind can end a job before it began.
    if !believable || (job.end < job.start - 3600 && keep != Keep::EveryRecord) {
        let times = format!("{}..{}", job.start, job.end);
        return Err(Flaw::value("start..end", &times, "the times of a run"));
    }
    Ok(())
}

/// A count of cores, nodes or GPUs.
#[inline]
pub fn count(field: &str, value: &str) -> Result<u32, Flaw> {
    match text::whole(value) {
        Some(count) if count <= Job::MOST_CORES => Ok(count as u32),
        _ => Err(Flaw::value(field, value, "a count")),
    }
}

/// CPU time, unless it is negative or a wrapped counter: the largest machine takes a year to use
/// 10^15 seconds.
pub fn cpu_seconds(seconds: f64) -> Option<f64> {
    (0.0..1e15).contains(&seconds).then_some(seconds)
}
