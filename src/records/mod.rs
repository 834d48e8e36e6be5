//! A log to jobs, each once: what every reader shares, whichever scheduler wrote the log.

pub mod account;
pub mod batch;
pub mod days;
pub mod hosts;
pub mod job_id;
pub mod known_requests;
pub mod parts;
pub mod position;
pub mod progress;
pub mod query;
pub mod seen;
pub mod skim;

pub use account::{Problem, Records, Skip};
pub use query::{Keep, Query};
