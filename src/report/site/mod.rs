//! The administrators' pages.

pub mod account;
pub mod links;
pub mod lists;
pub mod overview;
pub mod report;
