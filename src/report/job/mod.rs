//! `job` and `jobs`.

pub mod array;
pub mod document;
pub mod json;
pub mod list;
