//! What several commands give to scripts. A field here is public, so it keeps its name, and a new one
//! goes at the end. That is so of every `json.rs` too.

pub mod finding;
pub mod totals;
