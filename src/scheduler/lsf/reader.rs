//! Records to jobs.

use super::requirement;
use super::tail::Tail;
use super::tokens::Tokens;
use crate::input::blocks::LONGEST_RECORD;
use crate::input::fields::{cut, is_blank, take_line, undouble};
use crate::model::text::whole;
use crate::model::{
    Bytes, Dialect, Doubt, Exit, Job, Request, Seconds, State, TaskStyle, Timestamp,
};
use crate::records::batch::{self, Batch, Entry, Flaw, Parser};
use crate::records::hosts::{Hosts, doubt_if_unseen, hold_whole_hosts};
use crate::records::known_requests::{Parsed, Words};
use crate::scheduler::cluster::Cluster;

const START: &str = "\"JOB_FINISH\" \"";
/// The position of the count of asked hosts: the first token whose place is not fixed follows it.
const FIRST_LIST: usize = 22;
const EXCLUSIVE: u64 = 0x40;

/// Whether a line opens a record of any type. Inside a string, its quotes would be doubled.
pub fn recognises(line: &str) -> bool {
    line.starts_with(START)
        || line.strip_prefix('"').and_then(|rest| rest.split_once("\" \"")).is_some_and(
            |(kind, _)| {
                kind.contains('_')
                    && kind.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
            },
        )
}

/// From a list with one entry a slot, or `16*host`.
fn hosts<'a>(tokens: &Tokens<'a>, list: usize) -> Hosts<'a> {
    let entries = (list + 1..list + 1 + tokens.list(list).unwrap_or(0)).map(|at| tokens.text(at));
    Hosts::of(entries.map(|entry| {
        let counted = entry.starts_with(|c: char| c.is_ascii_digit()).then(|| cut(entry, b'*'));
        counted.flatten().map_or((entry, 1), |(count, host)| (host, whole(count).unwrap_or(1)))
    }))
}

pub struct Reader<'s> {
    cluster: &'s Cluster,
}

impl<'s> Reader<'s> {
    pub fn new(cluster: &'s Cluster) -> Self {
        Self { cluster }
    }

    fn record<'a>(
        &self,
        record: &'a str,
        t: &Tokens<'a>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        let end = t.needed("eventTime", 2)? as Timestamp;
        if batch.passes_over(end) {
            return Ok(());
        }
        let cut_short =
            || Flaw::malformed("it ends early, or a list's length does not fit the record");
        let exec_hosts = FIRST_LIST + 1 + t.list(FIRST_LIST).ok_or_else(cut_short)?;
        let status = exec_hosts + 1 + t.list(exec_hosts).ok_or_else(cut_short)?;
        let usage = status + 4;
        let mail_user = usage + 19;
        // OpenLava and Lava have no timeEvent before idx.
        let is_lava = !t.is_text(mail_user + 5);
        let index = mail_user + 5 + usize::from(!is_lava);
        if !(t.is_text(status + 2) && t.is_text(mail_user) && t.is_text(index + 4)) {
            return Err(cut_short());
        }
        let start = t.needed("startTime", 10)? as Timestamp;
        let tail = Tail::read(t, index + 6, end - start);
        if batch.is_unterminated(record)
            && tail.run_time.is_none()
            && t.text(1).starts_with(['9', '1'])
            && t.text(1).len() > 3
        {
            return Err(cut_short());
        }
        t.needed("jobId", 3)?;
        let elapsed = tail.run_time.map_or((end - start) as f64, |seconds| seconds as f64);
        let hosts = hosts(t, tail.allocated_slots.unwrap_or(exec_hosts));
        let least_tasks = t.needed("numProcessors", 6)?;
        let cores = hosts.slots.max(least_tasks);
        if cores > Job::MOST_CORES {
            return Err(Flaw::value("the number of slots", &cores.to_string(), "a count"));
        }
        let asked = if tail.effective_requirement.is_empty() {
            t.text(13)
        } else {
            tail.effective_requirement
        };
        // The allocated slots may count cores, where the list of hosts counts tasks.
        let tasks = match tail.allocated_slots {
            Some(_) if cores > least_tasks => {
                self::hosts(t, exec_hosts).slots.clamp(least_tasks, cores)
            }
            _ => cores,
        };
        let amounts = (cores as u32, tasks as u32, hosts.count, tail.run_limit, is_lava);
        let words = batch.known.words((asked, amounts));
        let parsed = match batch.known.get(words) {
            Some(known) => known,
            None => self.parse_request(asked, amounts, words, batch),
        };

        let submit = t.needed("submitTime", 7)? as Timestamp;
        let never_started = start == 0 || t.raw(index) == "-1" || status == exec_hosts + 1;
        let wants_resources = batch.query.resources;
        let Entry { job, .. } = batch.begin_entry(parsed);
        (job.id, job.task_style) = (t.raw(3).into(), TaskStyle::Brackets);
        if !matches!(t.raw(index), "0" | "-1") {
            job.task = t.raw(index);
            job.array_index =
                t.whole(index).and_then(|index| index.try_into().ok()).filter(|index| *index > 0);
        }
        (job.user, job.account, job.partition) = (t.text(11), t.text(mail_user + 1), t.text(12));
        job.name = undouble(t.text(status + 2));
        (job.submit, job.start, job.end) = (Some(submit), start, end);
        job.elapsed = Seconds::checked(elapsed).unwrap_or_default();
        job.energy_joules = tail.energy_kwh.map(|kwh| kwh * 3.6e6);
        // As wait(2) gives it.
        job.exit = t.whole(mail_user + 2).and_then(|status| Exit::of(status >> 8, status & 0x7f));
        job.state = if never_started {
            State::NeverStarted
        } else {
            ending(t.whole(status), tail.exit_info)
        };

