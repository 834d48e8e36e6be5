//! `job` and `jobs`.

pub mod array;
pub mod document;
pub mod ending;
pub mod json;
pub mod list;
mod verdict;
