//! Records to jobs.

use super::category::Requests;
use super::row::{self, Row};
use crate::input::fields::Fields;
use crate::model::text::whole;
use crate::model::{Bytes, Dialect, Doubt, Exit, Job, Request, Seconds, State};
use crate::scheduler::batch::{self, Batch, Entry, Flaw, Parser};
use crate::scheduler::cluster::Cluster;
use crate::scheduler::hosts::doubt_if_unseen;
use crate::scheduler::known_requests::{Parsed, Text, Words};

pub fn recognises(line: &str) -> bool {
    match line.starts_with('{') {
        true => row::from_json(line).is_ok(),
        false => row::parse(line, &mut Fields::default(), false, |_| false).is_ok(),
    }
}

pub struct Reader<'s> {
    requests: Requests<'s>,
}

impl<'s> Reader<'s> {
    pub fn new(cluster: &'s Cluster) -> Self {
        Self { requests: Requests::new(cluster) }
    }

    fn record<'a>(
        &'a self,
        line: &'a str,
        fields: &mut Fields<'a>,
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
        match row::parse(line, fields, unterminated, |end| batch.passes_over(end))? {
            Some(row) => self.add(line, row, batch),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn json_record<'a>(&'a self, line: &'a str, batch: &mut Batch<'a>) -> Result<(), Flaw> {
        let row = row::from_json(line)?;
        let is_task = !matches!(row.parallel_task, "NONE" | "");
        if !is_task && batch.passes_over(row.end) { Ok(()) } else { self.add(line, row, batch) }
    }

    #[inline(always)]
    fn add<'a>(&'a self, line: &'a str, row: Row<'a>, batch: &mut Batch<'a>) -> Result<(), Flaw> {
        let elapsed = Seconds::checked(row.wall).ok_or_else(|| {
            Flaw::value("ru_wallclock", &row.wall.to_string(), "a length of time")
        })?;
        let named = |text: &'a str| Some(text).filter(|text| !matches!(*text, "NONE" | "sge" | ""));
        let parallel_env = named(row.parallel_env).unwrap_or("");
        let asked = (row.category, parallel_env, row.slots);
        let words = batch.known.words((Text(row.category), Text(parallel_env), row.slots));
        let parsed = match batch.known.get(words) {
            Some(known) => known,
            None => self.parse_request(asked, row.host, words, batch)?,
        };

        let (task, wants_resources) = (named(row.parallel_task), batch.query.resources);
        batch.add(
            line,
            parsed,
            Text(task.unwrap_or("")),
            #[inline(always)]
            |Entry { job, is_task, .. }| {
                *is_task = task.is_some();
                job.id = row.number.into();
                if !matches!(row.task, "0" | "-1" | "undefined") {
                    job.task = row.task;
                    job.array_index = whole(row.task)
                        .and_then(|index| index.try_into().ok())
                        .filter(|index| *index > 0);
                }
                (job.user, job.partition, job.hosts) = (row.owner, row.queue, row.host.into());
                job.account = named(row.project).or(named(row.account)).unwrap_or(row.group);
                job.submit = Some(row.submit).filter(|submit| *submit > 0);
                (job.start, job.end, job.elapsed) = (row.start, row.end, elapsed);

                job.exit = Exit::of(row.exit_status, 0);
                job.state = ending(&row, job);
                read_usage(&row, job);
                doubt_if_unseen(job);
                if wants_resources && line.starts_with('{') {
                    row::add_site_usage(line, job);
                }
                job.name = row.name;
            },
        );
        Ok(())
    }

    #[inline(never)]
    fn parse_request(
        &self,
        (category, parallel_env, slots): (&str, &str, u32),
        host: &str,
        words: Words,
        batch: &mut Batch,
    ) -> Result<Parsed, Flaw> {
        let request = Request {
            dialect: Dialect::GridEngine,
            cores: slots,
            nodes: 1,
            parallel_env: parallel_env.into(),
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
    // With ACCT_RESERVED_USAGE, cpu is the time on every slot, or on one more, whatever ran.
    // That time is taken apart from ru_wallclock, and can differ from it by a second.
    let full = |slots: u32| {
        let on_each = |seconds: f64| (row.cpu - seconds * f64::from(slots)).abs() < 0.001;
        [row.wall, row.wall + 1.0, row.wall - 1.0].into_iter().any(on_each)
    };
    let is_far_above_rusage = row.process_cpu > 0.0 && row.process_cpu < row.cpu / 2.0;
    if is_far_above_rusage && row.failed == 0 && (full(row.slots) || full(row.slots + 1)) {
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

impl Parser for Reader<'_> {
    fn parse<'a>(&'a self, _: &'a str, batch: &mut Batch<'a>) {
        let mut fields = Fields::default();
        batch.each_line(|line, batch| self.record(line, &mut fields, batch));
    }

    fn in_order_of_ending(&self) -> bool {
        true
    }
}
