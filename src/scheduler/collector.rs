//! Takes parsed blocks from several threads, and hands each run on once.
//!
//! Little of that needs the blocks in order: line numbers, which copy of a run came first, and
//! parallel tasks that wait for their job. Those steps are stages that blocks pass in turn, so the
//! result is the same for any number of threads.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Result, anyhow};

use super::cluster::Cluster;
use crate::input;
use crate::input::blocks::{Input, each_block};
use crate::input::open;
use crate::input::threads::{Stages, Turn, lock};
use crate::model::{Job, Period, State, Timestamp};
use crate::prometheus::GpuHistory;
use crate::records::account::{Records, Skip};
use crate::records::batch::{Batch, Entry, Fate, Parser};
use crate::records::days::DayCounter;
use crate::records::known_requests::KnownRequests;
use crate::records::parts::WaitingTasks;
use crate::records::position::Position;
use crate::records::query::{Keep, Query};
use crate::records::seen::{self, Mark, Rivals, Seen};

/// The position in the file, each part of the runs seen, parallel tasks, and a sink that wants order.
const STAGES: usize = seen::PARTS + 3;

pub type Sink<'s> = &'s mut (dyn FnMut(&Job) -> Result<()> + Send);

/// Takes a block's runs together, from any thread.
pub type BlockSink<'s> = &'s (dyn Fn(&[&Job]) -> Result<()> + Sync);

/// An error that is not the input's fault, and so ends the whole read.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct SinkFailed(pub anyhow::Error);

/// While a live scheduler is asked for one slice of the period at a time.
pub struct Slice {
    pub period: Period,
    /// Runs that began before this are set aside, to be fetched again with all their steps.
    pub cuts_steps_before: Timestamp,
}

/// What is one thread's own.
struct Worker<'s> {
    sink: Option<BlockSink<'s>>,
    records: Records,
    days: DayCounter<'s>,
    set_aside: Vec<String>,
}

struct Shared<'s> {
    cluster: &'s Cluster,
    query: &'s Query,
    slice: Option<Slice>,
    rivals: &'s Rivals,
    position: Mutex<Position<'s>>,
    seen: [Mutex<Seen>; seen::PARTS],
    tasks: Mutex<WaitingTasks>,
    sink_in_order: Option<Mutex<Sink<'s>>>,
    gpu_history: Option<Mutex<GpuHistory<'s>>>,
}

pub struct Collector<'s> {
    shared: Shared<'s>,
    workers: Vec<Worker<'s>>,
}

