//! Slurm's `sacct`, from 14.03 to 26.05: delimited, fixed-width or JSON, saved or live.
//!
//! A job is one allocation row and then its step rows. The allocation row says what was held and
//! the steps say what was used. sacct escapes nothing, so a job name can hold the delimiter or a
//! newline; `rows` puts such records back together.

mod columns;
mod jobstats;
pub mod json;
pub mod live;
pub mod made_up;
pub mod nodes;
mod record;
mod rows;
mod steps;
mod values;

use anyhow::Result;
use foldhash::HashMap;

pub use columns::looks_headerless;

use super::batch::{Batch, Entry, Flaw, Parser};
use super::{Skip, Source};
use crate::input::fields::{Fields, cut};
use crate::model::State;
use columns::{Column, Layout};
use record::Row;
use steps::{Allocation, Step};
use values::{Clock, Version};

/// No job name is this long, so rows further than this inside a job were not forged by its name.
const LONGEST_FORGERY: usize = 8 << 10;

pub struct Reader<'s> {
    layout: Layout,
    source: &'s Source,
    version: Option<Version>,
}

/// An allocation row, while its steps are being gathered.
struct Draft<'a> {
    record: &'a str,
    id: &'a str,
    /// `None` once it is passed over or skipped.
    allocation: Option<Allocation<'a>>,
}

/// A step that does not follow its job.
struct Stray<'a> {
    record: &'a str,
    job: &'a str,
    /// How many allocation rows came before it.
    position: usize,
    step: Step<'a>,
}

#[derive(Default)]
struct Block<'a> {
    drafts: Vec<Draft<'a>>,
    /// Each with the index of its draft.
    steps: Vec<(usize, Step<'a>)>,
    strays: Vec<Stray<'a>>,
}

impl<'s> Reader<'s> {
    /// A reader for `text` if it starts with a header or a row of the named columns, and the
    /// length of that header.
    pub fn detect(text: &str, source: &'s Source) -> Result<Option<(Self, usize)>> {
        let version = live::known_version(source);
        let found = Layout::detect(text, &source.settings.columns)?;
        Ok(found.map(|(layout, length)| (Self { layout, source, version }, length)))
    }

    fn take_row<'a>(
        &'a self,
        row: &Row<'a, '_>,
        clock: &mut Clock,
        block: &mut Block<'a>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        let id = row.id();
        let last = block.drafts.last().map(|draft| draft.id);
        let job = match cut(id, b'.') {
            Some((job, _)) => Some(job),
            // A spreadsheet turns step `12.0` into `12`. Only a step has no user.
            None => last.filter(|last| *last == id && row.lacks_user()),
        };
        let Some(job) = job else {
            let allocation = row.allocation(clock, batch, self.source);
            let (allocation, outcome) = allocation.map_or_else(|e| (None, Err(e)), |a| (a, Ok(())));
            block.drafts.push(Draft { record: row.text, id, allocation });
            return outcome;
        };
        let position = block.drafts.len();
        if last != Some(job) {
            let step = row.step(clock, batch.query.resources);
            block.strays.push(Stray { record: row.text, job, position, step });
        } else if block.drafts[position - 1].allocation.is_some() {
            block.steps.push((position - 1, row.step(clock, batch.query.resources)));
        } else {
            batch.passed_over += 1;
        }
        Ok(())
    }
}

