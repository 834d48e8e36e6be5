//! How sacct spells ids, states, times and trackable resources (TRES).

use chrono::NaiveDate;

use crate::input::fields::{clock_seconds, cut};
use crate::model::text::{decimal, whole};
use crate::model::{Bytes, Calendar, Period, Seconds, State, Timestamp};
use crate::scheduler::settings::ClusterSettings;

/// Year, month and patch level.
pub type Version = (u32, u32, u32);

pub fn version(settings: &ClusterSettings) -> Option<Version> {
    let text = settings.slurm_version.as_deref()?.trim_start_matches(|c: char| !c.is_ascii_digit());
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
                && rest.bytes().all(|b| b.is_ascii_alphanumeric() || b"._+[]-:%,".contains(&b)))
}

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

/// The GPUs in a TRES list. Typed counts are part of the plain count, where there is one.
#[derive(Default)]
pub struct Gpus<'a> {
    plain: Option<u32>,
    typed: u32,
    pub model: &'a str,
}

impl<'a> Gpus<'a> {
    /// Takes in an item such as `gres/gpu:a100`. Returns whether it was one of GPUs.
    pub fn add(&mut self, name: &'a str, count: impl FnOnce() -> Option<u32>) -> bool {
        match name.strip_prefix("gres/").unwrap_or(name).strip_prefix("gpu") {
            Some("") => self.plain = count(),
            Some(rest) if rest.starts_with(':') => {
                self.typed = self.typed.saturating_add(count().unwrap_or(0));
                self.model = &rest[1..];
            }
            _ => return false,
        }
        true
    }

    /// Takes in a GRES list such as `gpu:a100:4(S:0-1),shard:8`.
    pub fn from_gres(list: &'a str) -> Self {
        let mut gpus = Self::default();
        for item in list.split(',').filter_map(|item| item.split('(').next()) {
            match item.rsplit_once(':').and_then(|(name, n)| Some((name, count(n)?))) {
                Some((name, count)) => gpus.add(name, || Some(count)),
                None => gpus.add(item, || Some(1)),
            };
        }
        gpus
    }

    pub fn count(&self) -> u32 {
        self.plain.unwrap_or(0).max(self.typed)
    }
}

/// Whether a TRES is a site's own, rather than one that a job has a field for.
pub fn is_site_resource(name: &str) -> bool {
    !matches!(name, "cpu" | "mem" | "node" | "energy" | "vmem" | "pages")
}

#[derive(Debug, PartialEq)]
pub enum TimeError {
    Unreadable,
    /// `01/02/2026`, as a spreadsheet rewrites dates.
    Ambiguous,
}

/// Reads times. Those without a zone are local; each day's offset is looked up once.
pub struct Clock<'c> {
    calendar: &'c Calendar,
    /// By day of the month: the date, its day number, and its offset unless the clocks change.
    days: [([u32; 3], i64, Option<i64>); 32],
}

impl<'c> Clock<'c> {
    pub fn new(calendar: &'c Calendar) -> Self {
        Self { calendar, days: [([u32::MAX; 3], 0, None); 32] }
    }

    #[inline(always)]
    pub fn read(&mut self, text: &str) -> Result<Option<Timestamp>, TimeError> {
        if let Some(epoch) = whole(text) {
            return Ok(
                Some(epoch as i64).filter(|epoch| *epoch > 0 && Period::ALWAYS.contains(*epoch))
            );
        }
        self.read_date(text)
    }

    fn read_date(&mut self, text: &str) -> Result<Option<Timestamp>, TimeError> {
        if is_unset(text) {
            return Ok(None);
        }
        let (date, seconds) = match Self::standard(text) {
            Some(parts) => parts,
            None if text.len() > 19
                && let Ok(moment) = self.calendar.parse(text) =>
            {
                return Ok(Some(moment));
            }
            None => Self::rewritten(text)?,
        };
        let slot = &mut self.days[date[2] as usize % 32];
        if slot.0 != date {
            let day = NaiveDate::from_ymd_opt(date[0].min(9999) as i32, date[1], date[2]);
            let day = day.ok_or(TimeError::Unreadable)?.to_epoch_days().into();
            *slot = (date, day, self.calendar.steady_offset(day));
        }
        let reading = slot.1 * 86_400 + seconds;
        Ok(Some(slot.2.map_or_else(|| self.calendar.moment(reading), |offset| reading - offset)))
    }

    /// `2026-12-25T11:52:56`.
    #[inline]
    fn standard(text: &str) -> Option<([u32; 3], i64)> {
        let bytes: &[u8; 19] = text.as_bytes().try_into().ok()?;
        let two = |at: usize| {
            let (tens, ones) = (bytes[at].wrapping_sub(b'0'), bytes[at + 1].wrapping_sub(b'0'));
            (tens < 10 && ones < 10).then(|| u32::from(tens * 10 + ones))
        };
        (bytes[4] == b'-' && bytes[13] == b':').then_some(())?;
        let seconds = two(11)? * 3600 + two(14)? * 60 + two(17)?;
        (seconds <= 86_400).then_some(([two(0)? * 100 + two(2)?, two(5)?, two(8)?], seconds.into()))
    }

    /// `2026/12/25 11:52` or `25.12.2026 11:52:56`.
    #[cold]
    fn rewritten(text: &str) -> Result<([u32; 3], i64), TimeError> {
        let (date, time) = text.split_once([' ', 'T']).unwrap_or((text, ""));
        let parts: Vec<u32> =
            date.split(['-', '/', '.']).map_while(|part| part.parse().ok()).collect();
        let date = match parts[..] {
            [year @ 1970..=9999, month, day] => [year, month, day],
            [day, month, year @ 1970..=9999] if date.contains('.') => [year, month, day],
            [_, _, _] => return Err(TimeError::Ambiguous),
            _ => return Err(TimeError::Unreadable),
        };
        let scale = if time.matches(':').count() == 1 { 60.0 } else { 1.0 };
        let seconds = clock_seconds(time).map(|seconds| seconds * scale).filter(|s| *s <= 86_400.0);
        Ok((date, seconds.filter(|_| decimal(time).is_none()).ok_or(TimeError::Unreadable)? as i64))
    }
}
