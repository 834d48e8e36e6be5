//! jobaudit finds waste in HPC accounting records, tells each user what to change, and follows
//! whether they do. Its interface is the command line; `docs/architecture.md` is the map.
//!
//! A module imports only from those in the groups above its own.

mod model;

mod input;

mod scheduler;

mod audit;

mod followup;

mod store;

mod analysis;

mod notice;

mod mail;
mod report;

mod config;

mod checkup;
mod weekly;

mod demo;
mod probe;

mod cli;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod exercise;

pub use cli::main;
