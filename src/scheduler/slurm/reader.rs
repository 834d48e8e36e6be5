//! Records to jobs.

use anyhow::Result;
use foldhash::HashMap;

use super::clock::Clock;
use super::columns::{Column, Layout};
use super::forgery::{self, LONGEST_FORGERY, Listed, Suspicion};
use super::record::Row;
use super::step::Step;
use super::steps::{Allocation, Gathering};
use super::{fixed_width, rows};
use crate::input::fields::{Fields, cut};
use crate::model::{Doubt, State};
use crate::records::account::Skip;
use crate::records::batch::{Batch, Entry, Fate, Flaw, Parser};
use crate::records::seen::Identity;
use crate::scheduler::cluster::Cluster;

pub struct Reader<'s> {
    layout: Layout,
    cluster: &'s Cluster,
    gathering: Gathering,
}

/// An allocation row, while its steps are being gathered.
struct Draft<'a> {
    record: &'a str,
    id: &'a str,
    is_resized: bool,
    /// What shows whether it is a forgery, or could hold one.
    listed: Listed<'a>,
    /// `None` once it is passed over or skipped.
    allocation: Option<Box<Allocation<'a>>>,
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
    steps: Vec<Step<'a>>,
    /// The index of each step's draft.
    owners: Vec<usize>,
    strays: Vec<Stray<'a>>,
    /// The id of the last job that had an unreadable row.
    last_unreadable: &'a str,
    /// Where a step's list of usage is split.
    items: Fields<'a>,
}

impl<'s> Reader<'s> {
    /// A reader for `text` if it starts with a header or a row of the named columns, and how
    /// many lines that header has.
    pub fn detect(text: &str, cluster: &'s Cluster) -> Result<Option<(Self, usize)>> {
        let gathering = Gathering::of(cluster);
        let found = Layout::detect(text, &cluster.settings.columns)?;
        Ok(found.map(|(layout, length)| (Self { layout, cluster, gathering }, length)))
    }

    fn take_row<'a>(
        &'a self,
        row: &Row<'a, '_>,
        clock: &mut Clock,
        block: &mut Block<'a>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        if row.layout.is_fixed() {
            fixed_width::name_what_is_cut_off(row, batch);
        }
        let id = row.id();
        let end = batch.offset(row.text) + row.text.len();
        let last = block.drafts.last().map(|draft| draft.id);
        let job = match cut(id, b'.') {
            Some((job, _)) => Some(job),
            // A spreadsheet turns step `12.0` into `12`. Only a step has no user.
            None => last.filter(|last| *last == id && row.lacks_user()),
        };
        let Some(job) = job else {
            let allocation = row.allocation(clock, batch, self.cluster);
            let (mut allocation, outcome) =
                allocation.map_or_else(|e| (None, Err(e)), |a| (a, Ok(())));
            let is_resized = row.get(Column::State).starts_with("RESIZ");
            let goes_on = block.drafts.last().is_some_and(|last| last.is_resized && last.id == id);
            if let Some(allocation) = allocation.as_mut().filter(|_| goes_on) {
                allocation.shares_step_numbers = true;
            }
            let listed = row.as_listed(end);
            block.drafts.push(Draft { record: row.text, id, is_resized, listed, allocation });
            return outcome;
        };
        let position = block.drafts.len();
        if let Some(Draft { listed, .. }) = block.drafts.last_mut()
            && last == Some(job)
        {
            (listed.has_steps, listed.end) = (true, end);
        }
        if last != Some(job) {
            let mut step = Step::default();
            row.read_step(&mut step, &mut block.items, clock, batch.query.resources);
            block.strays.push(Stray { record: row.text, job, position, step });
        } else if block.drafts[position - 1].allocation.is_some() {
            block.owners.push(position - 1);
            let step = block.steps.push_mut(Step::default());
            row.read_step(step, &mut block.items, clock, batch.query.resources);
        } else {
            batch.passed_over += 1;
        }
        Ok(())
    }
}

impl<'a> Block<'a> {
    /// Sees to the rows that the name of a job with no steps could have written.
    fn doubt_forgeries(&mut self, batch: &mut Batch<'a>) {
        let listed: Vec<_> = self.drafts.iter().map(|draft| draft.listed).collect();
        for (at, suspicion) in forgery::suspects(&listed) {
            let draft = &mut self.drafts[at];
            if suspicion == Suspicion::Possible {
                draft.allocation.iter_mut().for_each(|allocation| allocation.may_be_forged = true);
            } else if draft.allocation.take().is_some() {
                let detail = "it follows a job that never ran, as part of that job's name would";
                batch.skip(draft.record, Flaw(Skip::Forged, detail.into()));
            }
        }
    }

