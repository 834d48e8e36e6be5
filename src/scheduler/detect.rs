//! Tells a file's format from its content.

use anyhow::{Result, bail};

use super::batch::Parser;
use super::{Format, Site, Source, gridengine, lsf, pbs, slurm, swf};
use crate::input::fields::{is_blank, take_line};
use crate::model::text;

/// How many lines of prompt, title or damage may stand before the first sign of a format.
const MOST_LEADING_LINES: usize = 200;

pub enum Detected<'s> {
    Text(Box<dyn Parser + 's>),
    SlurmJson,
}

/// The format, and the offset where its records begin. `None` for a file with nothing in it.
pub fn detect<'s>(head: &[u8], source: &'s Source) -> Result<Option<(Detected<'s>, usize)>> {
    // Replacing bad bytes one for one keeps offsets true.
    let pieces = head.utf8_chunks().flat_map(|chunk| {
        std::iter::once(chunk.valid()).chain(std::iter::repeat_n("?", chunk.invalid().len()))
    });
    let text: String = pieces.collect();
    let settings = &source.settings;
    let allows = |format| settings.format.is_none_or(|chosen| chosen == format);
    let found = |parser: Box<dyn Parser + 's>, start| Ok(Some((Detected::Text(parser), start)));

    let mut rest = text.as_str();
    let mut first_content = None;
    // A damaged record above the first good one is counted; a prompt or title is not.
    let mut first_damaged = None;
    let mut lines = 0;
    while !rest.is_empty() && lines < MOST_LEADING_LINES {
        let (offset, from_here) = (text.len() - rest.len(), rest);
        let line = take_line(&mut rest);
        if is_blank(line) {
            continue;
        }
        let start = first_damaged.unwrap_or(offset);
        if allows(Format::Pbs) && pbs::recognises(line) {
            return found(Box::new(pbs::Reader::new(source)), start);
        } else if allows(Format::Lsf) && lsf::recognises(line) {
            return found(Box::new(lsf::Reader::new(source)), start);
        } else if allows(Format::GridEngine) && gridengine::recognises(line) {
            return found(Box::new(gridengine::Reader::new(source)), start);
        } else if allows(Format::Swf) && swf::recognises(line) {
            return found(Box::new(swf::Reader::new(&text[..offset])), start);
        } else if allows(Format::Slurm) {
            if slurm::json::recognises(from_here) {
                return Ok(Some((Detected::SlurmJson, offset)));
            }
            if let Some((reader, length)) = slurm::Reader::detect(from_here, source)? {
                return found(Box::new(reader), if length > 0 { offset + length } else { start });
            }
        }
        if !line.starts_with(['#', ';']) {
            first_content.get_or_insert(line);
            lines += 1;
            if line.bytes().filter(|byte| b":;|\"".contains(byte)).count() > 5 {
                first_damaged.get_or_insert(offset);
            }
        }
    }
    match first_content {
        None if rest.is_empty() && head.len() < 64 << 10 => Ok(None),
        first => bail!("{}", refusal(&text, first.unwrap_or_default(), source)),
    }
}

/// Names the file if it is one that people mistake for accounting records.
fn refusal(text: &str, first: &str, source: &Source) -> String {
    let settings = &source.settings;
    let known = if first.starts_with("JobId=") && first.contains(" UserId=") {
        "it is Slurm's job completion log, which has no usage figures; give the output of sacct"
    } else if first.starts_with("=====") && text.contains("\nqname ") || first.starts_with("OWNER ")
    {
        "it is a report from qacct; give the file that qacct reads, $SGE_ROOT/$SGE_CELL/common/accounting"
    } else if text.contains("\nCPU Utilized:") {
        "it is the output of seff; give the output of sacct"
    } else if Site::default().add_listing(text).is_ok() {
        "it lists nodes or scheduler settings, not jobs; pass it with --nodes"
    } else if text.get(257..262) == Some("ustar") {
        "it is a tar archive; unpack it and give the folder"
    } else if text.contains('\0') {
        "it is not text, or is UTF-16 without a byte-order mark; give the scheduler's own records"
    } else if !text.contains('\n') && text.matches('\r').count() > 1 {
        "its lines end in a bare carriage return; convert it with `tr '\\r' '\\n'`"
    } else if !settings.columns.is_empty() {
        return format!(
            "line 1 does not have the {} fields that --columns names; list every column given to `sacct -o`, in order",
            settings.columns.len()
        );
    } else if slurm::looks_headerless(first) && settings.format.is_none_or(|f| f == Format::Slurm) {
        "it looks like sacct output with no header line; name its columns with --columns JobID,User,..."
    } else {
        let expected = match settings.format {
            Some(format) => format!("it is not in the format that was asked for, {format}; leave the format out to have it detected"),
            None => "it is in no known format. Expected the output of `sacct -P` or `sacct --json` (Slurm), \
                a PBS accounting log, a Grid Engine accounting file, LSF's lsb.acct, or an SWF trace".into(),
        };
        return format!("{expected}. It begins: {}", text::brief(first, 60));
    };
    known.into()
}
