//! Records to jobs.

use std::borrow::Cow;
use std::ops::Range;

use super::message::{Key, Message};
use super::{request, wrapped};
use crate::input::fields::{clock_seconds, cut};
use crate::model::text::{decimal, whole};
use crate::model::{Bytes, Dialect, Doubt, Exit, Job, Seconds, State, Timestamp};
use crate::records::account::Skip;
use crate::records::batch::{self, Batch, Entry, Flaw, Parser};
use crate::records::hosts::{Hosts, doubt_if_unseen};
use crate::records::query::Keep;
use crate::scheduler::cluster::Cluster;

/// The type, id and message of a record. `grep` may have put a file name before it.
#[inline]
fn parts(line: &str) -> Option<(&str, &str, &str)> {
    let (stamp, rest) = match line.as_bytes() {
        // As the server writes it: `12/07/2026 00:00:00;E;`.
        [_, _, b'/', ..]
            if matches!(line.as_bytes().get(16..22), Some([b':', _, _, b';', _, b';'])) =>
        {
            let (id, message) = cut(line.get(22..)?, b';')?;
            return Some((line.get(20..21)?, id, message));
        }
        _ => cut(line, b';')?,
    };
    let (kind, rest) = cut(rest, b';')?;
    let (id, message) = cut(rest, b';')?;
    let dated = stamp.len() >= 17
        && stamp.as_bytes()[stamp.len() - 3] == b':'
        && cut(stamp, b'/').is_some();
    (dated && kind.len() == 1).then_some((kind, id, message))
}

pub fn recognises(line: &str) -> bool {
    parts(line).is_some()
}

pub struct Reader<'s> {
    cluster: &'s Cluster,
    is_wrapped: bool,
    has_exclusive_nodes: bool,
}

impl<'s> Reader<'s> {
    /// `opening` is the start of the log, from its first record.
    pub fn new(cluster: &'s Cluster, opening: &str) -> Self {
        let has_exclusive_nodes = cluster.site.inventory.has_exclusive_nodes();
        Self { cluster, has_exclusive_nodes, is_wrapped: wrapped::is_wrapped(opening, recognises) }
    }

    /// `released` is the id of the last job that had given nodes back.
    fn record<'a>(
        &self,
        line: &'a str,
        released: &mut &'a str,
        message: &mut Message<'a>,
        batch: &mut Batch<'a>,
    ) -> Result<(), Flaw> {
        let (kind, id, text) =
            parts(line).ok_or_else(|| Flaw::malformed("it is not `date time;type;id;message`"))?;
        let abandoned =
            kind == "R" && batch.query.keep == Keep::EveryRecord && text.contains(" end=");
        if kind != "E" && !abandoned {
            *released = if kind == "e" { id } else { *released };
            return Ok(());
        }
        message.parse(text);
        let end = time(message, "end", Key::End)?;
        if batch.passes_over(end) {
            return Ok(());
        }
        let index = cut(id, b'[').and_then(|(_, rest)| cut(rest, b']')).map(|(index, _)| index);
        if index == Some("") {
            return Err(Flaw(Skip::ArrayParent, String::new()));
        }
        // Usage comes last, and its final figure is a whole clock time.
        let used_walltime = message.get(Key::UsedWalltime);
        if batch.is_unterminated(line) && used_walltime.len() < 8 && line.ends_with(used_walltime) {
            return Err(Flaw::malformed("it stops before resources_used.walltime"));
        }
        if !message.has(Key::User) {
            return Err(Flaw::malformed("it has no user="));
        }
        let start = if !message.has(Key::Start) { 0 } else { time(message, "start", Key::Start)? };
        let elapsed = match used_walltime {
            "" => Seconds::checked((end - start) as f64).unwrap_or_default(),
            text => clock_seconds(text)
                .and_then(Seconds::checked)
                .ok_or_else(|| Flaw::value("resources_used.walltime", text, "a length of time"))?,
        };
        let hosts = request::hosts(message.get(Key::ExecHost));
        let is_far_too_short = end - start > 2 * i64::from(elapsed.0) + 60;
        let lost_length =
            is_far_too_short.then(|| lost_length(message, &hosts, elapsed, start..end)).flatten();
        let elapsed = lost_length.unwrap_or(elapsed);
        let parsed = request::read(message, &hosts, &mut batch.known)?;

        let wants_resources = batch.query.resources;
        let Entry { job, .. } = batch.begin_entry(parsed);
        (job.id, job.name) = (id.into(), message.get(Key::Name).into());
        job.array_index = index.and_then(whole).and_then(|index| index.try_into().ok());
        (job.user, job.partition) = (message.get(Key::User), message.get(Key::Queue));
        job.account = message.account();
        let submit = message.whole(Key::Ctime).or_else(|| message.whole(Key::Qtime));
        job.submit = submit.map(|epoch| epoch as i64);
        (job.start, job.end, job.elapsed) = (start, end, elapsed);
        request::place(job, message, hosts, &self.cluster.site.inventory, self.has_exclusive_nodes);

        let at_limit = job.request.time_limit.is_some_and(|limit| elapsed >= limit);
        // A script that is killed has 256 added to the signal.
        job.exit = message.get(Key::ExitStatus).parse().ok().map(|status: i32| match status {
            257..=320 => Exit::Signal((status - 256) as u8),
            _ => Exit::Code(status),
        });
        job.state = match ending(message.get(Key::ExitStatus), job.request.dialect) {
            _ if start == 0 => State::NeverStarted,
            State::Cancelled if at_limit => State::Timeout,
            state => state,
        };
        job.doubt = lost_length.map(|_| Doubt::PartsMissing);
        job.doubt = job.doubt.or((*released == id).then_some(Doubt::Resized));
        read_usage(message, job);
        doubt_if_unseen(job);
        if wants_resources {
            message.add_resources(job);
        }
        batch.end_entry(line, ());
        Ok(())
    }
}

