//! The variables of each static page.

mod chart;
pub mod impact;
pub mod links;
pub mod lists;
pub mod overview;
pub mod own;
mod page;
pub mod people;
mod report;
pub mod statement;
mod usage;

pub use page::Page;
pub use report::Report;
