//! Local time: which week a moment belongs to, and which moment a clock reading means.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime};

use serde::{Deserialize, Serialize};

use super::Week;

/// Seconds since 1970-01-01 00:00 UTC.
pub type Timestamp = i64;

const DAY: i64 = 86_400;

/// From one moment up to, and not including, another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    pub from: Timestamp,
    pub to: Timestamp,
}

impl Period {
    /// 1970 to 2100. A time outside it is garbage, such as Slurm's 2^32 - 2 for "unset".
    pub const ALWAYS: Self = Self { from: 0, to: 4_102_444_800 };

    pub fn contains(self, moment: Timestamp) -> bool {
        (self.from..self.to).contains(&moment)
    }
}

/// Six o'clock on some day, when answers are renewed. It is counted in days from 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Morning(i32);

impl Morning {
    const HOUR: i64 = 6;

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    pub fn days_since(self, earlier: Self) -> i32 {
        self.0.saturating_sub(earlier.0)
    }
}

/// A time zone, read from the host's zone files so that it is as current as the host.
#[derive(Clone, Debug)]
pub struct Calendar(tz::TimeZone);

impl Calendar {
    pub fn new(zone: tz::TimeZone) -> Self {
        Self(zone)
    }

    fn offset(&self, moment: Timestamp) -> i64 {
        self.0.find_local_time_type(moment).map_or(0, |kind| kind.ut_offset().into())
    }

    pub fn local(&self, moment: Timestamp) -> NaiveDateTime {
        let reading = moment.saturating_add(self.offset(moment));
        DateTime::from_timestamp(reading, 0).unwrap_or_default().naive_utc()
    }

    /// `2026-12-25 14:03`.
    pub fn show(&self, moment: Timestamp) -> String {
        self.local(moment).format("%Y-%m-%d %H:%M").to_string()
    }

    pub fn week_of(&self, moment: Timestamp) -> Week {
        Week::of(self.local(moment).date())
    }

    /// The last one at or before a moment.
    pub fn morning_before(&self, moment: Timestamp) -> Morning {
        let reading = self.local(moment).and_utc().timestamp();
        Morning((reading - Morning::HOUR * 3600).div_euclid(DAY) as i32)
    }

    /// The offset that holds for the whole of a local day, unless the clocks change near it.
    pub fn steady_offset(&self, epoch_day: i64) -> Option<i64> {
        let before = self.offset((epoch_day - 1) * DAY);
        (before == self.offset((epoch_day + 2) * DAY)).then_some(before)
    }

    /// The moment that a clock reading (counted as if it were UTC) stands for. A repeated reading
    /// means its first time round; a skipped one is read on the clock from before the change.
    pub fn moment(&self, reading: i64) -> Timestamp {
        let candidates = [reading - DAY, reading + DAY].map(|near| reading - self.offset(near));
        let fits = |moment: &Timestamp| moment + self.offset(*moment) == reading;
        candidates.into_iter().find(fits).unwrap_or(candidates[0])
    }

    pub fn midnight(&self, date: NaiveDate) -> Timestamp {
        self.moment(date.and_time(NaiveTime::MIN).and_utc().timestamp())
    }

    pub fn period(&self, first: Week, last: Week) -> Period {
        Period { from: self.midnight(first.monday()), to: self.midnight((last + 1).monday()) }
    }

    /// Reads `2026-12-14`, `2026-12-14T08:30[:00]` (local time), RFC 3339 or epoch seconds.
    pub fn parse(&self, text: &str) -> Result<Timestamp, String> {
        let spaced = text.replace('T', " ");
        let local = ["%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M"]
            .iter()
            .find_map(|layout| NaiveDateTime::parse_from_str(&spaced, layout).ok())
            .or_else(|| Some(text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN)));
        local
            .map(|reading| self.moment(reading.and_utc().timestamp()))
            .or_else(|| Some(DateTime::parse_from_rfc3339(text).ok()?.timestamp()))
            .or_else(|| text.trim_start_matches('@').parse().ok().filter(|_| text.len() > 8))
            .filter(|moment| (-DAY..=Period::ALWAYS.to).contains(moment))
            .ok_or_else(|| {
                format!(
                    "`{text}` is not a date from 1970 to 2099; write 2026-12-14 or 2026-12-14T08:30"
                )
            })
    }
}

/// Finds the weeks of many moments, each of which is nearly always in the week of the last.
pub struct WeekFinder<'c> {
    calendar: &'c Calendar,
    last: Option<(Week, Period)>,
}

impl<'c> WeekFinder<'c> {
    pub fn new(calendar: &'c Calendar) -> Self {
        Self { calendar, last: None }
    }

    #[inline]
    pub fn week_and_period_of(&mut self, moment: Timestamp) -> (Week, Period) {
        match self.last {
            Some((week, period)) if period.contains(moment) => (week, period),
            _ => self.look_up(moment),
        }
    }

    #[inline(never)]
    fn look_up(&mut self, moment: Timestamp) -> (Week, Period) {
        let week = self.calendar.week_of(moment);
        *self.last.insert((week, self.calendar.period(week, week)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn zone(rule: &str) -> Calendar {
        Calendar::new(tz::TimeZone::from_posix_tz(rule).unwrap())
    }

    fn hours(calendar: &Calendar, week: &str) -> i64 {
        let week = week.parse().unwrap();
        let period = calendar.period(week, week);
        assert_eq!(calendar.week_of(period.from), week);
        assert_eq!(calendar.week_of(period.from - 1), week - 1);
        assert_eq!(calendar.week_of(period.to - 1), week);
        (period.to - period.from) / 3600
    }

    #[test]
    fn weeks_shrink_and_grow_when_the_clocks_change() {
        let zurich = zone("CET-1CEST,M3.5.0,M10.5.0/3");
        let lengths = ["2026-W13", "2026-W14", "2026-W43", "2026-W53"].map(|w| hours(&zurich, w));
        assert_eq!(lengths, [167, 168, 169, 168]);
        // date -d '2026-03-30 00:00 +0200' +%s
        assert_eq!(zurich.parse("2026-03-30"), Ok(1_774_821_600));
    }

    #[test]
    fn a_week_starts_even_where_midnight_is_skipped() {
        let skips_monday_midnight = zone("AAA3BBB,M3.2.1/0,M11.1.1/0");
        assert_eq!(hours(&skips_monday_midnight, "2026-W11"), 167);
    }
}
