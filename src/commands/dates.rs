//! Weeks and dates as people type them, which may be counted from now.

use std::str::FromStr;

use anyhow::Result;
use chrono::Days;

use super::context::Context;
use super::ending::refuse;
use crate::model::{Timestamp, Week};

#[derive(Clone, Copy)]
pub enum WeekName {
    This,
    Last,
    Numbered(Week),
}

impl FromStr for WeekName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "this" => Ok(Self::This),
            "last" => Ok(Self::Last),
            _ => text.parse().map(Self::Numbered).map_err(|_: String| {
                format!("`{text}` is not a week; write this, last, or one such as 2026-W51")
            }),
        }
    }
}

impl WeekName {
    pub fn week(self, context: &Context) -> Week {
        match self {
            Self::This => context.this_week(),
            Self::Last => context.this_week() - 1,
            Self::Numbered(week) => week,
        }
    }
}

/// A date or a time; `today` or `yesterday`, which begin at midnight; or a time ago, such as `7d`.
pub fn moment(text: &str, context: &Context) -> Result<Timestamp> {
    let Context { config, now, .. } = context;
    let (calendar, today) = (&config.calendar, config.calendar.local(*now).date());
    let ago = humantime::parse_duration(text).ok().and_then(|it| i64::try_from(it.as_secs()).ok());
    match (text.to_lowercase().as_str(), ago) {
        ("now", _) => Ok(*now),
        ("today", _) => Ok(calendar.midnight(today)),
        ("yesterday", _) => Ok(calendar.midnight(today - Days::new(1))),
        (_, Some(seconds)) => Ok(now.saturating_sub(seconds).max(0)),
        _ => calendar.parse(text).map_err(|fault| refuse(format!("{fault}, or today, or 7d"))),
    }
}
