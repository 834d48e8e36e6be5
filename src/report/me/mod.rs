//! A researcher's own jobs.

pub mod document;
pub mod json;
pub mod page;
