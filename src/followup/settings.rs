//! The `[followup]` table, and what becomes of a week's messages.

use serde::Deserialize;

use crate::model::{Kind, named};

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub grace_weeks: u8,
    pub max_notices: usize,
    pub fuse_share: f64,
    pub review: Review,
    pub confirm_weeks: u8,
    pub holdout: f64,
    pub holdout_weeks: u8,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            grace_weeks: 2,
            max_notices: 50,
            fuse_share: 0.5,
            review: Review::None,
            confirm_weeks: 1,
            holdout: 0.0,
            holdout_weeks: 4,
        }
    }
}

named! {
    /// Which messages to users wait for an administrator's approval.
    Review { None = "none", Final = "final", All = "all" }
}

impl Review {
    pub fn holds(self, kind: Kind) -> bool {
        match self {
            // What has been done must be told.
            Self::All => kind != Kind::Stopped,
            Self::Final => kind == Kind::Final,
            Self::None => false,
        }
    }
}

named! {
    /// What becomes of a week's messages.
    Delivery {
        Live = "live",
        /// They go to one address, and cases are left alone.
        Rehearsal = "rehearsal",
        /// They are written to files, and cases are left alone.
        Preview = "preview",
        NoMail = "no-mail",
        /// A week caught up on: it counts for open cases, and nobody is written to.
        CatchUp = "catch-up",
        /// A week older than one already recorded: it counts for nothing.
        Past = "past",
    }
}

impl Delivery {
    pub fn moves_cases(self) -> bool {
        matches!(self, Self::Live | Self::NoMail | Self::CatchUp)
    }

    pub fn writes(self) -> bool {
        self <= Self::Preview
    }
}
