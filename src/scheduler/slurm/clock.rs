//! How sacct, and spreadsheets after it, spell a moment.

use chrono::{DateTime, NaiveDate};

use super::values::is_unset;
use crate::input::fields::clock_seconds;
use crate::model::text::{decimal, whole};
use crate::model::{Calendar, Period, Timestamp};

/// More digits than this are no count of seconds.
const LONGEST_EPOCH: usize = 11;
/// So many are `YYYYMMDD`, or a moment before 1974.
const A_DATE: usize = 8;

#[derive(Debug, PartialEq)]
pub enum TimeError {
    Unreadable,
    /// `01/02/2026`, as a spreadsheet rewrites dates.
    Ambiguous,
    /// Digits that are neither seconds nor `YYYYMMDDHHMMSS`.
    Digits,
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
        if let Some(epoch) =
            whole(text).filter(|_| text.len() <= LONGEST_EPOCH && text.len() != A_DATE)
        {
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
            None if let Some(moment) = Self::with_an_offset(text) => return Ok(Some(moment)),
            // As a data frame saves a column that has blanks.
            None if let Some(whole) =
                text.strip_suffix(".0").filter(|text| whole(text).is_some()) =>
            {
                return self.read(whole);
            }
            None if whole(text).is_some() => Self::digits_only(text).ok_or(TimeError::Digits)?,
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

    /// `2026-12-25T11:52:56+0100`, or with `+01:00` or `Z`.
    fn with_an_offset(text: &str) -> Option<Timestamp> {
        (text.len() > 19).then_some(())?;
        let moment = DateTime::parse_from_str(&text.replace('T', " "), "%Y-%m-%d %H:%M:%S%.f %#z");
        Some(moment.ok()?.timestamp()).filter(|moment| Period::ALWAYS.contains(*moment))
    }

    /// `20261225115256`.
    #[cold]
    fn digits_only(text: &str) -> Option<([u32; 3], i64)> {
        let number = whole(text).filter(|_| text.len() == 14)?;
        let two = |place: u32| (number / 100u64.pow(place) % 100) as u32;
        let seconds = two(2) * 3600 + two(1) * 60 + two(0);
        (seconds <= 86_400).then_some(([two(6) * 100 + two(5), two(4), two(3)], seconds.into()))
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
