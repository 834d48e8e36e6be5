//! Counts jobs by the day on which they ended, which is nearly always that of the one before.

use super::account::Records;
use crate::model::{Calendar, Period, Timestamp, Week, WeekFinder};

const DAY: i64 = 86_400;

pub struct DayCounter<'c> {
    weeks: WeekFinder<'c>,
    latest: Option<Day>,
}

struct Day {
    period: Period,
    week: Week,
    /// From 0 for Monday.
    place: usize,
    readable: u64,
    used: u64,
}

impl<'c> DayCounter<'c> {
    pub fn new(calendar: &'c Calendar) -> Self {
        Self { weeks: WeekFinder::new(calendar), latest: None }
    }

    /// Counts one readable job, of which `used` is 1 or 0.
    /// A day's counts go to `account` when another's begin, or at [`Self::finish`].
    #[inline(always)]
    pub fn add(&mut self, end: Timestamp, used: u64, account: &mut Records) {
        let day = match &mut self.latest {
            Some(day) if day.period.contains(end) => day,
            _ => self.begin_day(end, account),
        };
        day.readable += 1;
        day.used += used;
    }

    pub fn finish(&mut self, account: &mut Records) {
        if let Some(day) = self.latest.take() {
            let of_the_week = account.in_week(day.week);
            of_the_week.readable += day.readable;
            of_the_week.jobs_by_day[day.place] += day.used;
        }
    }

    #[inline(never)]
    fn begin_day(&mut self, moment: Timestamp, account: &mut Records) -> &mut Day {
        self.finish(account);
        let (week, whole_week) = self.weeks.week_and_period_of(moment);
        // Sunday takes up any change of the clocks, as that is when nearly all countries make it.
        let place = ((moment - whole_week.from) / DAY).clamp(0, 6);
        let from = whole_week.from + place * DAY;
        let period = Period { from, to: if place == 6 { whole_week.to } else { from + DAY } };
        self.latest.insert(Day { period, week, place: place as usize, readable: 0, used: 0 })
    }
}

#[test]
fn a_long_sunday_keeps_its_last_hour_whatever_the_order() {
    let calendar =
        Calendar::new(tz::TimeZone::from_posix_tz("CET-1CEST,M3.5.0,M10.5.0/3").unwrap());
    let (mut days, mut account) = (DayCounter::new(&calendar), Records::default());
    for end in ["25T00:00", "25T23:59", "26T00:00", "24T23:59", "19T00:00", "25T12:00"] {
        days.add(calendar.parse(&format!("2026-10-{end}")).unwrap(), 1, &mut account);
    }
    days.finish(&mut account);

    let weeks = account.by_week.values().map(|week| (week.readable, week.jobs_by_day));
    assert_eq!(Vec::from_iter(weeks), [(5, [1, 0, 0, 0, 0, 1, 3]), (1, [1, 0, 0, 0, 0, 0, 0])]);
}
