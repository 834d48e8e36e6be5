//! The directives at the top of a job script. Each scheduler's `script.rs` has its [`syntax::Syntax`].

pub mod header;
pub mod syntax;
