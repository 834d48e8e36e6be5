//! Tells a file's format from its content.

use anyhow::{Result, bail};

use super::cluster::Cluster;
use super::interface::{Opening, Reader, Scheduler};
use super::site::Site;
use crate::input::fields::{is_blank, take_line};
use crate::model::text;

/// How many lines of prompt, title or damage may stand before the first sign of a format.
const MOST_LEADING_LINES: usize = 200;
/// A file with this much in it, and no record, is not merely empty.
const LARGEST_EMPTY_FILE: usize = 64 << 10;

pub struct Detected<'c> {
    pub reader: Reader<'c>,
    /// How many lines stand before its records.
    pub leading_lines: usize,
}

/// `None` for a file with nothing in it.
pub fn detect<'c>(
    head: &str,
    cluster: &'c Cluster,
    schedulers: &[&dyn Scheduler],
) -> Result<Option<Detected<'c>>> {
    let allowed = || schedulers.iter().filter(|one| cluster.settings.allows(one.format()));
    let mut rest = head;
    let mut first_content = None;
    // A damaged record above the first good one is counted; a prompt or title is not.
    let mut first_damaged = None;
    let mut content_lines = 0;

    for number in 0.. {
        if rest.is_empty() || content_lines == MOST_LEADING_LINES {
            break;
        }
        let (before, from_here) = head.split_at(head.len() - rest.len());
        let line = take_line(&mut rest);
        if is_blank(line) {
            continue;
        }

        let opening = Opening { before, line, rest: from_here };
        for scheduler in allowed() {
            let Some(reader) = scheduler.recognise(&opening, cluster)? else { continue };
            let leading_lines = match reader {
                Reader::Records { header_lines: 0, .. } => first_damaged.unwrap_or(number),
                Reader::Records { header_lines, .. } => number + header_lines,
                Reader::Document(_) => number,
            };
            return Ok(Some(Detected { reader, leading_lines }));
        }

        if !line.starts_with(['#', ';']) {
            first_content.get_or_insert(line);
            content_lines += 1;
            if line.bytes().filter(|byte| b":;|\"".contains(byte)).count() > 5 {
                first_damaged.get_or_insert(number);
            }
        }
    }

    match first_content {
        None if rest.is_empty() && head.len() < LARGEST_EMPTY_FILE => Ok(None),
        first => bail!("{}", refusal(head, first.unwrap_or_default(), cluster, schedulers)),
    }
}

/// Names the file if it is one that people mistake for accounting records.
fn refusal(text: &str, first: &str, cluster: &Cluster, schedulers: &[&dyn Scheduler]) -> String {
    let settings = &cluster.settings;
    let is_listing =
        schedulers.iter().any(|one| one.read_listing(text, &mut Site::default()).unwrap_or(true));
    let known = if is_listing {
        Some("it lists nodes or scheduler settings, not jobs; pass it with --nodes")
    } else if text.get(257..262) == Some("ustar") {
        Some("it is a tar archive; unpack it and give the folder")
    } else if text.contains('\0') {
        Some(
            "it is not text, or is UTF-16 without a byte-order mark; give the scheduler's own records",
        )
    } else {
        None
    };
    let of_a_scheduler =
        || schedulers.iter().find_map(|one| one.explain_mistake(text, first, settings));
    if let Some(cause) = known.map(str::to_owned).or_else(of_a_scheduler) {
        return cause;
    }

    let expected = match settings.format {
        Some(format) => format!(
            "it is not in the format that was asked for, {format}; leave the format out to have it detected"
        ),
        None => "it is in no known format. Expected the output of `sacct -P` or `sacct --json` (Slurm), \
                 a PBS accounting log, a Grid Engine accounting file, LSF's lsb.acct, or an SWF trace"
            .into(),
    };
    format!("{expected}. It begins: {}", text::brief(first, 60))
}
