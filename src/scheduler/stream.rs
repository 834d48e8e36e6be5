//! Reads one file, or one command's output, in whichever format it turns out to have.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;

use super::collector::Collector;
use super::detect::{Detected, detect};
use super::interface::{Reader, Scheduler};
use crate::input;
use crate::input::blocks::Input;
use crate::input::open;
use crate::records::skim;

/// Where a stream comes from, if that is a file.
#[derive(Clone, Copy)]
pub struct Origin<'a> {
    pub path: &'a Path,
    /// Known if it can be read from any point.
    pub size: Option<u64>,
}

/// Returns whether there was anything in it.
pub fn read(
    mut stream: Box<dyn Read + Send + '_>,
    origin: Option<Origin>,
    schedulers: &[&dyn Scheduler],
    collector: &mut Collector,
) -> Result<bool> {
    let head = open::head(&mut stream)?;
    if !head.contains(&b'\n') && head.contains(&b'\r') {
        let whole = open::WithLineFeeds(std::io::Cursor::new(head).chain(stream));
        return read(Box::new(whole), None, schedulers, collector);
    }
    match detect(&input::text(&head), collector.cluster(), schedulers)? {
        Some(detected) => read_detected(detected, &head, stream, origin, collector).map(|()| true),
        None => Ok(false),
    }
}

/// `head` is what has been taken from the stream.
fn read_detected(
    Detected { reader, leading_lines }: Detected,
    head: &[u8],
    stream: Box<dyn Read + Send + '_>,
    origin: Option<Origin>,
    collector: &mut Collector,
) -> Result<()> {
    let (cluster, query) = (collector.cluster(), collector.query());
    let start = start_of_line(head, leading_lines);
    collector.go_to_line(1 + leading_lines as u64);
    let mut rest = head[start..].chain(stream);
    let parser = match reader {
        Reader::Document(read) => return read(&mut rest, collector),
        Reader::Records { parser, .. } => parser,
    };

    let may_skim = !cluster.settings.read_all;
    let Some(Origin { path, size }) = origin else {
        return collector.read_blocks(Input::Stream(Box::new(rest)), &*parser);
    };
    if may_skim && skim::last_written_before(path, &head[start..], &*parser, query) {
        return Ok(());
    }
    // The files of /proc say that they are empty.
    let Some(size) = size.filter(|size| *size >= head.len() as u64) else {
        return collector.read_blocks(Input::Stream(Box::new(rest)), &*parser);
    };

    let mut file = File::open(path)?;
    let mut range = start as u64..size;
    if may_skim && let Some(part) = skim::part_for(&mut file, size, &*parser, query)? {
        if part.range.start > range.start {
            collector.skipped_to(path, part.range.start, part.complete_from);
        }
        range = part.range.start.max(range.start)..part.range.end;
    }
    collector.read_blocks(Input::File(file, range), &*parser)
}

/// The offset of the line that has so many before it.
fn start_of_line(bytes: &[u8], lines_before: usize) -> usize {
    let Some(last) = lines_before.checked_sub(1) else { return 0 };
    memchr::memchr_iter(b'\n', bytes).nth(last).map_or(bytes.len(), |newline| newline + 1)
}
