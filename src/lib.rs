//! jobaudit finds waste in HPC accounting records, tells each user what to change, and follows
//! whether they do. Its interface is the command line; `docs/architecture.md` is the map.
//!
//! A module imports only from those in the groups above its own.

mod model;

mod input;

mod prometheus;
mod records;

mod scheduler;

mod launcher;
mod script;

mod tally;

mod audit;

mod followup;
mod watch;

mod store;

mod report;

mod mail;

mod config;

mod weekly;

mod demo;

mod commands;

#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub use commands::fuzzing;
pub use commands::main;
