//! `job` and `jobs`.

pub mod array;
pub mod document;
mod ending;
pub mod json;
pub mod list;
mod verdict;
