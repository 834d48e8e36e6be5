//! Findings and cases to decisions, each with a named reason. Nothing here touches a clock, a file
//! or a database.

mod case;
mod change;
mod confirm;
mod decide;
mod fuse;
pub mod gap;
mod propose;
mod settings;
mod shortlist;
#[cfg(test)]
mod tests;
mod trial;

pub use confirm::{EarlierWeek, WEEKS_TO_CONFIRM_IN};
pub use decide::{Decided, decide, kind_of};
pub use fuse::{Blown, fuse};
pub use propose::{Background, ClusterWeek};
pub use settings::{Delivery, Review, Settings};
pub use trial::still_waits;
