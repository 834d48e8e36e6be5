//! A user's job script: what its directives ask for, and an edit made in place.
//!
//! Each scheduler's folder has a `script.rs` with its [`syntax::Syntax`].

mod fix;
pub mod header;
mod launches;
mod rewrite;
pub mod syntax;

pub use fix::{Fixed, Script};
