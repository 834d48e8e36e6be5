//! Bytes from files, archives and child commands, cut into blocks. Nothing here knows a scheduler.

pub mod blocks;
pub mod command;
pub mod cursor;
pub mod fields;
pub mod files;
pub mod http;
pub mod open;
mod starts;
pub mod threads;

pub use open::{copy_if_pipe, read_text, text};
