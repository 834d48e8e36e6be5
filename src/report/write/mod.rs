//! Writers for the terminal, JSON, CSV, mail and pages. Nothing here chooses what to show.

mod columns;
pub mod diff;
pub mod file;
mod listing;
mod mail;
pub mod metrics;
mod page;
mod parts;
mod screen;

pub use listing::{Form, Listing};
pub use screen::Screen;
