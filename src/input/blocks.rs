//! Cuts input into blocks that end between records, and hands them to several threads.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;

use super::open::fill;
use super::threads::{Stages, Turn, each_on_a_thread, lock};

/// The longest record. Real ones reach about 140 KB, when a whole job script is stored.
pub const LONGEST_RECORD: usize = 4 << 20;
/// Large enough that a thread adds several jobs to a group before another core needs it. Unit
/// tests cut more often.
pub const BLOCK: usize = if cfg!(test) { 64 << 10 } else { 512 << 10 };
/// Records that belong together are kept so up to this size.
const LARGEST_BLOCK: usize = 2 * LONGEST_RECORD;
/// How much of a block's end is looked at first, to find where to cut.
const TAIL: usize = 4 << 10;

pub enum Input<'a> {
    Stream(Box<dyn Read + Send + 'a>),
    /// Part of a plain file, which the threads can read at the same time.
    File(File, Range<u64>),
}

/// Where the last group of whole records ends, in bytes that may begin inside a record.
pub type Boundary<'a> = &'a (dyn Fn(&[u8]) -> Option<usize> + Sync);

/// Where the next block is.
enum Cut {
    /// At the front of the buffer, with this length.
    Read(usize),
    Unread(Range<u64>),
}

struct Cutter<'a> {
    boundary: Boundary<'a>,
    /// What was read past the end of the last block.
    carried: Vec<u8>,
    blocks: u64,
    ended: bool,
}

impl Cutter<'_> {
    fn cut_file(
        &mut self,
        mut file: &File,
        left: &mut Range<u64>,
        buffer: &mut Vec<u8>,
    ) -> io::Result<Cut> {
        let (start, reach) = (left.start, left.start + BLOCK as u64);
        if reach >= left.end {
            self.ended = true;
            return Ok(Cut::Unread(left.clone()));
        }

        let (mut tail, tail_start) = ([0; TAIL], reach - TAIL as u64);
        file.read_exact_at(&mut tail, tail_start)?;
        if let Some(end) = (self.boundary)(&tail) {
            left.start = tail_start + end as u64;
            return Ok(Cut::Unread(start..left.start));
        }

        file.seek(SeekFrom::Start(start))?;
        let mut rest = file.take(left.end - start);
        let cut = self.cut_stream(&mut rest, buffer)?;
        left.start = left.end - rest.limit() - self.carried.len() as u64;
        self.carried.clear();
        Ok(cut)
    }

    fn cut_stream(&mut self, input: &mut impl Read, buffer: &mut Vec<u8>) -> io::Result<Cut> {
        let mut filled = self.carried.len();
        let mut wanted = filled + BLOCK;
        buffer.resize(buffer.len().max(wanted), 0);
        buffer[..filled].copy_from_slice(&self.carried);
        self.carried.clear();

        loop {
            filled += fill(input, &mut buffer[filled..wanted])?;
            if filled < wanted {
                self.ended = true;
                return Ok(Cut::Read(filled));
            }

            let read = &buffer[..filled];
            let mut end = (self.boundary)(read).filter(|end| *end > 0);
            if end.is_none() && filled >= LARGEST_BLOCK {
                end = memchr::memrchr(b'\n', read).map(|newline| newline + 1);
                if end.is_none() {
                    // The parser will see enough of this line to skip it as too long.
                    self.discard_line(input)?;
                    buffer[filled - 1] = b'\n';
                    return Ok(Cut::Read(filled));
                }
            }
            if let Some(end) = end {
                self.carried.extend_from_slice(&read[end..]);
                return Ok(Cut::Read(end));
            }

            wanted = (wanted * 2).min(LARGEST_BLOCK + BLOCK);
            buffer.resize(buffer.len().max(wanted), 0);
        }
    }

    fn discard_line(&mut self, input: &mut impl Read) -> io::Result<()> {
        let mut scrap = vec![0; BLOCK];
        loop {
            let length = fill(input, &mut scrap)?;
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

/// What is left of the input.
enum Left<'a> {
    Stream(Box<dyn Read + Send + 'a>),
    File(&'a File, Range<u64>),
}

struct Blocks<'a> {
    shared: Mutex<(Cutter<'a>, Left<'a>)>,
    file: Option<&'a File>,
    stages: Stages,
}

impl Blocks<'_> {
    /// Only finding where a block ends holds other threads up.
    fn next<'b>(&self, buffer: &'b mut Vec<u8>) -> Option<(io::Result<&'b [u8]>, Turn<'_>)> {
        let mut shared = lock(&self.shared);
        let (cutter, left) = &mut *shared;
        if cutter.ended {
            return None;
        }
        let cut = match left {
            Left::Stream(stream) => cutter.cut_stream(stream, buffer),
            Left::File(file, range) => cutter.cut_file(file, range, buffer),
        };
        cutter.ended |= cut.is_err();
        let turn = self.stages.turn(cutter.blocks);
        cutter.blocks += 1;
        drop(shared);

        Some((cut.and_then(|cut| self.bytes(cut, buffer)), turn))
    }

    fn bytes<'b>(&self, cut: Cut, buffer: &'b mut Vec<u8>) -> io::Result<&'b [u8]> {
        match (cut, self.file) {
            (Cut::Read(length), _) => Ok(&buffer[..length]),
            (Cut::Unread(range), Some(file)) => {
                let length = range.end.saturating_sub(range.start) as usize;
                buffer.resize(buffer.len().max(length), 0);
                file.read_exact_at(&mut buffer[..length], range.start)?;
                Ok(&buffer[..length])
            }
            (Cut::Unread(_), None) => Ok(&[]),
        }
    }
}

