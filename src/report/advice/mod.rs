//! What to change in a script, in words. Mail, `me`, `job`, `fix` and the pages all show this.

mod entry;
mod gist;
pub mod paste;
pub mod remarks;
mod rule_text;
pub mod tool;
mod topic;

pub use entry::{Detail, Entry, Writer, in_full, quoted};
pub use rule_text::{thanks_under, try_every_rule};
pub use topic::Topic;
