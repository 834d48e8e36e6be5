//! Cuts a stream into blocks, parses them on several threads, and hands them on in order.

use std::borrow::Cow;
use std::io::Read;
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::{Result, anyhow};

use super::Query;
use super::batch::{Batch, LONGEST_RECORD, Parser};
use super::collector::Collector;
use crate::input::open::{describe, fill};

/// Small enough that a block and its jobs stay in a core's own cache.
const BLOCK: usize = 128 << 10;
/// A job's steps are kept together up to this size.
const LARGEST_BLOCK: usize = 2 * LONGEST_RECORD;
/// One thread takes the jobs in, so more parsers than this only wait.
const MOST_THREADS: usize = 16;

struct Cutter<'p, R> {
    input: R,
    parser: &'p dyn Parser,
    /// What was read past the end of the last block.
    carried: Vec<u8>,
    cut: u64,
    ended: bool,
}

impl<R: Read> Cutter<'_, R> {
    /// Fills the front of `buffer` with the next block and returns its length.
    fn next(&mut self, buffer: &mut Vec<u8>) -> std::io::Result<usize> {
        let mut filled = self.carried.len();
        let mut wanted = filled + BLOCK;
        buffer.resize(buffer.len().max(wanted), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        self.carried.clear();
        loop {
            filled += fill(&mut self.input, &mut buffer[filled..wanted])?;
            if filled < wanted {
                self.ended = true;
                return Ok(filled);
            }
            let read = &buffer[..filled];
            let mut end = self.parser.boundary(read).filter(|end| *end > 0);
            if end.is_none() && filled >= LARGEST_BLOCK {
                end = memchr::memrchr(b'\n', read).map(|newline| newline + 1);
                if end.is_none() {
                    // The parser will see enough of this line to skip it as too long.
                    self.discard_line()?;
                    buffer[filled - 1] = b'\n';
                    return Ok(filled);
                }
            }
            if let Some(end) = end {
                self.carried.extend_from_slice(&read[end..]);
                return Ok(end);
            }
            wanted = (wanted * 2).min(LARGEST_BLOCK + BLOCK);
            buffer.resize(buffer.len().max(wanted), 0);
        }
    }

    fn discard_line(&mut self) -> std::io::Result<()> {
        let mut scrap = vec![0; BLOCK];
        loop {
            let length = fill(&mut self.input, &mut scrap)?;
            if let Some(newline) = memchr::memchr(b'\n', &scrap[..length]) {
                self.carried.extend_from_slice(&scrap[newline + 1..length]);
                return Ok(());
            }
            if length == 0 {
                return Ok(());
            }
        }
    }
}

/// Whose turn it is to hand its block to the collector.
struct Turn<'c, 's> {
    next: u64,
    collector: &'c mut Collector<'s>,
    outcome: Result<()>,
}

struct Pipeline<'p, 'c, 's, R> {
    cutter: Mutex<Cutter<'p, R>>,
    turn: Mutex<Turn<'c, 's>>,
    turn_passed: Condvar,
    parser: &'p dyn Parser,
    query: &'p Query,
}

impl<R: Read> Pipeline<'_, '_, '_, R> {
    /// Reads, parses and hands on one block. Returns whether there may be more.
    fn step(&self, buffer: &mut Vec<u8>) -> bool {
        let mut cutter = self.cutter.lock().unwrap_or_else(PoisonError::into_inner);
        if cutter.ended {
            return false;
        }
        let number = cutter.cut;
        let length = cutter.next(buffer);
        cutter.cut += 1;
        cutter.ended |= length.is_err();
        let more = !cutter.ended;
        drop(cutter);

        let bytes = &buffer[..*length.as_ref().unwrap_or(&0)];
        let text = simdutf8::basic::from_utf8(bytes)
            .map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
        let mut batch = Batch::new(&text, self.query);
        self.parser.parse(&text, &mut batch);
        let lines = memchr::memchr_iter(b'\n', bytes).count() as u64;

        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.turn_passed.wait_while(turn, |turn| turn.next != number);
        let mut turn = waited.unwrap_or_else(PoisonError::into_inner);
        if turn.outcome.is_ok() {
            turn.outcome = match length {
                Ok(_) => turn.collector.take(&mut batch, &text, lines),
                Err(error) => {
                    Err(anyhow!("after line {}: {}", turn.collector.line - 1, describe(&error)))
                }
            };
        }
        turn.next += 1;
        let healthy = turn.outcome.is_ok();
        drop(turn);
        self.turn_passed.notify_all();
        more && healthy
    }
}

pub fn read(
    input: impl Read + Send,
    parser: &dyn Parser,
    query: &Query,
    collector: &mut Collector,
) -> Result<()> {
    let pipeline = Pipeline {
        cutter: Mutex::new(Cutter { input, parser, carried: Vec::new(), cut: 0, ended: false }),
        turn: Mutex::new(Turn { next: 0, collector, outcome: Ok(()) }),
        turn_passed: Condvar::new(),
        parser,
        query,
    };
    let mut buffer = Vec::new();
    // A folder may hold thousands of files of one block, which need no threads.
    if pipeline.step(&mut buffer) {
        std::thread::scope(|scope| {
            for _ in 1..query.threads.min(MOST_THREADS) {
                let work = || {
                    let mut buffer = Vec::new();
                    while pipeline.step(&mut buffer) {}
                };
                // A login node may limit a user's threads; the others then do the work.
                let _ = std::thread::Builder::new().spawn_scoped(scope, work);
            }
            while pipeline.step(&mut buffer) {}
        });
    }
    pipeline.turn.into_inner().unwrap_or_else(PoisonError::into_inner).outcome
}