        if hosts.count > 1 && tail.hosts_measured < 2 {
            job.spread = hosts.unproven_spread(&job.request);
        }
        job.hosts = hosts.list;
        if t.whole(5).is_some_and(|options| options & EXCLUSIVE != 0) {
            hold_whole_hosts(job, &self.cluster.site.inventory);
        }
        read_usage(t, usage, index + 1, job);
        doubt_if_unseen(job);
        if wants_resources {
            tail.add_gpu_usage(t, job);
        }
        batch.end_entry(record, submit);
        Ok(())
    }

    #[inline(never)]
    fn parse_request(
        &self,
        asked: &str,
        (cores, tasks, nodes, time_limit, is_lava): (u32, u32, u32, Option<Seconds>, bool),
        words: Words,
        batch: &mut Batch,
    ) -> Parsed {
        let threads = requirement::cores_of_a_task(asked).filter(|threads| *threads > 1);
        let with_threads =
            threads.map(|each| each.saturating_mul(tasks).min(Job::MOST_CORES as u32));
        let cores = cores.max(with_threads.unwrap_or(0));
        // Only processes can be on several hosts, or have threads.
        let ranks =
            threads.map_or((nodes > 1).then_some(cores), |_| Some(tasks).filter(|n| *n > 1));
        let request = Request {
            dialect: Dialect::Lsf,
            cores,
            nodes,
            ranks,
            time_limit,
            ..Request::default()
        };
        let mut job = Job::holding(request.into());
        requirement::read(asked, tasks, &self.cluster.settings, &mut job, batch);
        if is_lava {
            job.request.typed.push_str(requirement::ON_LAVA);
        }
        batch.known.remember(words, &job);
        job.into()
    }
}

fn ending(status: Option<u64>, exit_info: u64) -> State {
    match (status, exit_info) {
        (Some(64), _) => State::Completed,
        (_, 1) => State::Preempted,
        (_, 5 | 6 | 12) => State::Timeout,
        (_, 10 | 11) => State::Requeued,
        (_, 8 | 9 | 14 | 15) => State::Cancelled,
        (_, 16 | 20) => State::OutOfMemory,
        (_, 18 | 19) => State::NodeFailure,
        _ => State::Failed,
    }
}

fn read_usage(t: &Tokens, usage: usize, max_rmem: usize, job: &mut Job) {
    let kib = |at| t.decimal(at).map(|kib| Bytes::checked(kib * 1024.0));
    let cpu =
        t.decimal(usage).map(|user| batch::cpu_seconds(user + t.decimal(usage + 1).unwrap_or(0.0)));
    // maxRMem is sampled, and can be below the largest single process.
    let peaks = [kib(max_rmem), kib(usage + 2)];
    if cpu == Some(None) || peaks.contains(&Some(None)) {
        job.doubt = Some(Doubt::Impossible);
        return;
    }
    job.memory_peak = peaks.into_iter().flatten().flatten().max().and_then(Bytes::nonzero);
    job.cpu_seconds = cpu.flatten().filter(|cpu| *cpu > 0.0 || job.memory_peak.is_some());
}

impl Parser for Reader<'_> {
    /// Before the last record, since a string in it may go on past a newline.
    fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        memchr::memmem::rfind(bytes, b"\n\"JOB_FINISH\" \"").map(|newline| newline + 1)
    }

    fn parse<'a>(&'a self, text: &'a str, batch: &mut Batch<'a>) {
        let (mut rest, mut tokens) = (text, Tokens::default());
        while !rest.is_empty() {
            let mut record = take_line(&mut rest);
            let mut closed = record.len() > LONGEST_RECORD || tokens.0.split_words(record);
            if !closed && recognises(record) {
                // OpenLava leaves newlines in strings. A cut-off record ends where the next begins.
                let mut quotes = 1;
                while quotes % 2 == 1
                    && !rest.is_empty()
                    && !recognises(rest.lines().next().unwrap_or(""))
                {
                    let line = take_line(&mut rest);
                    quotes += line.matches('"').count();
                    record = &text[batch.offset(record)..batch.offset(line) + line.len()];
                }
                closed = record.len() > LONGEST_RECORD || tokens.0.split_words(record);
            }
            let outcome = if record.len() > LONGEST_RECORD {
                Err(batch::too_long())
            } else if record.starts_with(START) && closed {
                self.record(record, &tokens, batch)
            } else if record.starts_with(START) {
                Err(Flaw::malformed("it ends inside a string"))
            } else if recognises(record) || is_blank(record) || record.starts_with('#') {
                Ok(())
            } else {
                Err(Flaw::malformed("it does not start with a record type such as \"JOB_FINISH\""))
            };
            if let Err(flaw) = outcome {
                batch.skip(record, flaw);
            }
        }
    }

    fn in_order_of_ending(&self) -> bool {
        true
    }
}
