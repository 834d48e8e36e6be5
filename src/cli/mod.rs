//! Arguments, logging and exit codes. What a command does is in `commands`.

mod arguments;
mod changes;
mod completions;
mod control;
mod exit;
mod help;
mod history;
mod logging;
mod records;
mod shared;
mod tools;
mod weekly;

pub use exit::main;
