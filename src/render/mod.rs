//! Views to the terminal, JSON, CSV, mail and pages. Nothing here chooses what to show.

mod columns;
pub mod diff;
pub mod file;
mod listing;
mod mail;
pub mod metrics;
mod page;
mod screen;
mod templates;

pub use listing::{Form, Listing};
pub use screen::Screen;
pub use templates::{Templates, built_in};
