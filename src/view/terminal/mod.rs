//! What each command shows to a person at a terminal.

mod advice;
mod array;
pub mod audit;
pub mod backtest;
pub mod cases;
pub mod contacts;
pub mod impact;
pub mod job;
pub mod jobs;
pub mod me;
mod printout;
pub mod rules;
pub mod statement;
pub mod stats;
mod usage;
pub mod user;

pub use printout::{Block, Printout};
