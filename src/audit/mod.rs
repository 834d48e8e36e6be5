//! Groups and history to families, findings and advice. Nothing here touches a clock, a file, a
//! database or a scheduler's syntax.
//!
//! [`audit_week`] is the way in. It joins one user's groups into families, asks each rule for its
//! verdict on each, and has the advisor turn a family's verdicts into one edit of its request.

mod advisor;
mod context;
mod exceptions;
mod exempt;
mod family;
mod findings;
mod followed;
mod judged;
mod memory;
mod namesakes;
mod notes;
mod outgrown;
mod pipelines;
mod recent;
mod reshape;
mod rule;
mod rulebook;
pub mod rules;
mod settings;
mod tool_setting;
mod user_week;
mod verdict;

pub use family::{Member, RUNS_TO_JUDGE_BRIEF_ONES};
pub use memory::memory_figure;
pub use notes::notes_on;
pub use outgrown::{LaterNeeds, withdraw_outgrown};
pub use recent::Recent;
pub use rule::Definition;
pub use rulebook::{RuleSettings, Rulebook};
pub use settings::{ClusterWeek, Settings};
pub use user_week::{Runs, audit_week};