    /// Counts each job as unreadable once, however many of its rows are.
    fn skip(&mut self, record: &'a str, flaw: Flaw, batch: &mut Batch<'a>) {
        let is_a_step_of = |id: &str| {
            record.match_indices(id).any(|(at, _)| record[at + id.len()..].starts_with('.'))
        };
        if let Some(Draft { id, allocation: Some(allocation), .. }) = self.drafts.last_mut()
            && is_a_step_of(id)
        {
            allocation.lost_a_step = true;
        }
        let is_in_an_id = |c: char| c.is_ascii_digit() || matches!(c, '_' | '+');
        let job = record.trim_start().split(|c| !is_in_an_id(c)).next().unwrap_or_default();
        if !job.is_empty() && job == self.last_unreadable && is_a_step_of(job) {
            batch.skip_row(record, flaw);
        } else {
            batch.skip(record, flaw);
        }
        self.last_unreadable = job;
    }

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
        let mut steps: Vec<_> = self.owners.drain(..).zip(self.steps.drain(..)).collect();
        for stray in std::mem::take(&mut self.strays) {
            let owner = by_id.get(stray.job).map(|indices| {
                indices[indices.partition_point(|index| *index < stray.position).saturating_sub(1)]
            });
            let Some(owner) = owner else {
                let detail = format!("no row for job {}, which this step belongs to", stray.job);
                batch.skip(stray.record, Flaw(Skip::WithoutJob, detail));
                continue;
            };
            let Draft { record, id, ref allocation, .. } = self.drafts[owner];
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
                Some(_) => steps.push((owner, stray.step)),
                None => batch.passed_over += 1,
            }
        }
        steps.sort_by_key(|(owner, _)| *owner);
        (self.owners, self.steps) = steps.into_iter().unzip();
    }
}

impl Parser for Reader<'_> {
    /// Before the last job, since more of its steps may follow. A job that was resized has several
    /// allocation rows, which stay together.
    fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        let mut end = memchr::memrchr(b'\n', bytes)?;
        let mut last_job: Option<(String, usize)> = None;
        while let Some(newline) = memchr::memrchr(b'\n', &bytes[..end]) {
            let line = crate::input::text(&bytes[newline + 1..end]);
            end = newline;
            let mut fields = Fields::default();
            if !rows::split(&self.layout, line.trim_end_matches('\r'), &mut fields) {
                continue;
            }

            let row = Row { layout: &self.layout, fields: fields.as_split(), text: &line };
            match &last_job {
                _ if row.id().contains('.') || row.lacks_user() => {}
                Some((id, start)) if id != row.id() => return Some(*start),
                _ => last_job = Some((row.id().to_owned(), newline + 1)),
            }
        }
        last_job.map(|(_, start)| start)
    }

    fn parse<'a>(&'a self, text: &'a str, batch: &mut Batch<'a>) {
        self.layout.notes.iter().for_each(|note| batch.note(*note));
        let mut clock = Clock::new(&self.cluster.calendar);
        let mut block = Block::default();
        block.drafts.reserve(text.len() / 400);
        block.steps.reserve(text.len() / 200);
        block.owners.reserve(text.len() / 200);
        let mut rows = rows::Rows::new(&self.layout, text);
        while let Some((record, split)) = rows.next_record(batch) {
            let row = Row { layout: &self.layout, fields: rows.fields.as_split(), text: record };
            let outcome = split.and_then(|()| self.take_row(&row, &mut clock, &mut block, batch));
            if let Err(flaw) = outcome {
                block.skip(record, flaw, batch);
            }
        }
        if forgery::is_possible_in(&self.layout) {
            block.doubt_forgeries(batch);
        }
        if !block.strays.is_empty() {
            block.settle_strays(batch);
        }

        let (mut taken, mut resized) = (0, Vec::new());
        for (index, draft) in block.drafts.into_iter().enumerate() {
            let count = block.owners[taken..].iter().take_while(|owner| **owner == index).count();
            let own = &block.steps[taken..][..count];
            taken += count;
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
            allocation.add_steps(own, self.gathering);
            if allocation.may_be_forged {
                allocation.job.doubt = Some(Doubt::MayBeForged);
            }
            let identity =
                Identity::of(&allocation.job, (allocation.job.cluster, allocation.job.submit));
            let (records, raw_id) = (1 + own.len() as u64, allocation.raw_id);
            if batch.believes(draft.record, &allocation.job) {
                let entry = || Entry {
                    identity,
                    records,
                    raw_id,
                    job: allocation.job,
                    is_task: false,
                    fate: Fate::Used,
                };
                // This spares copying the job twice.
                batch.entries.extend(std::iter::once_with(entry));
            }
        }
    }
}
