//! `sacct --json` and slurmrestd replies, from dbv0.0.37 to v0.0.45, one job at a time.

use std::cell::Cell;
use std::io::{BufReader, Read};

use anyhow::{Result, bail};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::json_record::Record;
use super::steps::Gathering;
use crate::input::open::text_stream;
use crate::model::State;
use crate::records::batch::{Batch, Entry, Flaw};
use crate::records::query::Query;
use crate::scheduler::collector::Collector;

/// The most text for one job with all its steps; a step takes about 10 KB.
const LARGEST_JOB: u64 = 64 << 20;

pub fn recognises(text: &str) -> bool {
    let Some(rest) = text.trim_start().strip_prefix('{') else { return false };
    ["\"jobs\"", "\"meta\"", "\"errors\"", "\"warnings\""]
        .iter()
        .any(|key| rest.trim_start().starts_with(key))
        && !text.contains("\"job_number\"")
}

/// Counts what the parser has consumed, and stops it when one value grows past all reason.
struct Metered<'m, R> {
    input: BufReader<R>,
    meter: &'m Meter,
}

#[derive(Default)]
struct Meter {
    lines: Cell<u64>,
    since_last_job: Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.input.read(buffer)?;
        let Meter { lines, since_last_job } = self.meter;
        for byte in &mut buffer[..length] {
            lines.set(lines.get() + u64::from(*byte == b'\n'));
        }
        since_last_job.set(since_last_job.get() + length as u64);
        match since_last_job.get() {
            0..=LARGEST_JOB => Ok(length),
            _ => Err(std::io::Error::other(format!(
                "one job is larger than {} MiB",
                LARGEST_JOB >> 20
            ))),
        }
    }
}

/// Walks the document: first its top-level object, then the list of jobs in it.
struct Walk<'w, 's> {
    query: &'w Query,
    collector: &'w mut Collector<'s>,
    meter: &'w Meter,
    first_line: u64,
    gathering: Gathering,
    resized: Vec<String>,
    /// An error that is not the document's fault.
    failure: Option<anyhow::Error>,
}

impl Walk<'_, '_> {
    fn take(&mut self, json: &str) -> Result<()> {
        let record = serde_json::from_str::<Record>(json);
        let raw_id = record.as_ref().map(Record::raw_id).unwrap_or_default();
        // The line end keeps a flaw from being taken for a half-written last line.
        let mut batch = Batch::new("\n", self.query);
        let allocation = record.as_ref().map_err(|error| Flaw::malformed(error.to_string()));
        match allocation.and_then(|record| Ok((record, record.allocation(self.query.resources)?))) {
            Ok((record, mut allocation)) => {
                let goes_on = self.resized.iter().any(|id| *id == allocation.job.id);
                let is_noted = allocation.job.state == State::Resized && self.resized.len() < 1000;
                if is_noted {
                    self.resized.push(allocation.job.id.to_string());
                }
                allocation.shares_step_numbers |= goes_on;
                if goes_on || is_noted {
                    allocation.start_at_resize();
                }
                allocation.add_steps(&record.steps(self.query.resources), self.gathering);
                let job = allocation.job;
                batch.saw_end(job.end);
                let identity = (job.cluster, job.submit);
                batch.push(json, Entry { raw_id: &raw_id, ..Entry::new(job, identity) });
            }
            Err(flaw) => batch.skip(json, flaw),
        }
        let lines = memchr::memchr_iter(b'\n', json.as_bytes()).count() as u64;
        self.collector.go_to_line(self.first_line + self.meter.lines.get() - lines);
        self.collector.take(&mut batch)
    }
}

impl<'de> Visitor<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the output of sacct --json")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match key.as_str() {
                "jobs" => map.next_value_seed(&mut *self)?,
                "errors" => {
                    let errors: Json = map.next_value()?;
                    if let Some(error) = errors.get(0).filter(|error| error["error_number"] != 0) {
                        return Err(de::Error::custom(format!("Slurm reported an error: {error}")));
                    }
                }
                _ => map.next_value::<IgnoredAny>().map(|_| ())?,
            }
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut jobs: S) -> Result<(), S::Error> {
        while let Some(json) = jobs.next_element::<Box<RawValue>>()? {
            self.meter.since_last_job.set(0);
            if let Err(error) = self.take(json.get()) {
                self.failure = Some(error);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Walk<'_, '_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

pub fn read(input: &mut dyn Read, collector: &mut Collector) -> Result<()> {
    let meter = Meter::default();
    let metered = Metered { input: BufReader::new(text_stream(input)), meter: &meter };
    let mut json = serde_json::Deserializer::from_reader(metered);

    let (query, first_line) = (collector.query(), collector.line());
    let gathering = Gathering::of(collector.cluster());
    let mut walk = Walk {
        query,
        collector,
        meter: &meter,
        first_line,
        gathering,
        resized: Vec::new(),
        failure: None,
    };
    // Several days' replies may have been appended to one file.
    loop {
        match (&mut walk).deserialize(&mut json) {
            Ok(()) if json.end().is_ok() => return Ok(()),
            Ok(()) => {}
            Err(_) if let Some(failure) = walk.failure => return Err(failure),
            Err(error) => {
                bail!("the JSON is cut off or damaged ({error}); save it again with `sacct --json`")
            }
        }
    }
}
