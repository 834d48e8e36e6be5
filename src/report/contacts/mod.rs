//! `contacts`.

pub mod document;
pub mod json;