/// Gives each block to one of the workers, with its turn in a row of `stages` stages. The first
/// error, or a panic, ends the read. A thread's `Scratch` lasts from block to block, and never
/// leaves it.
pub fn each_block<W: Send, Scratch: Default>(
    input: Input,
    boundary: Boundary,
    stages: usize,
    workers: &mut [W],
    work: impl Fn(&mut W, &mut Scratch, io::Result<&[u8]>, Turn) -> Result<()> + Sync,
) -> Result<()> {
    let opened;
    let (left, file) = match input {
        Input::Stream(stream) => (Left::Stream(stream), None),
        Input::File(file, range) => {
            opened = file;
            (Left::File(&opened, range), Some(&opened))
        }
    };
    // A folder may hold thousands of small files, which need no threads.
    let is_small = matches!(&left, Left::File(_, range) if range.end <= range.start + BLOCK as u64);
    let wanted = if is_small { workers.len().min(1) } else { workers.len() };

    let cutter = Cutter { boundary, carried: Vec::new(), blocks: 0, ended: false };
    let blocks = Blocks { shared: Mutex::new((cutter, left)), file, stages: Stages::new(stages) };
    let stopped = AtomicBool::new(false);
    each_on_a_thread(&mut workers[..wanted], |worker| {
        let _stops_the_others = Stop(&stopped);
        let (mut buffer, mut scratch) = Default::default();
        while !stopped.load(Ordering::Relaxed)
            && let Some((bytes, turn)) = blocks.next(&mut buffer)
        {
            work(worker, &mut scratch, bytes, turn)?;
        }
        Ok(())
    })
}

/// However a thread ends, there is no block left that the others should take.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::input::threads::Panicked;

    fn after_last_newline(bytes: &[u8]) -> Option<usize> {
        memchr::memrchr(b'\n', bytes).map(|newline| newline + 1)
    }

    /// Dozens of blocks, with some lines too long for a look at a block's tail to find a cut.
    fn lines() -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(1);
        let line = |number: usize| {
            let length = if random.u16(..500) == 0 { random.usize(..200_000) } else { 80 };
            format!("{number}{}\n", "x".repeat(length))
        };
        (0..20_000).map(line).collect::<String>().into_bytes()
    }

    #[test]
    fn blocks_are_whole_lines_and_pass_a_stage_in_order() {
        let bytes = lines();
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&bytes).unwrap();

        for input in [Input::Stream(Box::new(&bytes[..])), Input::File(file, 0..bytes.len() as u64)]
        {
            let joined = Mutex::new(Vec::new());
            each_block(input, &after_last_newline, 2, &mut [(); 4], |(), (), block, mut turn| {
                let block = block?;
                assert!(block.is_empty() || block.ends_with(b"\n"));
                turn.next(|| lock(&joined).extend_from_slice(block));
                Ok(())
            })
            .unwrap();
            assert!(*lock(&joined) == bytes);
        }
    }

    #[test]
    fn a_panic_before_in_or_between_stages_is_an_error_and_leaves_no_thread_waiting() {
        let bytes = lines();
        for place in 0..3 {
            let seen = Mutex::new(0);
            let input = Input::Stream(Box::new(&bytes[..]));
            let read =
                each_block(input, &after_last_newline, 2, &mut [(); 4], |(), (), _, mut turn| {
                    let number = {
                        let mut seen = lock(&seen);
                        *seen += 1;
                        *seen
                    };
                    let pass = |here| assert!(number != 5 || here != place, "a fault on purpose");
                    pass(0);
                    turn.next(|| pass(1));
                    pass(2);
                    turn.next(|| Ok(()))
                });
            assert!(read.unwrap_err().is::<Panicked>());
        }
    }
}