/// Where runs go.
pub enum Sinks<'s> {
    InOrder(Sink<'s>),
    AnyOrder(BlockSink<'s>),
}

impl<'s> Collector<'s> {
    /// `rivals` are those that an earlier read of the same input found.
    pub fn new(
        cluster: &'s Cluster,
        query: &'s Query,
        rivals: &'s Rivals,
        sinks: Sinks<'s>,
    ) -> Self {
        let (sink, sink_in_order) = match sinks {
            Sinks::InOrder(sink) => (None, Some(Mutex::new(sink))),
            Sinks::AnyOrder(sink) => (Some(sink), None),
        };
        let worker = |_| Worker {
            sink,
            records: Records::default(),
            days: DayCounter::new(&cluster.calendar),
            set_aside: Vec::new(),
        };
        let workers = (0..query.threads.max(1)).map(worker).collect();

        let shared = Shared {
            cluster,
            query,
            slice: None,
            rivals,
            position: Mutex::new(Position::new(&cluster.calendar)),
            seen: std::array::from_fn(|_| Mutex::new(Seen::new())),
            tasks: Mutex::default(),
            sink_in_order,
            gpu_history: cluster.settings.prometheus.as_ref().map(GpuHistory::new).map(Mutex::new),
        };
        Self { shared, workers }
    }

    pub fn cluster(&self) -> &'s Cluster {
        self.shared.cluster
    }

    pub fn query(&self) -> &'s Query {
        self.shared.query
    }

    pub fn start_file(&mut self, name: &str, size: Option<u64>) {
        lock(&self.shared.position).start_file(name, size);
    }

    /// The line that the next block starts on.
    pub fn line(&self) -> u64 {
        lock(&self.shared.position).line
    }

    pub fn go_to_line(&mut self, line: u64) {
        lock(&self.shared.position).line = line;
    }

    /// Reading goes on at `offset`. Records that ended before `complete_from` may have been missed.
    pub fn skipped_to(&mut self, path: &Path, offset: u64, complete_from: Timestamp) {
        lock(&self.shared.position).skipped_to(PathBuf::from(path), offset);
        lock(&self.shared.tasks).complete_from = complete_from;
    }

    pub fn start_slice(&mut self, slice: Slice) {
        self.shared.slice = Some(slice);
    }

    /// The ids of the runs that were set aside, in order.
    pub fn take_set_aside(&mut self) -> Vec<String> {
        let mut ids: Vec<_> =
            self.workers.iter_mut().flat_map(|worker| worker.set_aside.drain(..)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Parses the input on every thread.
    pub fn read_blocks(&mut self, input: Input, parser: &dyn Parser) -> Result<()> {
        let shared = &self.shared;
        let boundary = |bytes: &[u8]| parser.boundary(bytes);
        let parse = |worker: &mut Worker,
                     known: &mut KnownRequests,
                     bytes: io::Result<&[u8]>,
                     mut turn: Turn| {
            let text = match bytes {
                Ok(bytes) => parser.mend(input::text(bytes)),
                Err(error) => {
                    return turn.next(|| lock(&shared.position).fail(&open::describe(&error)));
                }
            };
            let mut batch = Batch::new(&text, shared.query);
            std::mem::swap(known, &mut batch.known);
            parser.parse(&text, &mut batch);
            std::mem::swap(known, &mut batch.known);
            shared.take(worker, &mut batch, turn)
        };
        each_block(input, &boundary, STAGES, &mut self.workers, parse)
    }

    /// Takes in what was parsed on this thread.
    pub fn take(&mut self, batch: &mut Batch) -> Result<()> {
        let worker =
            self.workers.first_mut().ok_or_else(|| anyhow!("there is no thread to read on"))?;
        self.shared.take(worker, batch, Stages::new(0).turn(0))
    }

    /// The account of the read, and the runs whose copies differed.
    pub fn finish(self) -> (Records, Rivals) {
        let mut records = lock(&self.shared.position).take_records();
        self.workers.into_iter().for_each(|worker| records.absorb(worker.records));
        records.skip(Skip::WithoutJob, lock(&self.shared.tasks).orphans());
        records
            .notes
            .extend(self.shared.gpu_history.as_ref().and_then(|history| lock(history).note()));

        let mut rivals = Rivals::default();
        for seen in &self.shared.seen {
            rivals.absorb(std::mem::take(&mut lock(seen).rivals));
        }
        (records, rivals)
    }
}

impl Shared<'_> {
    fn take(&self, worker: &mut Worker, batch: &mut Batch, mut turn: Turn) -> Result<()> {
        let lines = batch.line_count();
        let mut by_part: [Vec<(u32, Mark)>; seen::PARTS] =
            std::array::from_fn(|_| Vec::with_capacity(batch.entries.len()));
        let mut has_tasks = false;
        for (at, entry) in batch.entries.iter_mut().enumerate() {
            entry.fate = self.fate(entry, worker);
            if entry.fate == Fate::Used && entry.job.is_finished() {
                by_part[entry.identity.part()]
                    .push((at as u32, Mark::of(&entry.identity, entry.job.start)));
                has_tasks |= entry.is_task;
            }
        }

        if !turn.next(|| lock(&self.position).take(batch, lines))? {
            return Ok(());
        }
        let entries = &mut batch.entries[..];
        for (seen, own) in self.seen.iter().zip(&by_part) {
            turn.next(|| self.mark_repeats(&mut lock(seen), own, entries));
        }
        turn.next(|| self.join_tasks(entries, has_tasks));

        let Some(sink) = &self.sink_in_order else {
            drop(turn);
            let jobs = self.to_hand_on(entries, worker);
            let outcome = worker.sink.map_or(Ok(()), |sink| sink(&jobs));
            return Ok(outcome.map_err(SinkFailed)?);
        };
        let jobs = self.to_hand_on(entries, worker);
        Ok(turn.next(|| jobs.into_iter().try_for_each(&mut **lock(sink))).map_err(SinkFailed)?)
    }

    fn period(&self) -> Period {
        self.slice.as_ref().map_or(self.query.period, |slice| slice.period)
    }

    fn is_background(&self, job: &Job) -> bool {
        (1..self.query.counted_from).contains(&job.end)
    }

    /// What becomes of a run, as far as it shows by itself.
    #[inline]
    fn fate(&self, entry: &Entry, worker: &mut Worker) -> Fate {
        let job = &entry.job;
        let outside = job.end > 0 && !entry.is_task && !self.period().contains(job.end);
        let elsewhere = self.cluster.settings.other_clusters.iter().any(|name| name == job.cluster);
        if outside || elsewhere || !self.query.wants(job, entry.raw_id) {
            return Fate::PassedOver;
        }

        if !job.is_finished() && matches!(self.query.keep, Keep::Finished | Keep::Running) {
            let never = job.state == State::NeverStarted;
            return Fate::Skipped(if never { Skip::NeverStarted } else { Skip::NotFinished });
        }
        if self.slice.as_ref().is_some_and(|slice| job.start < slice.cuts_steps_before) {
            worker.set_aside.push(entry.raw_id.to_owned());
            return Fate::Elsewhere;
        }
        if self.rivals.outdo(&entry.identity) { Fate::Skipped(Skip::Duplicate) } else { Fate::Used }
    }

    fn mark_repeats(&self, seen: &mut Seen, own: &[(u32, Mark)], entries: &mut [Entry]) {
        own.iter().for_each(|(_, mark)| seen.warm(*mark));
        for &(at, mark) in own {
            let entry = &mut entries[at as usize];
            let is_first = seen.insert(mark, &entry.identity);
            if !is_first && (entry.is_task || self.query.keep != Keep::EveryRecord) {
                // Our own queries overlap by design, which is nothing to report.
                let is_ours = self.slice.is_some();
                entry.fate = if is_ours { Fate::Elsewhere } else { Fate::Skipped(Skip::Duplicate) };
            }
        }
    }

    fn join_tasks(&self, entries: &mut [Entry], has_tasks: bool) {
        let mut waiting = lock(&self.tasks);
        if !has_tasks && waiting.is_empty() {
            return;
        }
        for entry in entries.iter_mut().filter(|entry| entry.fate == Fate::Used) {
            if entry.is_task {
                let counts =
                    self.period().contains(entry.job.end) && !self.is_background(&entry.job);
                waiting.hold(&entry.job, counts);
                entry.fate = Fate::Elsewhere;
            } else {
                entry.records += waiting.add_to(&mut entry.job);
            }
        }
    }

    /// Counts every entry, and gives the runs that were asked for.
    fn to_hand_on<'e, 'a>(
        &self,
        entries: &'e mut [Entry<'a>],
        worker: &mut Worker,
    ) -> Vec<&'e Job<'a>> {
        if let Some(history) = &self.gpu_history {
            self.add_gpu_use(&mut lock(history), entries);
        }

        let mut jobs = Vec::with_capacity(entries.len());
        for entry in entries {
            self.count(entry, worker);
            let wanted = match entry.fate {
                Fate::Used => true,
                Fate::Skipped(Skip::NotFinished) => self.query.hands_on(&entry.job),
                _ => false,
            };
            if !wanted {
                continue;
            }

            let job = &mut entry.job;
            if let Some(settings) = &self.cluster.settings.gpu_use
                && job.idle_gpus == 0
                && !job.gpu_use_is_disputed
            {
                job.gpu_use = super::gpu_use::from_resource(settings, job).or(job.gpu_use);
            }
            jobs.push(&*job);
        }
        worker.days.finish(&mut worker.records);
        jobs
    }

    fn add_gpu_use(&self, history: &mut GpuHistory, entries: &mut [Entry]) {
        if !self.query.is_for_everyone() {
            let used = entries.iter().filter(|entry| entry.fate == Fate::Used);
            history.narrow_to(used.map(|entry| (entry.raw_id, &entry.job)));
        }
        for entry in entries.iter_mut().filter(|entry| entry.fate == Fate::Used) {
            let counts = !self.is_background(&entry.job);
            history.add_to(&mut entry.job, entry.raw_id, counts);
        }
    }

    #[inline]
    fn count(&self, entry: &Entry, worker: &mut Worker) {
        let (records, job) = (&mut worker.records, &entry.job);
        match entry.fate {
            Fate::Elsewhere => return,
            Fate::PassedOver => records.passed_over += entry.records,
            _ if self.is_background(job) => records.passed_over += entry.records,
            Fate::Skipped(reason) => records.skip(reason, entry.records),
            Fate::Used => {
                records.read += entry.records;
                records.used += entry.records;
            }
        }
        if job.end > 0 {
            let jobs = u64::from(entry.fate == Fate::Used);
            worker.days.add(job.end, jobs, records);
        }
    }
}
