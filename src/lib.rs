//! jobaudit finds waste in HPC accounting records, tells each user what to change, and follows
//! whether they do. Its interface is the command line; `docs/architecture.md` is the map.
//!
//! A module imports only from those in the groups above its own.

mod model;

mod input;

mod scheduler;

mod launcher;
mod script;

mod tally;

mod audit;

mod followup;
mod watch;

mod store;

mod analysis;

mod view;

mod render;

mod mail;

mod config;

mod commands;

mod cli;

pub use cli::main;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub use commands::fuzzing;
