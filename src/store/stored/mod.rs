//! The JSON that the database holds. Every release must read what earlier ones wrote, so a field
//! here keeps its name and meaning, and a new one needs a default.

mod bounds;
mod case;
mod finding;
mod history;
mod note;
mod request;
#[cfg(test)]
mod tests;
mod week;

pub use case::{Case, progress, progress_from};
pub use finding::Finding;
pub use history::{Peak, Setback};
pub use request::Size;
pub use week::{Records, WeekSummary};
