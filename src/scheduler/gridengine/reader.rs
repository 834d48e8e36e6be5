//! Records to jobs.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use multiversion::multiversion;

use super::category::Requests;
use super::row::{Row, is_named};
use super::{colons, json};
use crate::input::cursor::Separators;
use crate::model::{Bytes, Dialect, Doubt, Exit, Job, Request, Seconds, State};
use crate::records::batch::{self, Batch, Entry, Flaw, Parser};
use crate::records::hosts::doubt_if_unseen;
use crate::records::known_requests::{Parsed, Text, Words};
use crate::scheduler::cluster::Cluster;

pub fn recognises(line: &str) -> bool {
    match line.starts_with('{') {
        true => json::parse(line).is_ok(),
        false => colons::parse(line, &Separators::of(line, b':'), false, |_| false).is_ok(),
    }
}

/// All that a request is worked out from, but for its host.
#[derive(Clone, Copy)]
struct Asked<'a> {
    category: &'a str,
    parallel_env: &'a str,
    slots: u32,
}

impl Hash for Asked<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.category.as_bytes());
        state.write(self.parallel_env.as_bytes());
        state.write_u32(self.slots);
    }
}

pub struct Reader<'s> {
    requests: Requests<'s>,
}

impl<'s> Reader<'s> {
    pub fn new(cluster: &'s Cluster) -> Self {
        Self { requests: Requests::new(cluster) }
    }

    #[inline(always)]
    fn record<'a>(
        &'a self,
        line: &'a str,
        separators: &Separators<'a>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        // qacct passes over the same lines.
        if line.starts_with('#') || line.len() < 2 {
            return Ok(());
        }
        if line.starts_with('{') {
            return self.json_record(line, batch);
        }
        let unterminated = batch.is_unterminated(line);
        match colons::parse(line, separators, unterminated, |end| batch.passes_over(end))? {
            Some((row, name)) => self.add(line, row, name.into(), batch),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn json_record<'a>(&'a self, line: &'a str, batch: &mut Batch<'a>) -> Result<(), Flaw> {
        let (row, name) = json::parse(line)?;
        let is_task = !row.parallel_task.is_empty();
        if !is_task && batch.passes_over(row.end) {
            Ok(())
        } else {
            self.add(line, row, name, batch)
        }
    }

    #[inline(always)]
    fn add<'a>(
        &'a self,
        line: &'a str,
        row: Row<'a>,
        name: Cow<'a, str>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        let Some(elapsed) = Seconds::checked(row.wall) else { return Err(no_length(row.wall)) };
        let asked =
            Asked { category: row.category, parallel_env: row.parallel_env, slots: row.slots };
        let words = batch.known.words(asked);
        let parsed = match batch.known.get(words) {
            Some(known) => known,
            None => self.parse_request(asked, row.host, words, batch)?,
        };

        let wants_resources = batch.query.resources;
        let Entry { job, is_task, .. } = batch.begin_entry(parsed);
        *is_task = !row.parallel_task.is_empty();
        job.id = row.number.into();
        job.array_index =
            row.index.and_then(|index| index.try_into().ok()).filter(|index| *index > 0);
        if job.array_index.is_some() || !matches!(row.task, "0" | "-1" | "undefined") {
            job.task = row.task;
        }
        (job.user, job.partition, job.hosts) = (row.owner, row.queue, row.host.into());
        job.account = row.account;
        job.submit = Some(row.submit).filter(|submit| *submit > 0);
        (job.start, job.end, job.elapsed) = (row.start, row.end, elapsed);

        job.exit = Exit::of(row.exit_status, 0);
        job.state = ending(&row, job);
        read_usage(&row, job);
        doubt_if_unseen(job);
        if wants_resources && line.starts_with('{') {
            json::add_site_usage(line, job);
        }
        job.name = name;
        batch.end_entry(line, Text(row.parallel_task));
        Ok(())
    }

    #[inline(never)]
    fn parse_request(
        &self,
        Asked { category, parallel_env, slots }: Asked,
        host: &str,
        words: Words,
        batch: &mut Batch,
    ) -> Result<Parsed, Flaw> {
        let request = Request {
            dialect: Dialect::GridEngine,
            cores: slots,
            nodes: 1,
            parallel_env: if is_named(parallel_env.as_bytes()) { parallel_env } else { "" }.into(),
            ..Request::default()
        };
        let mut job = Job { hosts: host.into(), ..Job::holding(request.into()) };
        self.requests.read(category, &mut job, batch)?;
        if !self.requests.depends_on_the_host(&job.request) {
            batch.known.remember(words, &job);
        }
        Ok(job.into())
    }
}

