//! Jobs to groups of sums. Nothing here knows a rule.
//!
//! Threads add jobs to [`Tables`]. A group holds only integer sums, extremes and its few longest
//! runs, so the tables merge to the same [`Tally`] whatever the order of the jobs, the number of
//! threads or the memory that they were given.

mod class;
mod facts;
mod group;
mod groups;
mod key;
mod label;
mod lookup;
mod merged;
mod run;
mod samples;
mod scheme;
mod spill;
mod stem;
mod sums;
mod table;
mod tables;
mod totals;
mod usage;

pub use class::{Busy, GpuReading};
pub use group::Group;
pub use label::Label;
pub use merged::{Tally, User, up_to_morning};
pub use run::{Run, threads_per_core};
pub use samples::Sample;
pub use scheme::{JobFilter, ResourceUse, Scheme};
pub use stem::{stem_of, stem_of_name};
pub use table::Table;
pub use tables::{MEMORY_BUDGET, Tables};
