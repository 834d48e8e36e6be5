//! Samples of running jobs to warnings. Nothing here touches a clock, a file or a database.

mod choose;
mod freed;
mod judge;
mod settings;
mod stop;
mod track;

pub use choose::put_first_those_to_sample;
pub use freed::Freed;
pub use judge::{Broken, Judged, judge, judge_one};
pub use settings::Settings;
pub use stop::is_due_for_command;
pub use track::Samples;