#[cold]
fn no_length(wall: f64) -> Flaw {
    Flaw::value("ru_wallclock", &wall.to_string(), "a length of time")
}

/// `failed` says whether the scheduler was content, and `exit_status` whether the program was.
#[inline(always)]
fn ending(row: &Row, job: &Job) -> State {
    let at_limit = job.request.time_limit.is_some_and(|limit| job.elapsed >= limit);
    match row.failed {
        _ if row.start == 0 || row.end == 0 => State::NeverStarted,
        1..=11 | 26..=29 | 31..=36 | 38 => State::NeverStarted,
        18..=23 => State::NodeFailure,
        24 | 25 => State::Requeued,
        37 | 100 if at_limit => State::Timeout,
        44 | 45 => State::Timeout,
        // Killed at a limit, and it was not the time.
        37 | 46..=48 => State::OutOfMemory,
        100 => State::Cancelled,
        0 if row.exit_status == 0 => State::Completed,
        _ => State::Failed,
    }
}

#[inline(always)]
fn read_usage(row: &Row, job: &mut Job) {
    let size = |bytes: f64| Bytes::checked(bytes).and_then(Bytes::nonzero);
    let figures =
        [row.cpu, row.process_cpu, row.maxvmem, row.process_rss, row.maxrss.unwrap_or(0.0)];
    if figures.into_iter().any(|figure| Bytes::checked(figure).is_none())
        || batch::cpu_seconds(row.cpu).is_none()
    {
        job.doubt = Some(Doubt::Impossible);
        return;
    }
    let is_far_above_rusage = row.process_cpu > 0.0 && row.process_cpu < row.cpu / 2.0;
    if is_far_above_rusage && row.failed == 0 && is_all_reserved(row.cpu, row.wall, row.slots) {
        job.doubt = Some(Doubt::ReservedUsage);
        (job.cpu_seconds, job.memory_peak) = (Some(row.process_cpu), size(row.process_rss));
        return;
    }
    // Without maxrss, maxvmem is resident memory (Son of Grid Engine) or a bound above it.
    // Sampling can miss a peak that the largest single process shows.
    let sampled = row.maxrss.and_then(size).or(size(row.maxvmem));
    job.memory_peak = sampled.max(size(row.process_rss));
    job.address_space_peak = row.maxrss.and(size(row.maxvmem));
    let cpu = row.cpu.max(row.process_cpu);
    job.cpu_seconds = (cpu > 0.0 || job.memory_peak.is_some()).then_some(cpu);
}

/// With ACCT_RESERVED_USAGE, cpu is the time on every slot, or on one more, whatever ran. That time
/// is taken apart from ru_wallclock, and can differ from it by a second.
fn is_all_reserved(cpu: f64, wall: f64, slots: u32) -> bool {
    let is_full = |slots: u32| {
        let on_each = |seconds: f64| (cpu - seconds * f64::from(slots)).abs() < 0.001;
        [wall, wall + 1.0, wall - 1.0].into_iter().any(on_each)
    };
    is_full(slots) || is_full(slots + 1)
}

/// Walking bits takes half the instructions on all but the oldest x86-64, so this is compiled twice.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2"))]
fn read_lines<'a>(reader: &'a Reader<'a>, separators: &Separators<'a>, batch: &mut Batch<'a>) {
    batch.each_line(
        #[inline(always)]
        |line, batch| reader.record(line, separators, batch),
    );
}

impl Parser for Reader<'_> {
    fn parse<'a>(&'a self, text: &'a str, batch: &mut Batch<'a>) {
        read_lines(self, &Separators::of(text, b':'), batch);
    }

    fn in_order_of_ending(&self) -> bool {
        true
    }
}
