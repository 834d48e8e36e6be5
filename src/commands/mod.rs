//! The command line: a file for each command, with its arguments and its steps.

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
pub mod hook;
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
mod command_line;
mod completions;
mod context;
mod ending;
mod exit;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod help;
mod logging;
mod reading;
mod selection;
mod shared_arguments;
mod unit;

pub use as_root::handing_over;
pub use context::Context;
pub use ending::{Ending, Refusal};
pub use exit::main;
pub use selection::{Input, Selection, When};
pub use unit::Service;
