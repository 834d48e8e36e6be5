//! `lsb.acct` of LSF 5 to 10, OpenLava and Lava: blank-separated tokens, strings in double quotes.
//!
//! Only `JOB_FINISH` records count. Their lists have no fixed length and each release adds to
//! their tail, so tokens are read in turn. A tail that does not fit is treated as unknown.

pub mod made_up;
pub mod nodes;
mod requirement;
mod tail;

use super::Source;
use super::batch::{self, Batch, Entry, Flaw, LONGEST_RECORD, Parser};
use crate::input::fields::{Fields, cut, is_blank, take_line, undouble, unquote};
use crate::model::text::{decimal, whole};
use crate::model::{Bytes, Doubt, Job, Scheduler, Seconds, Spread, State, Timestamp, hostlist};
use tail::Tail;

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

/// A record's tokens.
#[derive(Default)]
struct Tokens<'a>(Fields<'a>);

impl<'a> Tokens<'a> {
    #[inline(always)]
    fn raw(&self, at: usize) -> &'a str {
        self.0.get(at).trim_ascii_end()
    }

    #[inline(always)]
    fn is_text(&self, at: usize) -> bool {
        self.0.get(at).starts_with('"')
    }

    #[inline(always)]
    fn text(&self, at: usize) -> &'a str {
        unquote(self.raw(at))
    }

    /// `None` for -1, which means unknown, and for anything else that is no count.
    #[inline(always)]
    fn whole(&self, at: usize) -> Option<u64> {
        whole(self.raw(at))
    }

    #[inline(always)]
    fn needed(&self, name: &str, at: usize) -> Result<u64, Flaw> {
        self.whole(at).ok_or_else(|| match self.raw(at) {
            "" => Flaw::malformed(format!("it ends before {name}")),
            text => Flaw::value(name, text, "a whole number"),
        })
    }

    /// The length of the list whose count stands at `at`.
    #[inline(always)]
    fn list(&self, at: usize) -> Option<usize> {
        self.whole(at).map(|length| length as usize).filter(|length| *length < self.0.count())
    }
}

/// The hosts of a list with one entry a slot or `16*host`, all its slots, and those of the first.
fn slots<'a>(tokens: &Tokens<'a>, list: usize, job: &mut Job<'a>) -> (u64, u64) {
    let (mut total, mut on_first) = (0u64, 0u64);
    let (mut first, mut previous, mut others) = ("", "", Vec::new());
    for at in list + 1..=list + tokens.list(list).unwrap_or(0) {
        let entry = tokens.text(at);
        let counted =
            entry.starts_with(|c: char| c.is_ascii_digit()).then(|| cut(entry, b'*')).flatten();
        let (count, host) =
            counted.map_or((1, entry), |(count, host)| (whole(count).unwrap_or(1), host));
        first = if first.is_empty() { host } else { first };
        total = total.saturating_add(count);
        if host == first {
            on_first = on_first.saturating_add(count);
        } else if host != previous {
            others.push(host);
        }
        previous = host;
    }
    (job.hosts, job.request.nodes) = hostlist::join(first, others);
    (total, on_first)
}

pub struct Reader<'s> {
    source: &'s Source,
}

impl<'s> Reader<'s> {
    pub fn new(source: &'s Source) -> Self {
        Self { source }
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
        let index = mail_user + 5 + usize::from(t.is_text(mail_user + 5));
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
        let mut job = Job {
            id: t.raw(3).into(),
            task: Some(t.raw(index))
                .filter(|element| !matches!(*element, "0" | "-1"))
                .unwrap_or(""),
            user: t.text(11),
            account: t.text(mail_user + 1),
            partition: t.text(12),
            name: undouble(t.text(status + 2)),
            submit: Some(t.needed("submitTime", 7)? as Timestamp),
            start,
            end,
            elapsed: Seconds::checked(elapsed).unwrap_or_default(),
            energy_joules: tail.energy_kwh.map(|kwh| kwh * 3.6e6),
            ..Job::default()
        };
        job.state = match (t.whole(status), tail.exit_info) {
            _ if start == 0 || t.raw(index) == "-1" || status == exec_hosts + 1 => {
                State::NeverStarted
            }
            (Some(64), _) => State::Completed,
            (_, 1) => State::Preempted,
            (_, 5 | 6 | 12) => State::Timeout,
            (_, 10 | 11) => State::Requeued,
            (_, 8 | 9 | 14 | 15) => State::Cancelled,
            (_, 16 | 20) => State::OutOfMemory,
            (_, 18 | 19) => State::NodeFailure,
            _ => State::Failed,
        };

        let (listed, on_first) = slots(t, tail.allocated_slots.unwrap_or(exec_hosts), &mut job);
        let cores = listed.max(t.needed("numProcessors", 6)?);
        if cores > Job::MOST_CORES {
            return Err(Flaw::value("the number of slots", &cores.to_string(), "a count"));
        }
        job.request.scheduler = Scheduler::Lsf;
        job.request.cores = cores as u32;
        job.request.time_limit = tail.run_limit;
        if job.request.nodes > 1 && tail.hosts_measured < 2 {
            let even = job.request.cores.div_ceil(job.request.nodes);
            job.spread = Spread::Unproven { one_host: even.max(on_first as u32) };
        }
        let asked = if tail.effective_requirement.is_empty() {
            t.text(13)
        } else {
            tail.effective_requirement
        };
        requirement::read(asked, &self.source.settings, &mut job, batch);
        if t.whole(5).is_some_and(|options| options & EXCLUSIVE != 0)
            && let Some(nodes) = self
                .source
                .site
                .inventory
                .place(&job)
                .filter(|nodes| nodes.cpus > job.request.cores)
        {
            (job.cores_asked, job.request.cores) = (Some(job.request.cores), nodes.cpus);
        }
        read_usage(t, usage, index + 1, &mut job);
        if batch.query.resources {
            tail.add_gpu_usage(t, &mut job);
        }
        let submit = job.submit;
        batch.push(record, Entry::new(job, submit));
        Ok(())
    }
}

fn read_usage(t: &Tokens, usage: usize, max_rmem: usize, job: &mut Job) {
    let kib = |at| decimal(t.raw(at)).map(|kib| Bytes::checked(kib * 1024.0));
    let cpu = decimal(t.raw(usage))
        .map(|user| batch::cpu_seconds(user + decimal(t.raw(usage + 1)).unwrap_or(0.0)));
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
