//! Records to jobs.

use crate::model::text::decimal;
use crate::model::{
    Bytes, Dialect, Gap, Job, MemoryRequest, Per, Request, Seconds, State, Timestamp,
};
use crate::records::batch::{self, Batch, Entry, Flaw, Parser};

const FIELDS: usize = 18;

pub fn recognises(line: &str) -> bool {
    let mut words = line.split_ascii_whitespace();
    words.clone().count() == FIELDS && words.all(|word| word.parse::<f64>().is_ok())
}

pub struct Reader {
    start: Option<Timestamp>,
}

impl Reader {
    pub fn new(header: &str) -> Self {
        let start = header.lines().find_map(|line| {
            let value = line.trim_start_matches([';', ' ']).strip_prefix("UnixStartTime:")?;
            value.trim().parse::<u32>().ok()
        });
        Self { start: start.map(i64::from) }
    }

    fn record<'a>(&self, line: &'a str, batch: &mut Batch<'a>) -> Result<(), Flaw> {
        let mut words = line.split_ascii_whitespace();
        let fields: [&str; FIELDS] = std::array::from_fn(|_| words.next().unwrap_or(""));
        if fields[FIELDS - 1].is_empty() {
            return Err(Flaw::malformed(format!("an SWF record has {FIELDS} numbers")));
        }
        // The format's own numbering, from 1.
        let name =
            |field: usize| Some(fields[field - 1]).filter(|text| *text != "-1").unwrap_or("");
        let number = |field: usize| match name(field) {
            "" => Ok(None),
            text => decimal(text).map(Some).ok_or_else(|| Flaw::value("a field", text, "a number")),
        };
        let seconds = |field: usize| match number(field)? {
            Some(seconds) => Seconds::checked(seconds)
                .map(Some)
                .ok_or_else(|| Flaw::value("a time", name(field), "a believable length")),
            None => Ok(None),
        };
        let status = name(11);
        // These are the pieces of a job that was swapped out; its summary line follows.
        if matches!(status, "2" | "3" | "4") {
            return Ok(());
        }
        let submit = self.start.unwrap_or(0) + number(2)?.unwrap_or(0.0).min(1e12) as i64;
        let start = submit + i64::from(seconds(3)?.unwrap_or_default().0);
        let elapsed = seconds(4)?;
        let end = start + i64::from(elapsed.unwrap_or_default().0);
        if batch.passes_over(end) {
            return Ok(());
        }
        let cores = match [name(5), name(8)].into_iter().find(|text| !text.is_empty()) {
            Some(text) => batch::count("the number of processors", text)?,
            None => 0,
        };
        let memory = |kib: Option<f64>| Bytes::checked(kib? * 1024.0 * f64::from(cores))?.nonzero();
        let state = match status {
            _ if elapsed.is_none() || cores == 0 => State::NeverStarted,
            "5" if end == start => State::NeverStarted,
            "5" => State::Cancelled,
            "0" => State::Failed,
            _ => State::Completed,
        };
        let job = Job {
            id: fields[0].into(),
            user: name(12),
            account: name(13),
            name: name(14).into(),
            // A trace numbers its programs, and has nothing else to tell them apart by.
            name_is_exact: true,
            partition: if name(15).is_empty() { name(16) } else { name(15) },
            state,
            submit: Some(submit),
            start,
            end,
            elapsed: elapsed.unwrap_or_default(),
            request: Request {
                dialect: Dialect::Trace,
                peak_is_resident: true,
                cores,
                memory: memory(number(10)?),
                memory_request: MemoryRequest { per: Some(Per::Core), ..Default::default() },
                time_limit: seconds(9).unwrap_or(None).filter(|limit| limit.0 > 0),
                ..Default::default()
            }
            .into(),
            cpu_seconds: number(6)?.and_then(|each| batch::cpu_seconds(each * f64::from(cores))),
            memory_peak: memory(number(7)?),
            ..Default::default()
        };
        batch.push(line, Entry::new(job, ()));
        Ok(())
    }
}

impl Parser for Reader {
    fn parse<'a>(&'a self, _: &'a str, batch: &mut Batch<'a>) {
        if self.start.is_none() {
            batch.note(Gap::NoStartTime);
        }
        batch.each_line(|line, batch| match line.trim_start().starts_with(';') {
            true => Ok(()),
            false => self.record(line, batch),
        });
    }
}
