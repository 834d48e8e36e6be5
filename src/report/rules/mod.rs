//! `rules`.

pub mod document;
pub mod json;
