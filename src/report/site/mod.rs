//! The administrators' pages.

pub mod links;
pub mod lists;
pub mod overview;
pub mod people;
pub mod report;
