//! The `[followup]` table, and what becomes of a week's messages.

use serde::Deserialize;

use crate::model::named;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub grace_weeks: u8,
    pub max_notices: usize,
    pub fuse_share: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { grace_weeks: 2, max_notices: 50, fuse_share: 0.5 }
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
