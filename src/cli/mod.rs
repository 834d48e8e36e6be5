//! Arguments, logging and exit codes. What a command does is in `commands`.

mod arguments;
mod changes;
mod completions;
mod exit;
mod logging;
mod records;
mod review;
mod shared;
mod tools;
mod weekly;

pub use exit::main;
