//! Samples of running jobs to warnings. Nothing here touches a clock, a file or a database.

mod choose;
mod freed;
mod judge;
mod settings;
mod track;

pub use choose::put_first_those_to_sample;
pub use freed::Freed;
pub use judge::{Broken, Judged, is_due_for_command, judge};
pub use settings::Settings;
pub use track::Samples;