#[inline(always)]
fn time(message: &Message, name: &str, key: Key) -> Result<Timestamp, Flaw> {
    match message.whole(key) {
        Some(epoch) => Ok(epoch as i64),
        None if message.has(key) => Err(Flaw::value(name, message.get(key), "a time")),
        None => Err(Flaw(Skip::Malformed, ["it has no ", name, "="].concat())),
    }
}

/// The length of a run whose CPU time cannot fit in its walltime, which was lost or began again. The
/// rest of its usage may be lost as well.
#[cold]
fn lost_length(
    message: &Message,
    hosts: &Hosts,
    walltime: Seconds,
    ran: Range<Timestamp>,
) -> Option<Seconds> {
    // A job may run more threads than it has slots.
    let could_fit = 2.0 * walltime.as_f64() * hosts.slots.max(1) as f64 + Seconds::MINUTE.as_f64();
    let is_lost = clock_seconds(message.get(Key::UsedCput))? >= could_fit && ran.start > 0;
    Seconds::checked((ran.end - ran.start) as f64).filter(|_| is_lost)
}

/// Negative codes are the scheduler's own, and differ between the dialects.
fn ending(exit_status: &str, dialect: Dialect) -> State {
    let pro = dialect == Dialect::PbsPro;
    match exit_status.parse().unwrap_or(0) {
        0 => State::Completed,
        271 => State::Cancelled,
        1.. => State::Failed,
        -5 | -6 => State::Requeued,
        -11 | -12 | -15 | -18 if pro => State::Requeued,
        -19 if pro => State::Cancelled,
        -24 | -25 if pro => State::Failed,
        -26 | -27 => State::OutOfMemory,
        -28 | -29 | -11 | -12 => State::Timeout,
        -10 if !pro => State::OutOfMemory,
        // The node's daemon restarted, or a sister node was lost.
        -4 | -14 | -20 => State::NodeFailure,
        _ => State::NeverStarted,
    }
}

fn read_usage(message: &Message, job: &mut Job) {
    let size = |text| Bytes::parse(text, Bytes(1));
    let cpu = clock_seconds(message.get(Key::UsedCput)).and_then(batch::cpu_seconds);
    let peak = size(message.get(Key::UsedMem));
    if (cpu.is_none() && message.has(Key::UsedCput))
        || (peak.is_none() && message.has(Key::UsedMem))
    {
        job.doubt = Some(Doubt::Impossible);
    }
    job.memory_peak = peak.and_then(Bytes::nonzero);
    if job.request.memory_request.limits_address_space {
        job.address_space_peak = size(message.get(Key::UsedVmem)).and_then(Bytes::nonzero);
    }
    // Zero is a measurement only where the daemon demonstrably watched all of the job.
    job.cpu_seconds =
        cpu.filter(|cpu| *cpu > 0.0 || (job.memory_peak.is_some() && job.request.nodes <= 1));
    job.energy_joules =
        decimal(message.get(Key::UsedEnergy)).filter(|kwh| *kwh > 0.0).map(|kwh| kwh * 3.6e6);
}

impl Parser for Reader<'_> {
    /// An `e` record stays with the `E` after it.
    fn boundary(&self, bytes: &[u8]) -> Option<usize> {
        if self.is_wrapped {
            return wrapped::last_record(bytes, recognises);
        }
        let end = memchr::memrchr(b'\n', bytes)?;
        let last = memchr::memrchr(b'\n', &bytes[..end]).map_or(0, |newline| newline + 1);
        let tells_of_the_next = bytes[last..end].get(19..22) == Some(b";e;");
        Some(if tells_of_the_next { last } else { end + 1 })
    }

    fn mend<'t>(&self, text: Cow<'t, str>) -> Cow<'t, str> {
        if self.is_wrapped { wrapped::unwrap(&text, recognises).into() } else { text }
    }

    fn parse<'a>(&'a self, _: &'a str, batch: &mut Batch<'a>) {
        let mut message =
            Message::new(self.cluster.site.gpu_resource.as_deref(), batch.query.resources);
        let mut released = "";
        batch.each_line(|line, batch| self.record(line, &mut released, &mut message, batch));
    }

    /// A wrapped log is read whole, as its samples would not parse.
    fn in_order_of_ending(&self) -> bool {
        !self.is_wrapped
    }
}
