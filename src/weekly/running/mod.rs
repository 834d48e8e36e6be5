//! Acts on what `watch` has seen of running jobs.

mod pass;
mod seen;
pub mod stop;
mod warn;

pub use pass::{Pass, SECONDS_TO_REAPPEAR};
pub use seen::Seen;
