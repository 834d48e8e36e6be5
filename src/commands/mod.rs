//! The steps of each command. Arguments arrive here as plain values.

pub mod audit;
pub mod backtest;
pub mod backup;
pub mod cases;
pub mod check;
pub mod contacts;
pub mod demo;
pub mod exempt;
pub mod fix;
pub mod forget;
pub mod generate;
pub mod impact;
pub mod init;
pub mod job;
pub mod jobs;
pub mod me;
pub mod note;
pub mod preview;
pub mod probe;
pub mod report;
pub mod review;
pub mod rules;
pub mod run;
pub mod send;
pub mod statement;
pub mod stats;
pub mod status;
pub mod tune;
pub mod user;
pub mod watch;

mod context;
mod ending;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod reading;
mod selection;
mod weekly;

pub use context::Context;
pub use ending::{Ending, Refusal};
pub use selection::{Input, Selection, When};
