//! Groups and history to answers, findings and totals. Nothing here touches a clock, a file, a
//! database or a scheduler's syntax.
//!
//! [`Person::audit`] is the way in. It joins one person's groups into families, asks each rule for
//! its verdict on each, and turns a family's verdicts into its one answer.

mod advisor;
mod context;
mod evidence;
mod exceptions;
mod exempt;
mod family;
mod findings;
mod followed;
mod handout;
mod judged;
mod memory;
mod namesakes;
mod notes;
mod person;
mod pipelines;
mod recent;
mod reshape;
mod resubmit;
mod rounding;
mod rule;
mod rulebook;
pub mod rules;
mod runs;
mod settings;
mod standing;
#[cfg(test)]
mod tests;
mod tool_setting;
mod user_week;
mod verdict;

pub use notes::notes_on;
pub use person::{Audit, Person, Wanted};
pub use resubmit::edit_to_resubmit;
pub use rule::Definition;
pub use rulebook::{RuleSettings, Rulebook};
pub use runs::BUSY_GPU;
pub use settings::{ClusterWeek, Settings};
pub use standing::restate;
