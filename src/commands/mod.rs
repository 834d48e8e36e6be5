//! The steps of each command. Arguments arrive here as plain values.

pub mod audit;
pub mod backtest;
pub mod backup;
pub mod cases;
pub mod check;
pub mod contacts;
pub mod demo;
pub mod exempt;
pub mod failed;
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

mod alarm;
mod as_root;
mod context;
mod ending;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod reading;
mod selection;
mod unit;
mod weekly;

pub use as_root::handing_over;
pub use context::Context;
pub use ending::{Ending, Refusal};
pub use selection::{Input, Selection, When};
pub use unit::Service;
