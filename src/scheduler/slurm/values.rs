//! How sacct spells ids, states, lengths of time and amounts.

use crate::input::fields::{clock_seconds, cut};
use crate::model::text::whole;
use crate::model::{Bytes, Seconds, State};
use crate::scheduler::settings::ClusterSettings;

/// Year, month and patch level.
pub type Version = (u32, u32, u32);

pub fn version(settings: &ClusterSettings) -> Option<Version> {
    parse_version(settings.slurm_version.as_deref()?)
}

pub fn parse_version(text: &str) -> Option<Version> {
    let text = text.trim_start_matches(|c: char| !c.is_ascii_digit());
    let mut parts = text.split(|c: char| !c.is_ascii_digit()).map(|part| part.parse().ok());
    Some((parts.next()??, parts.next()??, parts.next().flatten().unwrap_or(0)))
}

/// `12`, `12.batch`, `19_4`, `31+1.0`, `72_[0-98:2%5]`.
#[inline]
pub fn is_id(text: &str) -> bool {
    let rest = &text[text.bytes().take_while(u8::is_ascii_digit).count()..];
    rest.len() < text.len()
        && (rest.is_empty()
            || rest.starts_with(['.', '_', '+'])
                && rest.bytes().all(|byte| IN_AN_ID[usize::from(byte)]))
}

const IN_AN_ID: [bool; 256] = {
    let (mut all, mut byte) = ([false; 256], 0u8);
    while byte < 128 {
        all[byte as usize] = byte.is_ascii_alphanumeric()
            || matches!(byte, b'.' | b'_' | b'+' | b'[' | b']' | b'-' | b':' | b'%' | b',');
        byte += 1;
    }
    all
};

/// The 4 of `19_4`.
#[inline]
pub fn array_index(id: &str) -> Option<u32> {
    whole(cut(id, b'_')?.1)?.try_into().ok()
}

pub fn is_unset(text: &str) -> bool {
    matches!(text, "" | "None" | "Unknown" | "N/A" | "INVALID" | "NONE")
}

/// Long names, their cut-off forms in fixed-width output, and two-letter codes.
pub fn state(text: &str) -> Option<State> {
    if text == "COMPLETED" {
        return Some(State::Completed);
    }
    let word = cut(text, b' ').map_or(text, |(word, _)| word).trim_end_matches('+');
    Some(match word {
        "COMPLETED" | "CD" => State::Completed,
        "FAILED" | "F" | "SPECIAL_EXIT" => State::Failed,
        "CANCELLED" | "CA" | "DEADLINE" | "DL" => State::Cancelled,
        "TIMEOUT" | "TO" => State::Timeout,
        "OUT_OF_MEMORY" | "OUT_OF_ME" | "OOM" => State::OutOfMemory,
        "NODE_FAIL" | "NF" | "BOOT_FAIL" | "BF" => State::NodeFailure,
        "PREEMPTED" | "PR" => State::Preempted,
        "REQUEUED" | "RQ" | "REQUEUE_HOLD" | "REQUEUE_FED" => State::Requeued,
        "RESIZING" | "RS" => State::Resized,
        "REVOKED" | "RV" | "LAUNCH_FAILED" => State::NeverStarted,
        "PENDING" | "PD" => State::Pending,
        "RUNNING" | "R" | "SUSPENDED" | "S" | "COMPLETING" | "CONFIGURING" | "STOPPED" => {
            State::Running
        }
        _ if word.bytes().any(|byte| byte.is_ascii_lowercase()) => {
            return state(&word.to_ascii_uppercase());
        }
        _ => return None,
    })
}

/// `None` for no limit, which Slurm also spells as 365 days.
pub fn time_limit(seconds: f64) -> Option<Seconds> {
    Seconds::checked(seconds).filter(|limit| (1..365 * 86_400).contains(&limit.0))
}

/// A length of time. A spreadsheet may have given the fraction a comma.
#[inline]
pub fn duration(text: &str) -> Option<f64> {
    clock_seconds(text).or_else(|| clock_seconds(&text.replace(',', ".")))
}

/// A count. By default sacct writes 2048 as `2K`.
#[inline(always)]
pub fn count(text: &str) -> Option<u32> {
    let count = match whole(text) {
        Some(count) => count,
        None if text.is_empty() => return None,
        None => Bytes::parse(text, Bytes(1))?.0,
    };
    (count <= crate::model::Job::MOST_CORES).then_some(count as u32)
}

/// The total that a ReqMem stands for. Before 21.08 it ends in `n` (per node) or `c` (per CPU),
/// and some releases leave the per-CPU flag, bit 31, in the number. 0 is all of each node.
pub fn requested_memory(text: &str, cores: u32, nodes: u32) -> Option<Bytes> {
    const PER_CPU_FLAG: u64 = Bytes::MIB.0 << 31;
    let amount = Bytes::parse(text.trim_end_matches(['n', 'c', '?']), Bytes::MIB)?;
    let (amount, times) = match text.bytes().last() {
        _ if (PER_CPU_FLAG..2 * PER_CPU_FLAG).contains(&amount.0) => {
            (amount.0 - PER_CPU_FLAG, cores)
        }
        Some(b'c') => (amount.0, cores),
        Some(b'n') => (amount.0, nodes.max(1)),
        _ => (amount.0, 1),
    };
    Bytes::checked(amount as f64 * f64::from(times))
}

/// Whether a TRES is a site's own, rather than one that a job has a field for.
pub fn is_site_resource(name: &str) -> bool {
    !matches!(name, "cpu" | "mem" | "node" | "energy" | "vmem" | "pages")
}
