//! A researcher's own jobs.

pub mod document;
pub mod json;
mod tables;
mod thresholds;
