//! ISO 8601 weeks.

use std::fmt;
use std::ops::{Add, Sub};
use std::str::FromStr;

use chrono::{Datelike, NaiveDate, Weekday};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Monday to Sunday, written `2026-W51`. It is counted from the week of 1970-01-01, so arithmetic
/// needs no care at a year's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Week(i32);

impl Week {
    pub fn of(date: NaiveDate) -> Self {
        // Day 0 was a Thursday.
        Self((date.to_epoch_days() + 3).div_euclid(7))
    }

    pub fn monday(self) -> NaiveDate {
        NaiveDate::from_epoch_days(self.0.saturating_mul(7).saturating_sub(3)).unwrap_or_default()
    }

    pub fn sunday(self) -> NaiveDate {
        self.monday() + chrono::Days::new(6)
    }

    /// The month of its Thursday, which is the month that holds most of it, as `2026-12`.
    pub fn month(self) -> String {
        (self.monday() + chrono::Days::new(3)).format("%Y-%m").to_string()
    }

    /// `14–20 December 2026`.
    pub fn dates(self) -> String {
        let (first, last) = (self.monday(), self.sunday());
        let opening = if first.month() == last.month() { "%-d–" } else { "%-d %B – " };
        format!("{}{}", first.format(opening), last.format("%-d %B %Y"))
    }

    /// This week and those after it, up to and including `last`.
    pub fn through(self, last: Self) -> impl Iterator<Item = Self> {
        (self.0..=last.0).map(Self)
    }
}

impl Add<i32> for Week {
    type Output = Self;

    fn add(self, weeks: i32) -> Self {
        Self(self.0.saturating_add(weeks))
    }
}

impl Sub<i32> for Week {
    type Output = Self;

    fn sub(self, weeks: i32) -> Self {
        Self(self.0.saturating_sub(weeks))
    }
}

impl Sub for Week {
    type Output = i32;

    fn sub(self, earlier: Self) -> i32 {
        self.0.saturating_sub(earlier.0)
    }
}

impl fmt::Display for Week {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let week = self.monday().iso_week();
        f.pad(&format!("{:04}-W{:02}", week.year(), week.week()))
    }
}

impl FromStr for Week {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once("-W").or_else(|| text.split_once("-w")).and_then(|(y, w)| {
            let year = y.parse().ok().filter(|year| (1970..=9999).contains(year))?;
            NaiveDate::from_isoywd_opt(year, w.parse().ok()?, Weekday::Mon)
        });
        parsed.map(Self::of).ok_or_else(|| {
            format!("`{text}` is not a week; write one such as 2026-W51 (`date +%G-W%V` prints this week)")
        })
    }
}

impl Serialize for Week {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if out.is_human_readable() { out.collect_str(self) } else { out.serialize_i32(self.0) }
    }
}

impl<'de> Deserialize<'de> for Week {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        if input.is_human_readable() {
            String::deserialize(input)?.parse().map_err(de::Error::custom)
        } else {
            i32::deserialize(input).map(Self)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_year_has_week_53() {
        let week: Week = "2026-W53".parse().unwrap();
        assert_eq!(week.monday().to_string(), "2026-12-28");
        assert_eq!((week + 1).to_string(), "2027-W01");
        assert_eq!(Week::of("2027-01-03".parse().unwrap()), week);
        assert_eq!(week.dates(), "28 December – 3 January 2027");
        assert!("2025-W53".parse::<Week>().is_err());
    }
}
