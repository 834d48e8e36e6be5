//! How a language writes numbers, plurals, lists and dates: the `[language]` table of its phrases.

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;

use crate::model::{Bytes, Seconds, text};

const SIZES: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
const TIMES: [&str; 4] = ["s", "min", "h", "d"];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grammar {
    thousands: String,
    decimal: String,
    percent: String,
    pub and: String,
    pub or: String,
    singular_below_two: bool,
    sizes: [String; 7],
    times: [String; 4],
    months: [String; 12],
    date: String,
    short_date: String,
    first_day: String,
}

impl Grammar {
    /// A figure that is written the English way, with this language's separators.
    pub fn figure(&self, english: &str) -> String {
        let mut own = String::new();
        for sign in english.chars() {
            match sign {
                ',' => own += &self.thousands,
                '.' => own += &self.decimal,
                '%' => own += &self.percent,
                _ => own.push(sign),
            }
        }
        own
    }

    pub fn number(&self, value: f64) -> String {
        self.figure(&text::amount(value))
    }

    pub fn percent(&self, share: f64) -> String {
        self.figure(&text::percent(share))
    }

    pub fn size(&self, size: Bytes) -> String {
        self.with_units(&size.to_string(), &SIZES, &self.sizes)
    }

    pub fn time(&self, time: Seconds) -> String {
        self.with_units(&time.to_string(), &TIMES, &self.times)
    }

    fn with_units(&self, english: &str, units: &[&str], own: &[String]) -> String {
        let word = |word: &str| match units.iter().position(|unit| *unit == word) {
            Some(at) => own[at].clone(),
            None => self.figure(word),
        };
        Vec::from_iter(english.split(' ').map(word)).join(" ")
    }

    /// It goes by the number as it is written, so 0.99 counts as 1.
    pub fn is_singular(&self, value: f64) -> bool {
        text::amount(value) == "1" || (self.singular_below_two && value < 1.95)
    }

    pub fn list(&self, items: &[String], last_link: &str) -> String {
        match items.split_last() {
            Some((last, rest)) if !rest.is_empty() => {
                format!("{} {last_link} {last}", rest.join(", "))
            }
            _ => items.concat(),
        }
    }

    pub fn date(&self, date: NaiveDate) -> String {
        let day = if date.day() == 1 { self.first_day.clone() } else { date.day().to_string() };
        let (month, year) = (self.month_of(date), date.year().to_string());
        self.date.replace("DAY", &day).replace("YEAR", &year).replace("MONTH", month)
    }

    /// Short enough to stand under a bar of a chart.
    pub fn short_date(&self, date: NaiveDate) -> String {
        let (day, month) = (date.day().to_string(), date.month().to_string());
        let start = String::from_iter(self.month_of(date).chars().take(3));
        self.short_date.replace("DAY", &day).replace("MONTH", &month).replace("MON", &start)
    }

    pub fn month_of(&self, date: NaiveDate) -> &str {
        &self.months[date.month0() as usize]
    }
}
