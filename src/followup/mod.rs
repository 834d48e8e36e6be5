//! Findings and cases to decisions, each with a named reason. Nothing here touches a clock, a file
//! or a database.

mod case;
mod change;
mod decide;
mod fuse;
pub mod gap;
mod settings;
#[cfg(test)]
mod tests;

pub use decide::{Background, ClusterWeek, decide, kind_of};
pub use fuse::{Blown, fuse};
pub use settings::{Delivery, Settings};