impl<'a> Block<'a> {
    /// Gives each stray step to the nearest job of its id.
    ///
    /// sacct prints a job's steps straight after it. If that holds for nearly all the block, then
    /// another user's row between a job and its step is text from that job's name.
    fn settle_strays(&mut self, batch: &mut Batch<'a>) {
        let mut by_id = HashMap::<&str, Vec<usize>>::default();
        for (index, draft) in self.drafts.iter().enumerate() {
            by_id.entry(draft.id).or_default().push(index);
        }
        let displaced: foldhash::HashSet<_> = self.strays.iter().map(|stray| stray.job).collect();
        let in_sacct_order = displaced.len() <= 2.max(self.drafts.len() / 4);
        for stray in std::mem::take(&mut self.strays) {
            let owner = by_id.get(stray.job).map(|indices| {
                indices[indices.partition_point(|index| *index < stray.position).saturating_sub(1)]
            });
            let Some(owner) = owner else {
                let detail = format!("no row for job {}, which this step belongs to", stray.job);
                batch.skip(stray.record, Flaw(Skip::WithoutJob, detail));
                continue;
            };
            let Draft { record, id, ref allocation } = self.drafts[owner];
            let user = allocation.as_ref().map(|allocation| allocation.job.user);
            let distance = batch.offset(stray.record).saturating_sub(batch.offset(record));
            if in_sacct_order && owner < stray.position && distance < LONGEST_FORGERY {
                for inner in &mut self.drafts[owner + 1..stray.position] {
                    if inner.allocation.take_if(|inner| Some(inner.job.user) != user).is_some() {
                        let detail =
                            format!("it stands inside job {id}, as part of its name would");
                        batch.skip(inner.record, Flaw(Skip::Forged, detail));
                    }
                }
            }
            match user {
                Some(_) => self.steps.push((owner, stray.step)),
                None => batch.passed_over += 1,
            }
        }
        self.steps.sort_by_key(|(owner, _)| *owner);
    }
}

impl Parser for Reader<'_> {
    /// Before the last allocation row, since more of its steps may follow.
    fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        let mut end = memchr::memrchr(b'\n', bytes)?;
        while let Some(newline) = memchr::memrchr(b'\n', &bytes[..end]) {
            let line = String::from_utf8_lossy(&bytes[newline + 1..end]);
            let mut fields = Fields::default();
            if rows::split(&self.layout, line.trim_end_matches('\r'), &mut fields) {
                let row = Row { layout: &self.layout, fields: &fields, text: &line };
                if !row.id().contains('.') && !row.lacks_user() {
                    return Some(newline + 1);
                }
            }
            end = newline;
        }
        None
    }

    fn parse<'a>(&'a self, text: &'a str, batch: &mut Batch<'a>) {
        self.layout.notes.iter().for_each(|note| batch.note(note));
        let mut clock = Clock::new(&self.source.calendar);
        let mut block = Block::default();
        block.drafts.reserve(text.len() / 400);
        block.steps.reserve(text.len() / 200);
        let mut rows = rows::Rows::new(&self.layout, text);
        while let Some((record, split)) = rows.next_record(batch) {
            let row = Row { layout: &self.layout, fields: &rows.fields, text: record };
            let outcome = split.and_then(|()| self.take_row(&row, &mut clock, &mut block, batch));
            if let Err(flaw) = outcome {
                // If this was one of the last job's steps, that job's usage is incomplete.
                if let Some(Draft { id, allocation: Some(allocation), .. }) =
                    block.drafts.last_mut()
                    && record
                        .match_indices(*id)
                        .any(|(at, _)| record[at + id.len()..].starts_with('.'))
                {
                    allocation.lost_a_step = true;
                }
                batch.skip(record, flaw);
            }
        }
        if !block.strays.is_empty() {
            block.settle_strays(batch);
        }

        let mut steps = block.steps.into_iter().peekable();
        let (mut own, mut resized) = (Vec::new(), Vec::new());
        for (index, draft) in block.drafts.into_iter().enumerate() {
            own.clear();
            own.extend(std::iter::from_fn(|| {
                steps.next_if(|(owner, _)| *owner == index).map(|(_, step)| step)
            }));
            let Some(mut allocation) = draft.allocation else {
                batch.passed_over += own.len() as u64;
                continue;
            };
            if allocation.job.state == State::Resized && resized.len() < 1000 {
                resized.push(draft.id);
            }
            if resized.contains(&draft.id) {
                allocation.start_at_resize();
            }
            let raw_id = allocation.raw_id;
            let job = allocation.finish(&own, self.version);
            let identity = (job.cluster, job.submit);
            let records = 1 + own.len() as u32;
            batch.push(draft.record, Entry { records, raw_id, ..Entry::new(job, identity) });
        }
    }
}

impl Row<'_, '_> {
    fn lacks_user(&self) -> bool {
        self.layout.has(Column::User) && self.get(Column::User).is_empty()
    }
}
